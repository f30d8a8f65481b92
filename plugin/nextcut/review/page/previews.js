// Fetches pictures and sound, the most urgent first, and only while something still wants them.

import { h } from "./dom.js";
import { get } from "./server.js";

export const [PLAYING, POSTER, STRIP, AHEAD] = [0, 1, 2, 3];
export const SOUND_RATE = 48000;
// A browser opens six connections to a host, and the state and the actions need one each.
const MOST_AT_ONCE = 4;
const KEPT_BYTES = 300e6;

const entries = new Map();
let keptBytes = 0;
let isDue = false;

/** Returns an entry, whose `value` is set once its `promise` is kept. */
function ask(address, read, priority, isWanted) {
  let entry = entries.get(address);
  if (!entry) {
    entry = { address, read, priority, wishes: new Set() };
    entry.promise = new Promise((resolve, reject) => Object.assign(entry, { resolve, reject }));
    // Nobody waits for what is fetched ahead.
    entry.promise.catch(() => {});
  }
  entries.delete(address);
  entries.set(address, entry);
  if (!entry.value) {
    entry.priority = Math.min(entry.priority, priority);
    entry.order ??= performance.now();
    entry.wishes.add(isWanted);
    reconsider();
  }
  return entry;
}

export function reconsider() {
  if (!isDue) queueMicrotask(startTheMostUrgent);
  isDue = true;
}

function startTheMostUrgent() {
  isDue = false;
  const open = [];
  for (const entry of [...entries.values()].filter((own) => !own.value)) {
    if ([...entry.wishes].some((isWanted) => isWanted())) {
      open.push(entry);
    } else {
      entries.delete(entry.address);
      entry.controller?.abort();
      entry.reject(new DOMException("No longer wanted", "AbortError"));
    }
  }
  let running = open.filter((entry) => entry.controller).length;
  for (const entry of open.sort((a, b) => a.priority - b.priority || a.order - b.order)) {
    const most = entry.priority < STRIP ? MOST_AT_ONCE : entry.priority === STRIP ? 2 : 1;
    if (!entry.controller && running < most) {
      running += 1;
      load(entry);
    }
  }
}

async function load(entry) {
  entry.controller = new AbortController();
  try {
    const bytes = await (await get(entry.address, entry.controller)).arrayBuffer();
    Object.assign(entry, { value: entry.read(bytes), size: bytes.byteLength, wishes: null });
    keptBytes += entry.size;
    entry.resolve(entry.value);
  } catch (error) {
    if (entries.get(entry.address) === entry) entries.delete(entry.address);
    entry.reject(error);
  }
  for (const old of entries.values()) {
    if (keptBytes > KEPT_BYTES && old.value && entries.delete(old.address)) keptBytes -= old.size;
  }
  reconsider();
}

function readPictures(bytes) {
  const view = new DataView(bytes);
  const jpegs = [];
  for (let at = 0; at < bytes.byteLength; at += 4 + jpegs.at(-1).size) {
    const data = new Uint8Array(bytes, at + 4, view.getUint32(at, true));
    jpegs.push(new Blob([data], { type: "image/jpeg" }));
  }
  return jpegs;
}

function readSound(bytes) {
  const pairs = new Int16Array(bytes);
  const length = Math.max(1, pairs.length / 2);
  const buffer = new AudioBuffer({ length, numberOfChannels: 2, sampleRate: SOUND_RATE });
  for (const channel of [0, 1]) {
    const samples = buffer.getChannelData(channel);
    for (let n = 0; 2 * n < pairs.length; n++) samples[n] = pairs[2 * n + channel] / 32768;
  }
  return buffer;
}

const picturesAt = (reel, query) => `pictures/${reel.id}?${new URLSearchParams(query)}`;

export const arrived = (reel, query) => entries.get(picturesAt(reel, query))?.value;

export function pictures(reel, query, priority, isWanted) {
  return ask(picturesAt(reel, query), readPictures, priority, isWanted);
}

export function sound(reel, query, priority, isWanted) {
  return ask(`sound/${reel.id}?${new URLSearchParams(query)}`, readSound, priority, isWanted);
}

export function setPicture(image, jpeg) {
  if (!jpeg.size) return;
  const address = URL.createObjectURL(jpeg);
  URL.revokeObjectURL(image.src);
  image.onload = () => {
    image.classList.add("loaded");
    URL.revokeObjectURL(address);
  };
  image.src = address;
}

/** Images that fill themselves, if they are put into the page at once. */
export function stills(reel, query, priority) {
  const images = Array.from({ length: query.count }, () => h("img", { alt: "", draggable: false }));
  pictures(reel, query, priority, () => images[0].isConnected).promise.then(
    (jpegs) => jpegs.forEach((jpeg, index) => setPicture(images[index], jpeg)),
    // The viewer says why, when the clip is played.
    () => {},
  );
  return images;
}

/** So many small pictures, evenly through a stretch. Those far apart come one by one. */
export function stillsAcross(reel, { first, end }, count) {
  if (!reel.hasPictures) return [];
  const step = Math.max(1, Math.floor((end - first) / count));
  const slack = Math.round(step / reel.rate / 2);
  const query = { first: first + Math.floor(step / 2), count, step, height: 108, slack };
  if (slack < 2) return stills(reel, query, STRIP);
  const alone = (_, index) => ({ ...query, first: query.first + index * step, count: 1 });
  return Array.from({ length: count }, alone).flatMap((own) => stills(reel, own, STRIP));
}
