// A candidate's card, and a shot's tile in the filmstrip.

import { across, h, lengthText, secondsOf } from "./dom.js";
import { POSTER, pictures, setPicture, stills } from "./previews.js";

const HEIGHT = 180;
const SCRUB_PICTURES = 24;

/** Hovering runs through the shot. */
export function thumbnail(shot) {
  if (!shot.reel) return h("div.thumbnail", {}, h("span.offline", {}, "offline"));
  const { reel, first, end } = shot;
  const middle = Math.floor((first + end) / 2);
  const slack = shot.poster === undefined ? Math.floor((middle - first) / reel.rate) : 0;
  const query = { first: shot.poster ?? middle, count: 1, height: HEIGHT, slack };
  const [poster] = stills(reel, query, POSTER);
  const [moving, line] = [h("img.scrub", { alt: "", draggable: false }), h("div.playhead")];
  const frame = h("div.thumbnail", {}, poster, moving, line);
  const step = Math.ceil((end - first) / SCRUB_PICTURES);
  const run = { first, step, count: Math.ceil((end - first) / step), height: HEIGHT };
  const isHovered = () => frame.matches(":hover");
  let [share, showing] = [0, null];
  frame.onpointermove = async (event) => {
    share = across(frame, event);
    line.style.left = `${100 * share}%`;
    const jpegs = await pictures(reel, run, POSTER, isHovered).promise.catch(() => []);
    const jpeg = jpegs[Math.min(jpegs.length - 1, Math.floor(share * jpegs.length))];
    if (jpeg && jpeg !== showing) setPicture(moving, (showing = jpeg));
  };
  return frame;
}

export function card(shot) {
  const length = shot.isRough ? "finding its edges" : lengthText(secondsOf(shot));
  const how = shot.covers ? "cutaway" : shot.isHeard || !shot.reel.hasSound ? "" : "muted under speech";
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
      h("p.tags", {}, h("span.scale", {}, shot.scale), h("span.length", {}, length), how && h("span", {}, how)),
      h("p.reasons", { title: shot.reasons.join("\n") }, shot.reasons.join(" · ")),
    ),
  );
}

export function tile(shot) {
  const length = shot.reel && h("span", {}, lengthText(secondsOf(shot)));
  return h(
    `div.tile.${shot.kind}`,
    { title: shot.name },
    thumbnail(shot),
    h("p", {}, h("span.name", {}, shot.name), length),
  );
}
