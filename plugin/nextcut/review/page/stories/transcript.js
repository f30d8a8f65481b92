// Draws the transcript: the selected story, the words that are cut, and what tightening removes.
//
// Hours of talk have too many words for an element each. So a sentence is plain text until it
// comes into view, and only those in view are kept up to date.

import { byId, formatLength, h, renderList } from "../common/dom.js";
import { firstIndex, holds, runsIn } from "./words.js";

const CUT_NAMES = { pause: "Pause", filler: "Filler", retake: "Retake" };
// The browser lays out and paints only the blocks of sentences that have changed.
const BLOCK_SECONDS = 180;
const NOTHING = { first: 0, end: 0 };

export class Transcript {
  #words;
  #toggleCut;
  #box = byId("transcript");
  #list = h("div", { id: "sentences" });
  #lines = [];
  #rows = new Map();
  #visible = new Set();
  #observer = new IntersectionObserver((entries) => this.#onScroll(entries), {
    root: this.#box,
    rootMargin: "200px",
  });
  #current = -1;
  #inside = NOTHING;
  // Runs of words: the story's, the selection, and lists of the struck, removed and found ones.
  #marks = { story: NOTHING, selection: null, struck: [], removed: [], found: [] };
  #cuts = [];
  #storyId;
  #rate;

  /** `toggleCut` is called with the cut of tightening that the user clicks. */
  constructor(rate, toggleCut) {
    [this.#rate, this.#toggleCut] = [rate, toggleCut];
    this.#box.append(this.#list);
  }

  setWords(words) {
    this.#words = words;
    const { sentences } = words;
    const blocks = new Map();
    for (const [row, { first, text, speaker }] of sentences.entries()) {
      const number = Math.floor(first / this.#rate / BLOCK_SECONDS);
      if (!blocks.has(number)) blocks.set(number, []);
      blocks.get(number).push([text, speaker !== sentences[row - 1]?.speaker && speaker]);
    }
    this.#setInside(NOTHING);
    this.#lines[this.#current]?.classList.remove("current");
    renderList(this.#list, blocks, ([, lines]) => h("div", {}, lines.map(this.#line)));
    [this.#lines, this.#current] = [[...this.#list.querySelectorAll("p")], -1];
    this.#rows = new Map(this.#lines.map((line, row) => [line, row]));
  }

  /** Shows a story, with the struck runs and the cuts that tightening proposes in it. */
  show(story, struck, cuts) {
    this.#setInside(story?.sentences ?? NOTHING);
    const isOtherStory = story?.id !== this.#storyId;
    [this.#cuts, this.#storyId] = [cuts, story?.id];
    const removed = cuts.filter(({ isPutBack }) => !isPutBack).map(({ words }) => words);
    this.mark({ story: story?.words ?? NOTHING, struck, removed });
    // The Tab key would find the last story's chips, even out of view.
    const chips = isOtherStory || !cuts.length ? this.#list.querySelectorAll(".chip") : [];
    for (const line of new Set([...chips].map((chip) => chip.parentElement))) this.#paint(line);
  }

  /** Changes some of the marks. */
  mark(marks) {
    Object.assign(this.#marks, marks);
    for (const line of this.#visible) this.#paint(line);
  }

  /** Whether a word is struck, or tightening removes it from the story. */
  isCut(index) {
    const word = { first: index, end: index + 1 };
    return [this.#marks.struck, this.#marks.removed].some((runs) => runsIn(runs, word).length);
  }

  /** Returns the word at a point of the window, or the nearest in that sentence, or null. */
  wordAt(x, y) {
    const line = document.elementFromPoint(x, y)?.closest("#transcript p");
    if (!line) return null;
    this.#paint(line);
    const distance = (word) => {
      const gaps = [...word.getClientRects()].map(
        (box) =>
          Math.max(box.left - x, x - box.right, 0) + 100 * Math.max(box.top - y, y - box.bottom, 0),
      );
      return Math.min(...gaps);
    };
    const distances = [...line.querySelectorAll(".word")].map(distance);
    return this.#words.runs[this.#rows.get(line)].first + distances.indexOf(Math.min(...distances));
  }

  elementOf(index) {
    const row = this.#words.rowOf(index);
    this.#paint(this.#lines[row]);
    return this.#lines[row].querySelectorAll(".word")[index - this.#words.runs[row].first];
  }

  /** Marks the sentence at a frame, or the next one, and returns its text. */
  moveTo(frame, mayScroll) {
    const { sentences } = this.#words;
    const row = Math.min(
      firstIndex(sentences, ({ end }) => end > frame),
      sentences.length - 1,
    );
    if (row !== this.#current) {
      this.#lines[this.#current]?.classList.remove("current");
      this.#lines[row]?.classList.add("current");
      if (mayScroll && this.#lines[row]) this.reveal(this.#lines[row]);
      this.#current = row;
    }
    return sentences[row]?.text ?? "";
  }

  /** Scrolls an element to near the top, if it is out of view or `always` is true. */
  reveal(element, always = false) {
    const [box, own] = [this.#box.getBoundingClientRect(), element.getBoundingClientRect()];
    if (always || own.top < box.top || own.bottom > box.bottom) {
      this.#box.scrollTop += own.top - box.top - box.height / 8;
    }
  }

  #line = ([text, speaker]) => {
    const line = h("p", { dir: "auto" }, text);
    if (speaker) line.dataset.speaker = speaker;
    this.#observer.observe(line);
    return line;
  };

  #setInside(rows) {
    if (rows.first === this.#inside.first && rows.end === this.#inside.end) return;
    for (const { first, end } of [this.#inside, rows]) {
      for (let row = first; row < end; row++) {
        this.#lines[row]?.classList.toggle("inside", holds(rows, row));
      }
    }
    this.#inside = rows;
  }

  #onScroll(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) this.#visible.add(target);
      else this.#visible.delete(target);
      if (isIntersecting) this.#paint(target);
    }
  }

  #paint(line) {
    const run = this.#words.runs[this.#rows.get(line)];
    if (!run) return;
    const { story, selection, struck, removed, found } = this.#marks;
    const kinds = Object.entries({
      within: [story],
      selected: selection ? [selection] : [],
      struck: runsIn(struck, run),
      removed: runsIn(removed, run),
      found: runsIn(found, run),
    });
    const items = [];
    const cuts = this.#cuts.filter((cut) => holds(run, anchorOf(cut, story)));
    for (let index = run.first; index < run.end; index++) {
      const own = cuts.filter((cut) => anchorOf(cut, story) === index);
      const isBefore = (cut) => cut.words.end <= index;
      const word = [index - run.first, this.#words.texts[index]];
      items.push(...own.filter(isBefore), word, ...own.filter((cut) => !isBefore(cut)));
    }
    if (!line.firstElementChild) line.replaceChildren();
    // A chip stays the same element when it is put back, so that it keeps the focus.
    const keys = items.map((item) => (item.kind ? { ...item, isPutBack: 0, words: 0 } : item));
    renderList(line, keys, (item) => (item.kind ? this.#chip(item) : wordElement(item[1])));
    for (const [position, item] of items.entries()) {
      const element = line.children[position];
      if (item.kind) {
        element.ariaPressed = !item.isPutBack;
        element.title = item.isPutBack ? "Cut this again (P)" : "Put this back (P)";
        continue;
      }
      const own = kinds.filter(([, runs]) => runs.some((one) => holds(one, run.first + item[0])));
      const className = ["word", ...own.map(([name]) => name)].join(" ");
      if (element.className !== className) element.className = className;
    }
  }

  #chip(cut) {
    const length = formatLength((cut.end - cut.first) / this.#rate);
    const name = (cut.kind === "filler" && cut.text) || CUT_NAMES[cut.kind];
    const said = cut.text ? `, “${cut.text}”` : "";
    const ariaLabel = `Cut the ${CUT_NAMES[cut.kind].toLowerCase()} of ${length}${said}`;
    const onclick = () => this.#toggleCut(cut);
    return h("button.chip", { ariaLabel, onclick }, `${name} ${length}`);
  }
}

/** The space before a word stands apart, so that a mark can begin with the first letter. */
function wordElement(text) {
  const letters = text.trimStart();
  return h("span", {}, text.slice(0, -letters.length), h("span", {}, letters));
}

/** Returns the word that a cut's chip stands beside: the last before its end, within the story. */
const anchorOf = (cut, story) => Math.max(cut.words.end - 1, story.first);
