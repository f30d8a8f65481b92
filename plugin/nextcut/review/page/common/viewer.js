// The viewer: the video, the trim bar and the transport controls.
//
// It shows one subject, a shot or a story: {id, name, preview, first, end}. `end` is exclusive, and
// an edge is "first" or "end". A subject without an id can be watched, but not trimmed. It may have
// `holes`, which playback skips, and a `rendered` preview, which is shown in place of its own.

import {
  byId,
  clamp,
  drag,
  formatClock,
  formatLength,
  h,
  pointerFraction,
  positionOn,
  renderList,
  toast,
} from "./dom.js";
import { framesIn, keptRanges, playListOf } from "./kept_ranges.js";
import { Player } from "./player.js";
import { stillsAcross } from "./previews.js";
import { enqueue, state } from "./server.js";

const STILL_COUNT = 10;
const MAX_SPEED = 8;

// A coarse candidate's in point is a guess, and its poster frame is the quickest to get.
const restingFrame = (subject) => (subject.isCoarse ? subject.poster : subject.first);

export class Viewer {
  subject = null;
  frame = 0;
  #delegate;
  #window = null;
  #dragged = null;
  #isHoldingK = false;
  #playButton;
  #holes = h("div", { id: "holes" });
  // Plays on as before, with the subject as it is now. It is null for any other play list.
  #resume = null;
  #readouts = { first: h("output"), end: h("output"), now: h("output"), length: h("span.dim") };

  /**
   * `delegate` has trim(subject, edge, frame), jump(subject, edge, direction), jumpName and
   * marginSeconds(seconds). It may have waitUntilExact(id), pointAt(edge, frame),
   * moved(frame) and followsPlayhead. The first of the `buttons` turns into Pause during playback.
   */
  constructor(delegate, buttons) {
    this.#delegate = delegate;
    this.player = new Player(byId("video"), {
      moved: (clip, frame) => this.#onFrame(clip, frame),
      ended: () => this.seek(this.frame),
      failed: (error) => error.name === "AbortError" || state.endMessage || toast(error.message),
      speedChanged: () => this.#showSpeed(),
    });
    this.#makePausing(buttons[0]);
    byId("trimmer").onpointerdown = (event) => this.#onPointerDown(event);
    byId("range").before(this.#holes);
    byId("in-point").append(...this.#pointControls("first", "In", "Q", "W"));
    byId("out-point").append(...this.#pointControls("end", "Out", "E", "R"));
    byId("playing").append(this.#readouts.now, ...buttons, this.#readouts.length);
    addEventListener("keyup", () => (this.#isHoldingK = false));
    document.addEventListener("visibilitychange", () => document.hidden && this.pause());
  }

  get keys() {
    const jump = this.#delegate.jumpName;
    const nudges = (direction, edge) => (event) => this.nudge(edge, direction, event.shiftKey);
    const steps = (direction) => (event) => this.step(direction * (event.shiftKey ? 10 : 1));
    const marks = (edge) => (event) => (event.shiftKey ? this.goTo(edge) : this.mark(edge));
    return [
      [
        "Play backwards, stop, play. Again: faster",
        { J: () => this.shuttle(-1), K: () => this.#holdK(), L: () => this.shuttle(1) },
      ],
      ["Step a frame. With Shift: ten", { ArrowLeft: steps(-1), ArrowRight: steps(1) }, "repeats"],
      ["Mark in, mark out. With Shift: go there", { I: marks("first"), O: marks("end") }],
      [
        `In point a frame earlier, later. With Shift: ${jump}`,
        { Q: nudges(-1, "first"), W: nudges(1, "first") },
        "repeats",
      ],
      [
        `Out point a frame earlier, later. With Shift: ${jump}`,
        { E: nudges(-1, "end"), R: nudges(1, "end") },
        "repeats",
      ],
    ];
  }

  /** Shows a subject. The playhead goes to a new one's in point, unless a frame is given. */
  set(subject, frame = null) {
    const before = this.subject;
    this.subject = subject;
    byId("viewer").classList.toggle("idle", !subject?.id);
    if (!subject) {
      for (const readout of [byId("caption"), ...Object.values(this.#readouts)]) {
        readout.textContent = "";
      }
      return this.player.clear();
    }
    const isNew = subject.id !== before?.id || subject.preview.id !== before.preview.id;
    const becameExact =
      before?.isCoarse && !subject.isCoarse && this.frame === restingFrame(before);
    if (subject.name !== before?.name) byId("caption").textContent = subject.name;
    if (isNew || before.isCoarse !== subject.isCoarse) this.#window = null;
    byId("screen").classList.toggle("rendered", Boolean(subject.rendered));
    const playsAs = ({ holes, rendered }) => JSON.stringify([holes ?? [], rendered?.id]);
    if (frame !== null) this.seek(frame);
    else if (isNew || (becameExact && !this.player.speed)) this.seek(restingFrame(subject));
    else if (playsAs(subject) === playsAs(before)) this.#draw();
    else if (this.player.speed && this.#resume) this.#resume();
    else this.seek(this.frame);
  }

  /** Shows another subject of the same preview. The playhead stays, and playback goes on. */
  swap(subject) {
    const resume = this.player.speed && this.#resume;
    this.set(subject, this.frame);
    if (resume) resume();
  }

  seek(frame) {
    if (!this.subject) return;
    this.frame = clamp(frame, 0, this.subject.preview.frameCount - 1);
    this.player.show(
      this.subject.rendered ?? this.subject.preview,
      this.frame,
      Boolean(this.subject.id) && !this.subject.isCoarse,
    );
    byId("caption").textContent = this.subject.name;
    this.#draw();
  }

  /** Stops playback, and returns whether it was playing. */
  pause() {
    const wasPlaying = Boolean(this.player.speed);
    if (wasPlaying) this.seek(this.frame);
    return wasPlaying;
  }

  step(frames) {
    this.seek(this.frame + frames);
  }

  goTo(edge) {
    if (this.subject) this.seek(this.subject[edge] - (edge === "end"));
  }

  /** Plays the subject's own file or timeline, from the playhead up to the frame `end`. */
  playFromPlayhead(speed, end = this.subject.preview.frameCount) {
    const until = (frame) => keptRanges({ ...this.subject, first: 0, end: frame });
    this.play(
      playListOf(until(end)),
      framesIn(until(this.frame)) / this.subject.preview.rate,
      speed,
    );
    this.#resume = () => this.playFromPlayhead(speed, end);
  }

  play(playList, time = 0, speed = 1) {
    this.#resume = null;
    if (playList.video.length) this.player.play(playList, time, speed);
  }

  /** Plays as J and L do: faster with each press, or one frame while K is held. */
  shuttle(direction) {
    if (!this.subject) return;
    if (this.#isHoldingK) return this.step(direction);
    const speed = this.player.speed * direction > 0 ? 2 * this.player.speed : direction;
    this.playFromPlayhead(clamp(speed, -MAX_SPEED, MAX_SPEED));
  }

  /** Sets the in or out point at the playhead. */
  mark(edge) {
    // The frame under the playhead is the last one that plays.
    const frame = this.#delegate.pointAt?.(edge, this.frame) ?? this.frame + (edge === "end");
    const { subject } = this;
    if (subject?.id) enqueue(() => this.#delegate.trim(subject, edge, frame));
  }

  /** Moves the in or out point by a frame, or by the delegate's larger jump. */
  nudge(edge, direction, isJump) {
    const id = this.subject?.id;
    if (!id) return;
    enqueue(async () => {
      await this.#delegate.waitUntilExact?.(id);
      const subject = this.subject;
      if (subject?.id !== id) return;
      const frame = isJump
        ? await this.#delegate.jump(subject, edge, direction)
        : subject[edge] + direction;
      if (edge === "first" ? frame >= subject.end : frame <= subject.first) {
        throw new Error("The in point must stay before the out point.");
      }
      await this.#delegate.trim(subject, edge, frame);
      if (this.subject?.id === id) this.goTo(edge);
    });
  }

  #makePausing(button) {
    const [play, label] = [button.onclick, button.firstChild];
    button.onclick = (event) => this.pause() || play(event);
    this.#playButton = { button, label, text: label.data };
  }

  #showSpeed() {
    const { button, label, text } = this.#playButton;
    const wanted = this.player.speed ? "Pause" : text;
    if (label.data === wanted) return;
    // The button keeps its width, so that nothing moves from under the pointer.
    button.style.minWidth = this.player.speed ? `${button.offsetWidth}px` : "";
    button.classList.toggle("playing", Boolean(this.player.speed));
    label.data = wanted;
  }

  #holdK() {
    this.#isHoldingK = true;
    this.pause();
  }

  #onFrame(clip, frame) {
    byId("caption").textContent = clip.nameAt?.(frame) ?? clip.name;
    // A clip of another preview may say which frame of the subject it has reached.
    if (clip.follow) this.frame = clip.follow(frame);
    else if (this.subject && clip.id === this.subject.id) this.frame = frame;
    this.#draw();
  }

  #pointControls(edge, name, earlier, later) {
    const nudge = (text, direction, isJump) => {
      const key = `${isJump ? "Shift+" : ""}${direction < 0 ? earlier : later}`;
      const title = `${name} point ${isJump ? this.#delegate.jumpName : "a frame"} ${direction < 0 ? "earlier" : "later"} (${key})`;
      return h(
        "button.quiet",
        { title, ariaLabel: title, onclick: () => this.nudge(edge, direction, isJump) },
        text,
      );
    };
    const title = `Mark ${name.toLowerCase()} at the playhead (${name[0]})`;
    return [
      h("button.quiet", { title, onclick: () => this.mark(edge) }, name),
      nudge("«", -1, true),
      nudge("‹", -1, false),
      this.#readouts[edge],
      nudge("›", 1, false),
      nudge("»", 1, true),
    ];
  }

  /** Drags an edge's handle, or else scrubs. */
  #onPointerDown(event) {
    const [bar, subject, visible] = [byId("trimmer"), this.subject, this.#window];
    if (!subject?.id || event.button) return;
    const edge = event.target.dataset.edge;
    const frameUnder = (pointer) =>
      Math.round(visible.first + pointerFraction(bar, pointer) * (visible.end - visible.first));
    if (!edge) {
      const scrub = (pointer) => this.seek(Math.min(frameUnder(pointer), visible.end - 1));
      scrub(event);
      return drag(bar, event, scrub);
    }
    const [min, max] = edge === "first" ? [0, subject.end - 1] : [subject.first + 1, visible.end];
    const offset = subject[edge] - frameUnder(event);
    let frame = subject[edge];
    const move = (pointer) => {
      frame = clamp(frameUnder(pointer) + offset, Math.max(min, visible.first), max);
      this.#dragged = { [edge]: frame };
      this.seek(frame - (edge === "end"));
    };
    drag(bar, event, move, async () => {
      if (frame !== subject[edge]) await enqueue(() => this.#delegate.trim(subject, edge, frame));
      this.#dragged = null;
      this.#draw();
    });
  }

  #draw() {
    if (!this.subject) return;
    const subject = { ...this.subject, ...this.#dragged };
    const { preview, first, end } = subject;
    const visible = this.#fitWindow(subject);
    renderList(
      byId("trimmer-stills"),
      subject.id && !subject.isCoarse ? [[preview.id, visible]] : [],
      () => h("div", {}, stillsAcross(preview, visible, STILL_COUNT)),
    );
    positionOn(byId("range"), first, end, visible);
    const holes = (subject.holes ?? []).filter(
      (one) => one.end > visible.first && one.first < visible.end,
    );
    renderList(
      this.#holes,
      holes.map((hole) => [hole, visible]),
      ([hole]) => {
        const element = h("div");
        positionOn(element, hole.first, hole.end, visible);
        return element;
      },
    );
    positionOn(byId("playhead"), this.frame + 0.5, null, visible);
    const readouts = this.#readouts;
    for (const [name, frame] of Object.entries({ first, end, now: this.frame })) {
      readouts[name].value = formatClock(frame / preview.rate, 2);
      readouts[name].title = `Frame ${frame}`;
    }
    const speed = this.player.speed;
    readouts.length.textContent =
      speed && speed !== 1
        ? `${speed}×`
        : formatLength(framesIn(keptRanges(subject)) / preview.rate);
    this.#delegate.moved?.(this.frame);
  }

  /** Returns the range of frames that the trim bar shows. It changes only when it must. */
  #fitWindow({ preview, first, end }) {
    const margin = Math.round(
      this.#delegate.marginSeconds((end - first) / preview.rate) * preview.rate,
    );
    const needed = this.#delegate.followsPlayhead
      ? [Math.min(first, this.frame), Math.max(end, this.frame + 1)]
      : [first, end];
    const old = this.#window;
    const fits =
      old &&
      needed[0] >= old.first + (old.first > 0) &&
      needed[1] <= old.end - (old.end < preview.frameCount);
    if (!fits && !(old && (this.#dragged || byId("trimmer").onpointermove))) {
      this.#window = {
        first: Math.max(0, needed[0] - margin),
        end: Math.min(preview.frameCount, needed[1] + margin),
      };
    }
    return this.#window;
  }
}
