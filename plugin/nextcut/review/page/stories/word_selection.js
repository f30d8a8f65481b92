// Selects words of the transcript, with the pointer or with the arrow keys.

import { byId, clamp, drag } from "../common/dom.js";

const SCROLL_MILLISECONDS = 40;

export class WordSelection {
  isDragging = false;
  #box = byId("transcript");
  #transcript;
  #events;
  #words;
  // The word at which the selection began, and the one that moves.
  #anchor = null;
  #focus = null;

  /** `events` has changed(), picked(index), correct() and wordAtPlayhead(). */
  constructor(transcript, events) {
    [this.#transcript, this.#events] = [transcript, events];
    Object.assign(this.#box, {
      tabIndex: 0,
      role: "group",
      ariaLabel: "Transcript. The arrow keys move through it, and select with Shift.",
      onpointerdown: (event) => this.#onPointerDown(event),
      onmousedown: (event) => this.#onMouseDown(event),
      ondblclick: (event) => isControl(event) || (this.run && events.correct()),
      onkeydown: (event) => this.#onKeyDown(event),
      onfocus: () => this.run || this.#moveTo(events.wordAtPlayhead(), false),
    });
  }

  /** The selected words, as the server's actions take them, or null. */
  get run() {
    if (this.#anchor === null) return null;
    const [first, last] = [this.#anchor, this.#focus].sort((a, b) => a - b);
    return { first, end: last + 1, revision: this.#words.revision };
  }

  setWords(words) {
    const isSameCount = words.texts.length === this.#words?.texts.length;
    this.#words = words;
    if (!isSameCount) this.clear();
  }

  select({ first, end }) {
    this.#set(first, end - 1);
  }

  clear() {
    this.#set(null, null);
  }

  #set(anchor, focus) {
    if (anchor === this.#anchor && focus === this.#focus) return;
    [this.#anchor, this.#focus] = [anchor, focus];
    this.#transcript.mark({ selection: this.run });
    this.#events.changed();
  }

  #moveTo(index, extend) {
    const word = clamp(index, 0, this.#words.texts.length - 1);
    this.#set(extend && this.run ? this.#anchor : word, word);
    this.#transcript.elementOf(word).scrollIntoView({ block: "nearest" });
    this.#events.picked(word);
  }

  /** A click must not take the focus, or the arrow keys would stop stepping through frames. */
  #onMouseDown(event) {
    if (isControl(event)) return;
    event.preventDefault();
    document.activeElement.blur();
  }

  #onPointerDown(event) {
    const word = this.#transcript.wordAt(event.clientX, event.clientY);
    if (event.button || word === null || isControl(event)) return;
    this.isDragging = true;
    this.#set(event.shiftKey && this.run ? this.#anchor : word, word);
    let pointer = event;
    const extend = () => {
      const { left, top, bottom } = this.#box.getBoundingClientRect();
      const x = clamp(pointer.clientX, left + 4, left + this.#box.clientWidth - 8);
      const y = clamp(pointer.clientY, top + 4, bottom - 4);
      this.#box.scrollTop += pointer.clientY - y;
      this.#set(this.#anchor, this.#transcript.wordAt(x, y) ?? this.#focus);
    };
    // It goes on scrolling while the pointer rests above or below the text.
    const timer = setInterval(() => pointer === event || extend(), SCROLL_MILLISECONDS);
    const move = (moved) => {
      pointer = moved;
      extend();
    };
    drag(this.#box, event, move, () => {
      clearInterval(timer);
      if (this.run) this.#events.picked(this.run.first);
      this.isDragging = false;
    });
  }

  #onKeyDown(event) {
    if (event.target !== this.#box || event.altKey || event.ctrlKey || event.metaKey) return;
    const from = this.#focus ?? this.#events.wordAtPlayhead();
    const { runs } = this.#words;
    const row = this.#words.rowOf(from);
    const next = runs[Math.min(row + 1, runs.length - 1)];
    const endsAhead = from < runs[row].end - 1 ? runs[row] : next;
    const target = {
      ArrowLeft: from - 1,
      ArrowRight: from + 1,
      ArrowUp: runs[this.#words.rowOf(Math.max(0, from - 1))].first,
      ArrowDown: event.shiftKey ? endsAhead.end - 1 : next.first,
      Home: runs[row].first,
      End: runs[row].end - 1,
    }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    this.#moveTo(target, event.shiftKey);
  }
}

const isControl = (event) => event.target.closest("button, form");
