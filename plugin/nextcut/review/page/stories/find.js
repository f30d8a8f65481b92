// Finds a phrase in the transcript, whatever its case, accents and punctuation.

import { h } from "../common/dom.js";
import { setText, signButton } from "./controls.js";
import { firstIndex } from "./words.js";

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]/u;
const MAX_MATCHES = 9999;

const fold = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]|[^\p{L}\p{N}\p{M}\s]/gu, "")
    .normalize("NFC")
    .trim();

/** Returns some words as one folded text, and where each of them ends in it. */
function joined(words) {
  // Most words come many times, and folding is slow.
  const folded = new Map();
  const [parts, ends] = [[], []];
  let last = "";
  for (const word of words) {
    if (!folded.has(word)) folded.set(word, fold(word));
    const own = folded.get(word);
    const hasSpace = own && last && !UNSPACED.test(last + own[0]);
    parts.push(hasSpace ? ` ${own}` : own);
    ends.push((ends.at(-1) ?? 0) + parts.at(-1).length);
    last = own.at(-1) ?? last;
  }
  return { text: parts.join(""), ends };
}

export class Finder {
  #words;
  #index = null;
  #matches = [];
  #current = -1;
  #events;
  #field = h("input", {
    type: "search",
    placeholder: "Find in the text",
    ariaLabel: "Find in the text",
    title: "Find in the text (F)",
    spellcheck: false,
  });
  #count = h("output");
  #steps = [
    signButton("‹", "Previous match (Shift+G)", () => this.step(-1)),
    signButton("›", "Next match (G)", () => this.step(1)),
  ];
  element = h("div", { id: "find", role: "search" }, this.#field, this.#count, this.#steps);

  /** `events` has found(runs), jump(run) and wordAtPlayhead(). */
  constructor(events) {
    this.#events = events;
    this.#field.onfocus = () => this.#indexed();
    this.#field.oninput = (event) => event.isComposing || this.#search(true);
    this.#field.addEventListener("compositionend", () => this.#search(true));
    this.#field.onkeydown = (event) => {
      event.stopPropagation();
      if (event.isComposing) return;
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
      if (event.key !== "Escape") return;
      // The matches stay, so that the keys can act on one and go on to the next.
      event.preventDefault();
      this.#field.blur();
    };
  }

  setWords(words) {
    [this.#words, this.#index] = [words, null];
    this.#search(false);
  }

  focus() {
    this.#field.select();
  }

  /** Jumps to the next match, or with -1 to the one before. */
  step(direction) {
    const count = this.#matches.length;
    if (!count) return;
    const from = this.#current < 0 ? this.#firstAhead() - (direction > 0) : this.#current;
    this.#jump((from + direction + count) % count);
  }

  #indexed() {
    this.#index ??= joined(this.#words.texts);
    return this.#index;
  }

  #search(jumps) {
    const phrase = joined(this.#field.value.split(/\s+/)).text;
    const { text, ends } = phrase ? this.#indexed() : {};
    const wordAt = (offset) => firstIndex(ends, (end) => end > offset);
    const from = this.#matches[this.#current]?.first;
    [this.#matches, this.#current] = [[], -1];
    for (let at = text?.indexOf(phrase) ?? -1; at >= 0 && this.#matches.length < MAX_MATCHES; ) {
      const match = { first: wordAt(at), end: wordAt(at + phrase.length - 1) + 1 };
      this.#matches.push(match);
      at = text.indexOf(phrase, ends[match.end - 1]);
    }
    this.#events.found(this.#matches);
    if (jumps && this.#matches.length) this.#jump(this.#firstAhead(from) % this.#matches.length);
    else this.#render();
  }

  #firstAhead(word = this.#events.wordAtPlayhead()) {
    return firstIndex(this.#matches, ({ end }) => end > word);
  }

  #jump(number) {
    this.#current = number;
    this.#render();
    this.#events.jump(this.#matches[number]);
  }

  #render() {
    const count = this.#matches.length;
    const place = this.#current < 0 ? `${count} found` : `${this.#current + 1} of ${count}`;
    setText(this.#count, this.#field.value.trim() ? (count ? place : "None") : "");
    for (const item of this.#steps) item.hidden = !count;
  }
}
