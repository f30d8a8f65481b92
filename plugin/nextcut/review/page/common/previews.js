// Fetches and caches video frames and audio, the most urgent first, and only while they are wanted.
//
// A preview is a file or a timeline that the server can decode:
// {id, rate, frameCount, hasVideo, hasAudio}.

import { h } from "./dom.js";
import { get } from "./server.js";

// The priorities of requests, the most urgent first.
export const [PLAYING, POSTER, STRIP, AHEAD] = [0, 1, 2, 3];
export const SAMPLE_RATE = 48000;
// A browser opens six connections to a host, and the state and the actions need one each.
const MAX_REQUESTS = 4;
const MAX_CACHE_BYTES = 300e6;

const entries = new Map();
let cacheBytes = 0;
let isUpdateQueued = false;

/**
 * Returns the cache entry for an address, whose `value` is set when its `promise` resolves. The
 * request is aborted once the `isWanted` of each of its requesters returns false.
 */
function request(address, read, priority, isWanted) {
  let entry = entries.get(address);
  if (!entry) {
    entry = { address, read, priority, requesters: new Set() };
    entry.promise = new Promise((resolve, reject) => Object.assign(entry, { resolve, reject }));
    // Nobody waits for what is fetched ahead.
    entry.promise.catch(() => {});
  }
  entries.delete(address);
  entries.set(address, entry);
  if (!entry.value) {
    entry.priority = Math.min(entry.priority, priority);
    entry.order ??= performance.now();
    entry.requesters.add(isWanted);
    updateRequests();
  }
  return entry;
}

/** Aborts the requests that nobody wants any more, and starts the most urgent of the rest. */
export function updateRequests() {
  if (!isUpdateQueued) queueMicrotask(startMostUrgent);
  isUpdateQueued = true;
}

function startMostUrgent() {
  isUpdateQueued = false;
  const open = [];
  for (const entry of [...entries.values()].filter(({ value }) => !value)) {
    if ([...entry.requesters].some((isWanted) => isWanted())) {
      open.push(entry);
    } else {
      entries.delete(entry.address);
      entry.controller?.abort();
      entry.reject(new DOMException("No longer wanted", "AbortError"));
    }
  }
  let running = open.filter((entry) => entry.controller).length;
  for (const entry of open.sort((a, b) => a.priority - b.priority || a.order - b.order)) {
    const limit = entry.priority < STRIP ? MAX_REQUESTS : entry.priority === STRIP ? 2 : 1;
    if (!entry.controller && running < limit) {
      running += 1;
      load(entry);
    }
  }
}

async function load(entry) {
  entry.controller = new AbortController();
  try {
    const bytes = await (await get(entry.address, entry.controller)).arrayBuffer();
    Object.assign(entry, { value: entry.read(bytes), size: bytes.byteLength, requesters: null });
    cacheBytes += entry.size;
    entry.resolve(entry.value);
  } catch (error) {
    if (entries.get(entry.address) === entry) entries.delete(entry.address);
    entry.reject(error);
  }
  for (const old of entries.values()) {
    if (cacheBytes > MAX_CACHE_BYTES && old.value && entries.delete(old.address))
      cacheBytes -= old.size;
  }
  updateRequests();
}

function readFrames(bytes) {
  const view = new DataView(bytes);
  const jpegs = [];
  for (let at = 0; at < bytes.byteLength; at += 4 + jpegs.at(-1).size) {
    const data = new Uint8Array(bytes, at + 4, view.getUint32(at, true));
    jpegs.push(new Blob([data], { type: "image/jpeg" }));
  }
  return jpegs;
}

function readAudio(bytes) {
  const pairs = new Int16Array(bytes);
  const length = Math.max(1, pairs.length / 2);
  const buffer = new AudioBuffer({ length, numberOfChannels: 2, sampleRate: SAMPLE_RATE });
  for (const channel of [0, 1]) {
    const samples = buffer.getChannelData(channel);
    for (let n = 0; 2 * n < pairs.length; n++) samples[n] = pairs[2 * n + channel] / 32768;
  }
  return buffer;
}

const framesAddress = (preview, query) => `frames/${preview.id}?${new URLSearchParams(query)}`;

/** Returns the JPEGs for a query if they have arrived, and else undefined. */
export const cachedFrames = (preview, query) => entries.get(framesAddress(preview, query))?.value;

/** Requests JPEGs, for the query {first, count, step, height, slack}. Returns the cache entry. */
export function requestFrames(preview, query, priority, isWanted) {
  return request(framesAddress(preview, query), readFrames, priority, isWanted);
}

/** Requests an AudioBuffer, for the query {start, seconds}. Returns the cache entry. */
export function requestAudio(preview, query, priority, isWanted) {
  return request(
    `audio/${preview.id}?${new URLSearchParams(query)}`,
    readAudio,
    priority,
    isWanted,
  );
}

/** Shows a JPEG in an image element. An empty one stands for black, and is ignored. */
export function setImage(image, jpeg) {
  if (!jpeg.size) return;
  const address = URL.createObjectURL(jpeg);
  URL.revokeObjectURL(image.src);
  image.onload = () => {
    image.classList.add("loaded");
    URL.revokeObjectURL(address);
  };
  image.src = address;
}

/** Returns images that load themselves. They must be added to the page at once. */
export function stillImages(preview, query, priority) {
  const images = Array.from({ length: query.count }, () => h("img", { alt: "", draggable: false }));
  requestFrames(preview, query, priority, () => images[0].isConnected).promise.then(
    (jpegs) => {
      for (const [index, jpeg] of jpegs.entries()) setImage(images[index], jpeg);
    },
    // The viewer says why, when the clip is played.
    () => {},
  );
  return images;
}

/** Returns small images, evenly spaced over a range. Those far apart are fetched one by one. */
export function stillsAcross(preview, { first, end }, count) {
  if (!preview.hasVideo) return [];
  const step = Math.max(1, Math.floor((end - first) / count));
  const slack = Math.round(step / preview.rate / 2);
  const query = { first: first + Math.floor(step / 2), count, step, height: 108, slack };
  if (slack < 2) return stillImages(preview, query, STRIP);
  const singleQuery = (_, index) => ({ ...query, first: query.first + index * step, count: 1 });
  return Array.from({ length: count }, singleQuery).flatMap((single) =>
    stillImages(preview, single, STRIP),
  );
}
