// The thumbnail of a shot or a story. Moving the pointer across it scrubs through the frames.

import { h, pointerFraction } from "./dom.js";
import { AHEAD, POSTER, requestFrames, setImage, stillImages } from "./previews.js";

const HEIGHT = 180;
const SCRUB_FRAMES = 24;

// By shot id, the tiny image that came with the ranking. It shows until a sharp one arrives.
const placeholders = new Map();

export function thumbnail(shot) {
  if (!shot.preview) return h("div.thumbnail", {}, h("span.offline", {}, "offline"));
  const { preview, first, end } = shot;
  const middle = Math.floor((first + end) / 2);
  const slack = shot.poster === undefined ? Math.floor((middle - first) / preview.rate) : 0;
  const query = { first: shot.poster ?? middle, count: 1, height: HEIGHT, slack };
  if (shot.thumbnail) placeholders.set(shot.id, `data:image/jpeg;base64,${shot.thumbnail}`);
  const placeholder =
    placeholders.has(shot.id) && h("img.loaded", { alt: "", src: placeholders.get(shot.id) });
  const poster = shot.isCoarse ? [] : stillImages(preview, query, placeholder ? AHEAD : POSTER);
  const [scrubImage, playhead] = [h("img.scrub", { alt: "", draggable: false }), h("div.playhead")];
  const frame = h("div.thumbnail", {}, placeholder, poster, scrubImage, playhead);
  const step = Math.ceil((end - first) / SCRUB_FRAMES);
  const scrubQuery = {
    first,
    step,
    count: Math.ceil((end - first) / step),
    height: HEIGHT,
    slack: Math.floor(step / preview.rate),
  };
  const isHovered = () => frame.matches(":hover");
  let [fraction, shownJpeg] = [0, null];
  frame.onpointermove = async (event) => {
    fraction = pointerFraction(frame, event);
    playhead.style.left = `${100 * fraction}%`;
    const jpegs = await requestFrames(preview, scrubQuery, POSTER, isHovered).promise.catch(
      () => [],
    );
    const jpeg = jpegs[Math.min(jpegs.length - 1, Math.floor(fraction * jpegs.length))];
    if (!jpeg || jpeg === shownJpeg) return;
    shownJpeg = jpeg;
    setImage(scrubImage, jpeg);
  };
  return frame;
}
