// Builds the card of a candidate, or of a clip of the bin.

import { formatLength, h, makeOption, secondsOf } from "../common/dom.js";
import { thumbnail } from "../common/thumbnail.js";
import { select } from "./selection.js";

/** Returns a shot's scale and length, followed by any other short facts. */
export function tags(shot, ...facts) {
  const length = shot.preview ? formatLength(secondsOf(shot)) : "cannot be read";
  return h(
    "p.tags",
    {},
    shot.scale && h("span.scale", {}, shot.scale),
    h("span.length", {}, shot.isCoarse ? "finding in and out points" : length),
    facts.filter(Boolean).map((fact) => h("span", {}, fact)),
  );
}

export const reasons = (shot) =>
  h(
    "p.reasons",
    { title: shot.reasons.join("\n") },
    shot.reasons.map((reason) => h("span", {}, reason)),
  );

/** Returns an option of a list box. It shows `shot.rank`, if there is one, as its key. */
export function card(shot, ...facts) {
  const image = thumbnail(shot);
  if (shot.rank) image.append(h("kbd", {}, String(shot.rank)));
  const name = h("h3", { title: shot.name }, shot.name);
  const details = h("div.details", {}, name, tags(shot, ...facts), reasons(shot));
  const element = h(shot.isCoarse ? "div.card.coarse" : "div.card", {}, image, details);
  return makeOption(element, shot.id, () => select(shot.id));
}
