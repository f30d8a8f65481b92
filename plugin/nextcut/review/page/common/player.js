// Plays single frames against one clock, so a cut has no gap and a step is exactly one frame.
//
// A play list is {video, audio, from, to}: two lists of clips, and the seconds of them to play.
// A clip, {preview, from, to, at}, plays the seconds `from` to `to` of a preview, starting `at` a
// second of the play list. Video clips play end to end, and show only the frames `first` to `end`.

import { clamp } from "./dom.js";
import {
  AHEAD,
  cachedFrames,
  PLAYING,
  requestAudio,
  requestFrames,
  SAMPLE_RATE,
  updateRequests,
} from "./previews.js";

const HEIGHT = 480;
const [VIDEO_CHUNK_SECONDS, AUDIO_CHUNK_SECONDS] = [2, 4];
const [READY_SECONDS, AHEAD_SECONDS] = [3, 6];
const [DECODED_AHEAD, MAX_DECODED] = [6, 24];
// Playback starts this much later, so that its audio can be scheduled in time.
const START_DELAY_SECONDS = 0.06;

/** Returns the query for the chunk of frames that holds a frame. */
function chunkQuery(preview, frame) {
  const size = Math.min(240, Math.ceil(VIDEO_CHUNK_SECONDS * preview.rate));
  const first = frame - (frame % size);
  return { first, count: Math.min(size, preview.frameCount - first), height: HEIGHT };
}

const hasFrame = (preview, frame) => preview.hasVideo && frame >= 0 && frame < preview.frameCount;

/** Returns a clip that plays a range of frames, {preview, first, end}, starting at a second. */
export function clipAt(range, at) {
  const { preview, first, end } = range;
  return { ...range, from: first / preview.rate, to: end / preview.rate, at };
}

/** Returns the second of the play list at which a clip ends. */
export const endOf = (clip) => clip.at + clip.to - clip.from;

/** Returns the video clip that plays at a time of a play list, and its frame. */
function locate({ video }, time) {
  const clip = video.findLast(({ at }) => at <= time + 1e-6) ?? video[0];
  const frame = Math.floor((clip.from + time - clip.at) * clip.preview.rate + 1e-6);
  return { clip, frame: clamp(frame, clip.first, clip.end - 1) };
}

/** Yields the chunks of audio that play between two times of a play list. */
function* audioChunksWithin(playList, from, to) {
  for (const [index, clip] of playList.audio.entries()) {
    const shift = clip.at - clip.from;
    const first = Math.max(clip.from, from - shift, 0);
    const ends = Math.min(
      clip.to,
      playList.to - shift,
      clip.preview.frameCount / clip.preview.rate,
    );
    const last = Math.min(ends, to - shift);
    if (!clip.preview.hasAudio || first >= last) continue;
    for (
      let start = first - (first % AUDIO_CHUNK_SECONDS);
      start < last;
      start += AUDIO_CHUNK_SECONDS
    ) {
      const query = { start: Math.round(start), seconds: AUDIO_CHUNK_SECONDS };
      const end = Math.min(ends, start + AUDIO_CHUNK_SECONDS);
      const begins = Math.max(first, start);
      yield { key: `${index} ${query.start}`, preview: clip.preview, query, begins, end, shift };
    }
  }
}

/** Requests all that plays in the next `seconds`, or the last if negative. Returns the entries. */
function request(playList, time, seconds, withAudio, priority, isWanted) {
  const end = clamp(time + seconds, playList.from, playList.to - 1e-4);
  const entries = new Set();
  const steps = Math.ceil(Math.abs(end - time) * 10);
  for (let step = 0; step <= steps; step++) {
    const { clip, frame } = locate(playList, time + ((end - time) * step) / (steps || 1));
    if (hasFrame(clip.preview, frame)) {
      entries.add(requestFrames(clip.preview, chunkQuery(clip.preview, frame), priority, isWanted));
    }
  }
  for (const chunk of withAudio ? audioChunksWithin(playList, time, end + 1e-4) : []) {
    entries.add(requestAudio(chunk.preview, chunk.query, priority, isWanted));
  }
  return [...entries];
}

/** Draws frames on a canvas and plays their audio. `speed` is 0 while it is stopped. */
export class Player {
  speed = 0;
  #canvas;
  #events;
  // Each stop raises this, which tells earlier playback and its requests to end.
  #generation = 0;
  #presented = 0;
  #drawn = 0;
  #decoded = new Map();
  #audioContext;
  #audioNodes = new Map();
  #still = null;
  #nearby = null;

  /** `events` has moved(clip, frame), ended(), failed(error) and speedChanged(). */
  constructor(canvas, events) {
    this.#canvas = canvas;
    this.#events = events;
  }

  stop() {
    this.#generation += 1;
    this.speed = 0;
    // By then, playback that begins by stopping has set its speed.
    queueMicrotask(this.#events.speedChanged);
    this.#silence();
    this.#setBusy(false);
    updateRequests();
  }

  clear() {
    this.stop();
    this.#still = null;
    this.#draw(null, null, null);
  }

  /** Shows one frame. Calls made during its fetch replace each other, so scrubbing never lags. */
  async show(preview, frame, prefetchNearby) {
    this.stop();
    const isBusy = this.#still !== null;
    this.#still = { preview, frame, prefetchNearby };
    for (let shown; !isBusy && this.#still && shown !== this.#still; ) {
      shown = this.#still;
      await this.#showStill(shown).catch(this.#events.failed);
    }
    if (!isBusy) this.#still = null;
  }

  /** Fetches the start of a play list ahead of time. */
  prepare(playList, isWanted) {
    const entries = request(playList, playList.from, 8, true, AHEAD, isWanted);
    return Promise.allSettled(entries.map((entry) => entry.promise));
  }

  /** Plays from a time to the end of a play list. It waits whenever it runs out of data. */
  async play(playList, time, speed = 1) {
    this.stop();
    const generation = this.#generation;
    const isWanted = () => this.#generation === generation;
    const withAudio = speed > 0 && speed <= 2;
    this.speed = speed;
    try {
      this.#audioContext ??= new AudioContext({ sampleRate: SAMPLE_RATE });
      this.#audioContext.resume();
      while (isWanted() && time !== null) {
        this.#setBusy(true);
        const seconds = READY_SECONDS * Math.sign(speed);
        const entries = request(playList, time, seconds, withAudio, PLAYING, isWanted);
        await Promise.all(entries.map((entry) => entry.promise));
        if (isWanted()) time = await this.#run(playList, time, withAudio, isWanted);
      }
    } catch (error) {
      if (isWanted()) this.#events.failed(error);
    }
    if (isWanted()) {
      this.stop();
      this.#events.ended();
    }
  }

  /** Plays until it runs out of frames or audio, and returns that time, or null at the end. */
  async #run(playList, from, withAudio, isWanted) {
    const speed = this.speed;
    const latency = withAudio ? (this.#audioContext.outputLatency ?? 0) : 0;
    const started = performance.now() / 1000 + START_DELAY_SECONDS + latency;
    const zero = this.#audioContext.currentTime + START_DELAY_SECONDS - from / speed;
    this.#setBusy(false);
    for (let time = from; isWanted(); await new Promise(requestAnimationFrame)) {
      time = from + Math.max(0, performance.now() / 1000 - started) * speed;
      if (time >= playList.to || time < playList.from) {
        const { clip, frame } = locate(playList, speed > 0 ? playList.to - 1e-4 : playList.from);
        this.#events.moved(clip, frame);
        return null;
      }
      const ahead = AHEAD_SECONDS * Math.sign(speed);
      request(playList, time, ahead, withAudio, PLAYING, isWanted);
      if (!request(playList, time, 0, withAudio, PLAYING, isWanted).every((entry) => entry.value)) {
        this.#silence();
        return time;
      }
      if (withAudio) this.#schedule(playList, time, zero, isWanted);
      this.#present(playList, time);
    }
    return null;
  }

  #present(playList, time) {
    const { clip, frame } = locate(playList, time);
    const step = Math.sign(this.speed) * Math.max(1 / clip.preview.rate, Math.abs(this.speed) / 60);
    const decoding = this.#decode(clip.preview, frame);
    for (let count = 1; count <= DECODED_AHEAD; count++) {
      const upcoming = locate(playList, time + count * step);
      this.#decode(upcoming.clip.preview, upcoming.frame);
    }
    const [generation, number] = [this.#generation, ++this.#presented];
    decoding?.then((bitmap) => {
      // On a busy computer, a frame may be decoded after the one that follows it.
      if (generation !== this.#generation || number < this.#drawn) return;
      this.#drawn = number;
      this.#events.moved(clip, frame);
      this.#draw(bitmap, clip.preview, frame);
    });
  }

  #schedule(playList, time, zero, isWanted) {
    for (const chunk of audioChunksWithin(playList, time, time + 1)) {
      const buffer = requestAudio(chunk.preview, chunk.query, PLAYING, isWanted).value;
      if (!buffer || this.#audioNodes.has(chunk.key) || chunk.end <= chunk.begins) continue;
      const node = new AudioBufferSourceNode(this.#audioContext, {
        buffer,
        playbackRate: this.speed,
      });
      const when = Math.max(0, zero + (chunk.begins + chunk.shift) / this.speed);
      node.connect(this.#audioContext.destination);
      node.start(when, chunk.begins - chunk.query.start, chunk.end - chunk.begins);
      // Frees the samples, but keeps the key so that the chunk is not played again.
      node.onended = () =>
        this.#audioNodes.get(chunk.key) === node && this.#audioNodes.set(chunk.key, null);
      this.#audioNodes.set(chunk.key, node);
    }
  }

  #silence() {
    for (const node of this.#audioNodes.values()) node?.stop();
    this.#audioNodes.clear();
  }

  async #showStill({ preview, frame, prefetchNearby }) {
    let bitmap = await this.#decode(preview, frame);
    if (bitmap === undefined) {
      this.#setBusy(true);
      const query = { first: frame, count: 1, height: HEIGHT };
      const [jpeg] = await requestFrames(preview, query, PLAYING, () => true).promise;
      bitmap = await this.#toBitmap(jpeg);
    }
    if (this.speed || this.#still?.preview.id !== preview.id) return;
    this.#draw(bitmap, preview, frame);
    this.#setBusy(false);
    this.#nearby =
      prefetchNearby &&
      hasFrame(preview, frame) &&
      `${preview.id} ${chunkQuery(preview, frame).first}`;
    const nearby = this.#nearby;
    if (nearby)
      requestFrames(preview, chunkQuery(preview, frame), AHEAD, () => this.#nearby === nearby);
  }

  /** Returns a promise of a bitmap, which is null for black, or undefined if not yet fetched. */
  #decode(preview, frame) {
    if (!hasFrame(preview, frame)) return Promise.resolve(null);
    const query = chunkQuery(preview, frame);
    const jpeg = cachedFrames(preview, query)?.[frame - query.first];
    return jpeg && this.#toBitmap(jpeg);
  }

  #toBitmap(jpeg) {
    const bitmap =
      this.#decoded.get(jpeg) ?? (jpeg.size ? createImageBitmap(jpeg) : Promise.resolve(null));
    this.#decoded.delete(jpeg);
    this.#decoded.set(jpeg, bitmap);
    for (const [old, kept] of this.#decoded) {
      if (this.#decoded.size <= MAX_DECODED) break;
      this.#decoded.delete(old);
      kept.then((decoded) => decoded?.close());
    }
    return bitmap;
  }

  #draw(bitmap, preview, frame) {
    const canvas = this.#canvas;
    const shown = preview ? `${preview.id} ${frame}` : "";
    if (canvas.dataset.shown === shown) return;
    if (!bitmap || canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
      Object.assign(canvas, { width: bitmap?.width ?? 16, height: bitmap?.height ?? 9 });
    }
    if (bitmap) canvas.getContext("2d").drawImage(bitmap, 0, 0);
    canvas.dataset.shown = shown;
  }

  #setBusy(isBusy) {
    this.#canvas.parentElement.ariaBusy = isBusy;
  }
}
