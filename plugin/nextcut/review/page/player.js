// Plays single frames against one clock, so a cut has no gap and a step is exactly one frame.
//
// A programme is {clips, sounds, from, to}. Its clips, {reel, first, end}, play end to end. Its
// sounds are {reel, from, to, at}. `first` and `end` are frames, and all else is seconds.

import { clamp, secondsOf } from "./dom.js";
import { AHEAD, PLAYING, SOUND_RATE, arrived, pictures, reconsider, sound } from "./previews.js";

const HEIGHT = 480;
const [PICTURE_SECONDS, SOUND_SECONDS] = [2, 4];
const [READY_SECONDS, AHEAD_SECONDS] = [3, 6];
const [DECODED_AHEAD, DECODED_KEPT] = [6, 24];
// Time for the sound to be scheduled before it is due.
const RUN_UP_SECONDS = 0.06;

function runOf(reel, frame) {
  const size = Math.min(240, Math.ceil(PICTURE_SECONDS * reel.rate));
  const first = frame - (frame % size);
  return { first, count: Math.min(size, reel.count - first), height: HEIGHT };
}

const isSeen = (reel, frame) => reel.hasPictures && frame >= 0 && frame < reel.count;

function locate(programme, time) {
  let start = 0;
  for (const clip of programme.clips) {
    const frame = clip.first + Math.floor((time - start) * clip.reel.rate + 1e-6);
    if (frame < clip.end || clip === programme.clips.at(-1)) {
      return { clip, frame: clamp(frame, clip.first, clip.end - 1) };
    }
    start += secondsOf(clip);
  }
}

/** The fetched stretches of sound that play within those times of the programme. */
function* soundsWithin(programme, from, to) {
  for (const [index, own] of programme.sounds.entries()) {
    const shift = own.at - own.from;
    const first = Math.max(own.from, from - shift, 0);
    const ends = Math.min(own.to, programme.to - shift, own.reel.count / own.reel.rate);
    const last = Math.min(ends, to - shift);
    if (!own.reel.hasSound || first >= last) continue;
    for (let start = first - (first % SOUND_SECONDS); start < last; start += SOUND_SECONDS) {
      const query = { start: Math.round(start), seconds: SOUND_SECONDS };
      const end = Math.min(ends, start + SOUND_SECONDS);
      const begins = Math.max(first, start);
      yield { key: `${index} ${query.start}`, reel: own.reel, query, begins, end, shift };
    }
  }
}

/** Asks for all that plays in the next so many seconds, and returns the entries. */
function request(programme, time, seconds, isHeard, priority, isWanted) {
  const end = clamp(time + seconds, programme.from, programme.to - 1e-4);
  const entries = new Set();
  const steps = Math.ceil(Math.abs(end - time) * 10);
  for (let step = 0; step <= steps; step++) {
    const { clip, frame } = locate(programme, time + ((end - time) * step) / (steps || 1));
    if (isSeen(clip.reel, frame)) {
      entries.add(pictures(clip.reel, runOf(clip.reel, frame), priority, isWanted));
    }
  }
  for (const own of isHeard ? soundsWithin(programme, time, end + 1e-4) : []) {
    entries.add(sound(own.reel, own.query, priority, isWanted));
  }
  return [...entries];
}

export class Player {
  speed = 0;
  #canvas;
  #events;
  #turn = 0;
  #presented = 0;
  #drawn = 0;
  #decoded = new Map();
  #audio;
  #sounding = new Map();
  #still = null;
  #nearby = null;

  /** `events` has moved(clip, frame), ended() and failed(error). */
  constructor(canvas, events) {
    this.#canvas = canvas;
    this.#events = events;
  }

  stop() {
    this.#turn += 1;
    this.speed = 0;
    this.#silence();
    this.#wait(false);
    reconsider();
  }

  clear() {
    this.stop();
    this.#still = null;
    this.#draw(null, null, null);
  }

  /** While one frame is fetched, later wishes replace each other, so scrubbing never queues. */
  async show(reel, frame, mayBeStepped) {
    this.stop();
    const isBusy = this.#still !== null;
    this.#still = { reel, frame, mayBeStepped };
    for (let shown; !isBusy && this.#still && shown !== this.#still;) {
      shown = this.#still;
      await this.#showAlone(shown).catch(this.#events.failed);
    }
    if (!isBusy) this.#still = null;
  }

  /** Fetches a programme's start ahead of time. */
  prepare(programme, isWanted) {
    const entries = request(programme, programme.from, 8, true, AHEAD, isWanted);
    return Promise.allSettled(entries.map((entry) => entry.promise));
  }

  async play(programme, time, speed = 1) {
    this.stop();
    const turn = this.#turn;
    const isWanted = () => this.#turn === turn;
    const isHeard = speed > 0 && speed <= 2;
    this.speed = speed;
    try {
      this.#audio ??= new AudioContext({ sampleRate: SOUND_RATE });
      this.#audio.resume();
      while (isWanted() && time !== null) {
        this.#wait(true);
        const seconds = READY_SECONDS * Math.sign(speed);
        const entries = request(programme, time, seconds, isHeard, PLAYING, isWanted);
        await Promise.all(entries.map((entry) => entry.promise));
        if (isWanted()) time = await this.#run(programme, time, isHeard, isWanted);
      }
    } catch (error) {
      if (isWanted()) this.#events.failed(error);
    }
    if (isWanted()) {
      this.stop();
      this.#events.ended();
    }
  }

  /** Returns the time at which it ran out of pictures or sound, or null at the end. */
  async #run(programme, from, isHeard, isWanted) {
    const speed = this.speed;
    const latency = isHeard ? (this.#audio.outputLatency ?? 0) : 0;
    const started = performance.now() / 1000 + RUN_UP_SECONDS + latency;
    const zero = this.#audio.currentTime + RUN_UP_SECONDS - from / speed;
    this.#wait(false);
    for (let time = from; isWanted(); await new Promise(requestAnimationFrame)) {
      time = from + Math.max(0, performance.now() / 1000 - started) * speed;
      if (time >= programme.to || time < programme.from) {
        const { clip, frame } = locate(programme, speed > 0 ? programme.to - 1e-4 : programme.from);
        this.#events.moved(clip, frame);
        return null;
      }
      const ahead = AHEAD_SECONDS * Math.sign(speed);
      request(programme, time, ahead, isHeard, PLAYING, isWanted);
      if (!request(programme, time, 0, isHeard, PLAYING, isWanted).every((entry) => entry.value)) {
        this.#silence();
        return time;
      }
      if (isHeard) this.#schedule(programme, time, zero, isWanted);
      this.#present(programme, time);
    }
    return null;
  }

  #present(programme, time) {
    const { clip, frame } = locate(programme, time);
    const step = Math.sign(this.speed) * Math.max(1 / clip.reel.rate, Math.abs(this.speed) / 60);
    const picture = this.#decode(clip.reel, frame);
    for (let count = 1; count <= DECODED_AHEAD; count++) {
      const coming = locate(programme, time + count * step);
      this.#decode(coming.clip.reel, coming.frame);
    }
    const [turn, number] = [this.#turn, ++this.#presented];
    picture?.then((bitmap) => {
      // On a busy computer, a picture may be decoded after the one that follows it.
      if (turn !== this.#turn || number < this.#drawn) return;
      this.#drawn = number;
      this.#draw(bitmap, clip.reel, frame);
    });
    this.#events.moved(clip, frame);
  }

  #schedule(programme, time, zero, isWanted) {
    for (const own of soundsWithin(programme, time, time + 1)) {
      const buffer = sound(own.reel, own.query, PLAYING, isWanted).value;
      if (!buffer || this.#sounding.has(own.key) || own.end <= own.begins) continue;
      const node = new AudioBufferSourceNode(this.#audio, { buffer, playbackRate: this.speed });
      const when = Math.max(0, zero + (own.begins + own.shift) / this.speed);
      node.connect(this.#audio.destination);
      node.start(when, own.begins - own.query.start, own.end - own.begins);
      // Its key stays, so that it is not played again, and its samples go.
      node.onended = () =>
        this.#sounding.get(own.key) === node && this.#sounding.set(own.key, null);
      this.#sounding.set(own.key, node);
    }
  }

  #silence() {
    this.#sounding.forEach((node) => node?.stop());
    this.#sounding.clear();
  }

  async #showAlone({ reel, frame, mayBeStepped }) {
    let bitmap = await this.#decode(reel, frame);
    if (bitmap === undefined) {
      this.#wait(true);
      const query = { first: frame, count: 1, height: HEIGHT };
      const [jpeg] = await pictures(reel, query, PLAYING, () => true).promise;
      bitmap = await this.#bitmapOf(jpeg);
    }
    if (this.speed || this.#still?.reel.id !== reel.id) return;
    this.#draw(bitmap, reel, frame);
    this.#wait(false);
    this.#nearby = mayBeStepped && isSeen(reel, frame) && `${reel.id} ${runOf(reel, frame).first}`;
    const nearby = this.#nearby;
    if (nearby) pictures(reel, runOf(reel, frame), AHEAD, () => this.#nearby === nearby);
  }

  /** A promise of the bitmap, which is null for black. Undefined if it has not been fetched. */
  #decode(reel, frame) {
    if (!isSeen(reel, frame)) return Promise.resolve(null);
    const run = runOf(reel, frame);
    const jpeg = arrived(reel, run)?.[frame - run.first];
    return jpeg && this.#bitmapOf(jpeg);
  }

  #bitmapOf(jpeg) {
    const bitmap =
      this.#decoded.get(jpeg) ?? (jpeg.size ? createImageBitmap(jpeg) : Promise.resolve(null));
    this.#decoded.delete(jpeg);
    this.#decoded.set(jpeg, bitmap);
    for (const [old, kept] of this.#decoded) {
      if (this.#decoded.size <= DECODED_KEPT) break;
      this.#decoded.delete(old);
      kept.then((own) => own?.close());
    }
    return bitmap;
  }

  #draw(bitmap, reel, frame) {
    const canvas = this.#canvas;
    const shown = reel ? `${reel.id} ${frame}` : "";
    if (canvas.dataset.shown === shown) return;
    if (!bitmap || canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
      Object.assign(canvas, { width: bitmap?.width ?? 16, height: bitmap?.height ?? 9 });
    }
    if (bitmap) canvas.getContext("2d").drawImage(bitmap, 0, 0);
    canvas.dataset.shown = shown;
  }

  #wait(isWaiting) {
    this.#canvas.parentElement.ariaBusy = isWaiting;
  }
}
