// Plays a range of frames without its holes, which are the ranges that have been cut out of it.

import { clipAt, endOf } from "./player.js";

/** Returns the parts of a range, {first, end, holes}, that play. Its holes are in order. */
export function keptRanges({ holes = [], ...range }) {
  const parts = [];
  let { first } = range;
  for (const hole of [...holes, { first: range.end, end: range.end }]) {
    const end = Math.min(hole.first, range.end);
    if (first < end) parts.push({ ...range, first, end });
    first = Math.max(first, hole.end);
  }
  return parts;
}

export const framesIn = (ranges) => ranges.reduce((sum, { first, end }) => sum + end - first, 0);

/** Returns a play list of ranges, end to end. A range's `rendered` preview gives its picture. */
export function playListOf(ranges) {
  const audio = [];
  for (const range of ranges) audio.push(clipAt(range, audio.length ? endOf(audio.at(-1)) : 0));
  const video = audio.map((clip) => ({ ...clip, preview: clip.rendered ?? clip.preview }));
  return { video, audio, from: 0, to: audio.length ? endOf(audio.at(-1)) : 0 };
}
