// A picture of a stretch, which runs through it under the pointer.

import { across, h } from "./dom.js";
import { AHEAD, POSTER, pictures, setPicture, stills } from "./previews.js";

const HEIGHT = 180;
const SCRUB_PICTURES = 24;

// By shot: the tiny picture that came with the ranking, and shows until a sharp one is made.
const sketches = new Map();

export function thumbnail(shot) {
  if (!shot.reel) return h("div.thumbnail", {}, h("span.offline", {}, "offline"));
  const { reel, first, end } = shot;
  const middle = Math.floor((first + end) / 2);
  const slack = shot.poster === undefined ? Math.floor((middle - first) / reel.rate) : 0;
  const query = { first: shot.poster ?? middle, count: 1, height: HEIGHT, slack };
  if (shot.thumbnail) sketches.set(shot.id, `data:image/jpeg;base64,${shot.thumbnail}`);
  const sketch = sketches.has(shot.id) && h("img.loaded", { alt: "", src: sketches.get(shot.id) });
  const poster = shot.isRough ? [] : stills(reel, query, sketch ? AHEAD : POSTER);
  const [moving, line] = [h("img.scrub", { alt: "", draggable: false }), h("div.playhead")];
  const frame = h("div.thumbnail", {}, sketch, poster, moving, line);
  const step = Math.ceil((end - first) / SCRUB_PICTURES);
  const run = {
    first,
    step,
    count: Math.ceil((end - first) / step),
    height: HEIGHT,
    slack: Math.floor(step / reel.rate),
  };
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
