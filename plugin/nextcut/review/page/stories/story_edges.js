// A story's edges: how to hear them, and where they jump to. That is the next sentence, or the next
// cut if there is no speech.

import { toast } from "../common/dom.js";
import { framesIn, keptRanges, playListOf } from "../common/kept_ranges.js";
import { get } from "../common/server.js";

// An edge this close to a sentence's counts as at it, since it may have been moved onto a cut.
const NEAR_SECONDS = 0.3;
const [WINDOW_SECONDS, MAX_SEARCH_SECONDS] = [8, 48];
const FALLBACK_SECONDS = 5;
const END_SECONDS = 3;

/** Returns the frame at the same edge of the next sentence. `direction` is 1 or -1. */
export function jumpBySentence(sentences, story, edge, direction) {
  const beyond = (sentence) =>
    direction * (sentence[edge] - story[edge]) > NEAR_SECONDS * story.preview.rate;
  const next = direction > 0 ? sentences.find(beyond) : sentences.findLast(beyond);
  if (!next) throw new Error(`There is no ${direction > 0 ? "later" : "earlier"} sentence.`);
  return next[edge];
}

/** Returns the frame of the next cut, or one five seconds away if no cut is near. */
export async function jumpByShot(story, edge, direction) {
  const { preview } = story;
  const windows = preview.hasVideo ? MAX_SEARCH_SECONDS / WINDOW_SECONDS : 0;
  const current = Math.floor(story[edge] / preview.rate / WINDOW_SECONDS);
  for (let step = 0; step < windows; step++) {
    const start = (current + direction * step) * WINDOW_SECONDS;
    if (start < 0 || start * preview.rate >= preview.frameCount)
      return direction > 0 ? preview.frameCount : 0;
    const slow = setTimeout(() => toast("Looking for the next cut…"), 600);
    const response = get(`cuts/${preview.id}?start=${start}&seconds=${WINDOW_SECONDS}`);
    const cuts = await (await response.finally(() => clearTimeout(slow))).json();
    const beyond = (cut) => direction * (cut[edge] - story[edge]) > 0;
    const next = direction > 0 ? cuts.find(beyond) : cuts.findLast(beyond);
    if (next) return next[edge];
  }
  return story[edge] + direction * Math.round(FALLBACK_SECONDS * preview.rate);
}

/** Returns where to split a story: at the frame if it is in a pause, else between sentences. */
export function nearestSentenceStart(sentences, story, frame) {
  if (!sentences.some((sentence) => sentence.first <= frame && frame < sentence.end)) return frame;
  if (sentences.some((sentence) => sentence.first === frame)) return frame;
  const inside = sentences.slice(story.sentences.first + 1, story.sentences.end);
  const distance = (sentence) => Math.abs(sentence.first - frame);
  return inside.sort((a, b) => distance(a) - distance(b))[0]?.first ?? frame;
}

/** Returns a play list of the first and last seconds that a story plays. */
export function endsPlayList(story) {
  const frames = Math.round(END_SECONDS * story.preview.rate);
  const kept = keptRanges(story);
  if (framesIn(kept) <= 2 * frames) return playListOf(kept);
  const part = (first, end, name) => sliceRanges(kept, first, end).map((r) => ({ ...r, name }));
  // A moment of black shows that the middle is left out.
  const gap = { preview: { rate: 25, frameCount: 0 }, first: 0, end: 8, name: "" };
  return playListOf([
    ...part(0, frames, `How it opens: ${story.title}`),
    gap,
    ...part(framesIn(kept) - frames, Infinity, `How it closes: ${story.title}`),
  ]);
}

/** Returns the frames `first` to `end` of some ranges that play one after another. */
function sliceRanges(ranges, first, end) {
  let at = 0;
  return ranges.flatMap((range) => {
    const shift = range.first - at;
    at += range.end - range.first;
    const [from, to] = [Math.max(range.first, first + shift), Math.min(range.end, end + shift)];
    return from < to ? [{ ...range, first: from, end: to }] : [];
  });
}
