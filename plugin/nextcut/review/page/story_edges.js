// Where a story's edge goes when it leaps: by a sentence, or without speech by a shot.

import { toast } from "./dom.js";
import { get } from "./server.js";

// An edge this near a sentence's own is at that sentence: it may have been moved onto a cut.
const NEAR_SECONDS = 0.3;
const [WINDOW_SECONDS, FURTHEST_SECONDS] = [8, 48];
const PLAIN_SECONDS = 5;

export function bySentence(sentences, story, edge, way) {
  const beyond = (sentence) =>
    way * (sentence[edge] - story[edge]) > NEAR_SECONDS * story.reel.rate;
  const next = way > 0 ? sentences.find(beyond) : sentences.findLast(beyond);
  if (!next) throw new Error(`There is no ${way > 0 ? "later" : "earlier"} sentence.`);
  return next[edge];
}

export async function byShot(story, edge, way) {
  const { reel } = story;
  const windows = reel.hasPictures ? FURTHEST_SECONDS / WINDOW_SECONDS : 0;
  const own = Math.floor(story[edge] / reel.rate / WINDOW_SECONDS);
  for (let step = 0; step < windows; step++) {
    const start = (own + way * step) * WINDOW_SECONDS;
    if (start < 0 || start * reel.rate >= reel.count) return way > 0 ? reel.count : 0;
    const slow = setTimeout(() => toast("Looking for the next cut…"), 600);
    const asking = get(`cuts/${reel.id}?start=${start}&seconds=${WINDOW_SECONDS}`);
    const joins = await (await asking.finally(() => clearTimeout(slow))).json();
    const beyond = (join) => way * (join[edge] - story[edge]) > 0;
    const next = way > 0 ? joins.find(beyond) : joins.findLast(beyond);
    if (next) return next[edge];
  }
  return story[edge] + way * Math.round(PLAIN_SECONDS * reel.rate);
}

/** The start of a sentence inside the story that is nearest the frame, if that is in speech. */
export function betweenSentences(sentences, story, frame) {
  if (!sentences.some((sentence) => sentence.first <= frame && frame < sentence.end)) return frame;
  if (sentences.some((sentence) => sentence.first === frame)) return frame;
  const inside = sentences.filter((sentence) => isWithin(sentence, story)).slice(1);
  const distance = (sentence) => Math.abs(sentence.first - frame);
  return inside.sort((a, b) => distance(a) - distance(b))[0]?.first ?? frame;
}

export function isWithin(sentence, story) {
  const middle = (sentence.first + sentence.end) / 2;
  return story.first <= middle && middle < story.end;
}
