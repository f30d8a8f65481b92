// A candidate's card, and a shot's tile in the filmstrip.

import { h, lengthText, secondsOf } from "./dom.js";
import { thumbnail } from "./thumbnail.js";

export function card(shot) {
  const length = shot.isRough ? "finding its edges" : lengthText(secondsOf(shot));
  const how = shot.covers
    ? "cutaway"
    : shot.isHeard || !shot.reel.hasSound
      ? ""
      : "muted under speech";
  const picture = thumbnail(shot);
  picture.append(h("kbd", {}, String(shot.rank)));
  return h(
    shot.isRough ? "div.card.rough" : "div.card",
    {},
    picture,
    h(
      "div.facts",
      {},
      h("h3", { title: shot.name }, shot.name),
      h(
        "p.tags",
        {},
        h("span.scale", {}, shot.scale),
        h("span.length", {}, length),
        how && h("span", {}, how),
      ),
      h(
        "p.reasons",
        { title: shot.reasons.join("\n") },
        shot.reasons.map((reason) => h("span", {}, reason)),
      ),
    ),
  );
}

export function tile(shot) {
  const length = shot.reel && h("span", {}, lengthText(secondsOf(shot)));
  return h(
    `div.tile.${shot.kind}`,
    { title: shot.name },
    thumbnail(shot),
    h("p", {}, h("span.name", {}, shot.name.replace(/\.\w+$/, "")), length),
  );
}
