// Builds a candidate's card for the list, and a shot's tile for the filmstrip.

import { formatLength, h, secondsOf } from "../common/dom.js";
import { thumbnail } from "../common/thumbnail.js";

export function card(shot) {
  const length = shot.isCoarse ? "finding in and out points" : formatLength(secondsOf(shot));
  const placement = shot.isCutaway
    ? "cutaway"
    : shot.keepsAudio || !shot.preview.hasAudio
      ? ""
      : "muted under speech";
  const image = thumbnail(shot);
  image.append(h("kbd", {}, String(shot.rank)));
  return h(
    shot.isCoarse ? "div.card.coarse" : "div.card",
    {},
    image,
    h(
      "div.details",
      {},
      h("h3", { title: shot.name }, shot.name),
      h(
        "p.tags",
        {},
        h("span.scale", {}, shot.scale),
        h("span.length", {}, length),
        placement && h("span", {}, placement),
      ),
      h(
        "p.reasons",
        { title: shot.reasons.join("\n") },
        shot.reasons.map((reason) => h("span", {}, reason)),
      ),
    ),
  );
}

/** `shot.kind` is "old" for a shot of the edit, "new" if accepted, or "pending" for a candidate. */
export function tile(shot) {
  const length = shot.preview && h("span", {}, formatLength(secondsOf(shot)));
  return h(
    `div.tile.${shot.kind}`,
    { title: shot.name },
    thumbnail(shot),
    h("p", {}, h("span.name", {}, shot.name.replace(/\.\w+$/, "")), length),
  );
}
