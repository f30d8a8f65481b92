// The timeline's scale and scroll position. Only what they show is drawn.

import { clamp, h } from "../common/dom.js";
import { state } from "../common/server.js";
import { MIN_TARGET } from "./timeline_rows.js";

// In pixels a second: the limits of the scale that is chosen until the user zooms, and of all.
const [AUTO_MIN, AUTO_MAX, MAX] = [6, 120, 400];
// In pixels: the room after the end, and how far beyond the window clips are drawn.
const [END_ROOM, OVERDRAW] = [160, 400];
// The automatic scale moves in steps of this factor, so that most edits leave it alone.
const STEP = 1.15;
const NEXT_SHOT_SECONDS = 3;

export class TimelineView {
  /** Pixels a frame. */
  scale = 1;
  content = h("div.content");
  scroller = h("div.scroller", { tabIndex: -1 }, this.content);
  // Pixels a second, or null while the scale is automatic.
  #chosen = null;
  #window = { at: 0, until: 0 };
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.scroller.onscroll = onChange;
    this.scroller.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    new ResizeObserver(onChange).observe(this.scroller);
  }

  shows = ({ at, until }) => until > this.#window.at && at < this.#window.until;
  widthOf = ({ at, until }) => (until - at) * this.scale;

  /** The frames that are drawn. */
  get window() {
    return this.#window;
  }

  /** Fits the scale and the content's width to the result. */
  update() {
    const { frameCount, rate } = state.result;
    this.scale = clamp(this.#chosen ?? this.#automatic(), this.#least(), MAX) / rate;
    this.content.style.setProperty("--frame", `${this.scale}px`);
    this.content.style.width = `${frameCount * this.scale + END_ROOM}px`;
    const { scrollLeft, clientWidth } = this.scroller;
    const [at, until] = [scrollLeft - OVERDRAW, scrollLeft + clientWidth + OVERDRAW];
    this.#window = { at: at / this.scale, until: until / this.scale };
  }

  frameAt(clientX) {
    return Math.max(0, (clientX - this.content.getBoundingClientRect().left) / this.scale);
  }

  /** Zooms by a factor, and keeps a frame where it is on the screen. */
  zoom(factor, frame) {
    const x = clamp(frame * this.scale - this.scroller.scrollLeft, 0, this.scroller.clientWidth);
    this.#chosen = clamp(this.scale * state.result.rate * factor, this.#least(), MAX);
    this.update();
    this.scroller.scrollLeft = frame * this.scale - x;
    this.#onChange();
  }

  showAll() {
    this.zoom(this.#fitting() / state.result.rate / this.scale, 0);
  }

  /** Scrolls a frame into view, if it is not. */
  reveal(frame) {
    const [x, { scrollLeft, clientWidth }] = [frame * this.scale, this.scroller];
    if (x < scrollLeft || x > scrollLeft + clientWidth - MIN_TARGET) {
      this.scroller.scrollLeft = x - clientWidth / 3;
    }
  }

  /** Scrolls a little if the pointer is at either end of the window. */
  scrollTowards(clientX) {
    const { left, right } = this.scroller.getBoundingClientRect();
    this.scroller.scrollLeft += (clientX - clamp(clientX, left + 20, right - 20)) / 2;
  }

  #fitting(spareSeconds = 0) {
    const seconds = state.result.frameCount / state.result.rate + spareSeconds;
    return Math.max(1, this.scroller.clientWidth - END_ROOM) / Math.max(1, seconds);
  }

  #least() {
    return Math.min(this.#fitting(), AUTO_MIN);
  }

  /** Returns the scale that shows everything, unless new shots would be too small to click. */
  #automatic() {
    const frames = state.accepted.reduce((least, s) => Math.min(least, s.until - s.at), Infinity);
    const needed = (MIN_TARGET + 1) / Math.max(1, frames / state.result.rate);
    const stepped = STEP ** Math.floor(Math.log(this.#fitting(NEXT_SHOT_SECONDS)) / Math.log(STEP));
    return clamp(stepped, Math.max(AUTO_MIN, needed), AUTO_MAX);
  }

  #onWheel(event) {
    event.preventDefault();
    // Firefox counts a wheel's turn in lines.
    const pixels = (event.deltaX + event.deltaY) * (event.deltaMode ? 30 : 1);
    if (event.ctrlKey || event.metaKey)
      this.zoom(2 ** (-pixels / 300), this.frameAt(event.clientX));
    else this.scroller.scrollLeft += pixels;
  }
}
