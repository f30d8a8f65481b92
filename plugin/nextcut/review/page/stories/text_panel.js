// The panel beside the video: the transcript, with its search and what can be done to its words.

import { button, byId, h, toast } from "../common/dom.js";
import { act, enqueue, get, send, state } from "../common/server.js";
import { renderJob, setText, signButton, tickBox } from "./controls.js";
import { openCorrection } from "./correction.js";
import { mayEdit } from "./early.js";
import { Finder } from "./find.js";
import { Transcript } from "./transcript.js";
import { WordSelection } from "./word_selection.js";
import { Words } from "./words.js";

const MAX_CORRECTED_WORDS = 30;
const HINT = "Select words to make a clip, cut them or correct them.";

export const fetchOutline = async () => (await get("outline")).json();

export class TextPanel {
  words;
  #events;
  #transcript;
  #selection;
  #finder;
  #story = null;
  #cuts = [];
  #isFetching = false;
  #notice = state.transcript.notice;
  #tighten = tickBox("Tighten", (tighten) => send("set_tightening", { tighten }), {
    title: "Cut long pauses, fillers and retakes (Shift+P)",
  });
  #notes = h("p", { id: "cut-notes" });
  #hint = h("p.dim", {}, HINT);
  #job = h("div", { id: "texting", role: "status" });
  #clipButton = button("Make a clip", "N", () => this.makeClip());
  #cutButton = button("Cut", "Del", () => this.cut());
  #correctButton = button("Correct", "C", () => this.#correct());
  #tools = h(
    "div.row",
    { role: "group", ariaLabel: "Selected words" },
    this.#clipButton,
    this.#cutButton,
    this.#correctButton,
    signButton("×", "Select nothing (Esc)", () => this.clearSelection()),
  );

  /** `events` has playhead(), picked(word, row), madeClip() and changed(outline). */
  constructor(outline, events) {
    this.#events = events;
    const wordAtPlayhead = () => this.words.at(events.playhead());
    this.#transcript = new Transcript(state.preview.rate, (cut) => this.#toggleCut(cut));
    this.#selection = new WordSelection(this.#transcript, {
      changed: () => this.#renderTools(),
      picked: (index) => this.#pick(index),
      correct: () => this.#correct(),
      wordAtPlayhead,
    });
    this.#finder = new Finder({
      found: (found) => this.#transcript.mark({ found }),
      jump: (run) => this.#jump(run),
      wordAtPlayhead,
    });
    this.#setOutline(outline);
    const head = h("div.row", {}, this.#finder.element, this.#tighten);
    const foot = h("div", { id: "word-tools" }, this.#hint, this.#job, this.#tools);
    const panel = h("section", { id: "text", ariaLabel: "Text", hidden: !this.hasWords }, head);
    byId("stage").prepend(panel);
    panel.append(Object.assign(byId("transcript"), { hidden: false }), this.#notes, foot);
    addEventListener("keydown", (event) => this.#onEscape(event), true);
  }

  get hasWords() {
    return this.words.texts.length > 0;
  }

  /** How many words are selected. */
  get selectedCount() {
    const { run } = this.#selection;
    return run ? run.end - run.first : 0;
  }

  get keys() {
    const tighten = (event) => (event.shiftKey ? this.#tighten.click() : this.#toggleNearestCut());
    const find = () => this.#finder.focus();
    const keys = [
      ["Find in the text", { F: find, "Ctrl+F": find }],
      [
        "Next match. With Shift: the one before",
        { G: (event) => this.#finder.step(event.shiftKey ? -1 : 1) },
        "repeats",
      ],
      [
        "Go into the text. The arrows then move, and select with Shift",
        { A: () => byId("transcript").focus({ preventScroll: true }) },
      ],
      ["Correct the selected words", { C: () => this.#correct() }],
      state.look.canTighten && [
        "Put back the cut nearest the playhead, or cut it again. With Shift: tighten",
        { P: tighten },
      ],
    ];
    return this.hasWords ? keys.filter(Boolean) : [];
  }

  /** Shows the selected story, with the cuts that tightening proposes in it. */
  show(story, cuts) {
    this.#tighten.ariaChecked = state.look.tighten;
    this.#tighten.hidden = !state.look.canTighten;
    setText(this.#notes, story?.cutNotes?.join(" ") ?? "");
    const { revision, struck, notice } = state.transcript;
    if (notice && notice !== this.#notice) toast(notice);
    this.#notice = notice;
    const isNew = story?.id !== this.#story?.id;
    [this.#story, this.#cuts] = [story, cuts];
    // The state counts the words of another transcript. If that is older, a newer state is coming.
    if (revision > this.words.revision) this.#fetchWords();
    if (revision !== this.words.revision) return;
    this.#transcript.show(story, struck, cuts);
    this.#renderTools();
    if (isNew && story && !this.selectedCount && story.words.first < story.words.end) {
      this.#transcript.reveal(this.#transcript.elementOf(story.words.first), true);
    }
  }

  /** Follows the playhead, and returns the sentence there. */
  moveTo(frame) {
    const isInUse = this.#selection.isDragging || byId("correction");
    return this.#transcript.moveTo(frame, !isInUse);
  }

  /** Returns the words of a story that are not cut. */
  textOf(story) {
    return this.words.text(story.words, (index) => this.#transcript.isCut(index));
  }

  clearSelection() {
    this.#selection.clear();
  }

  makeClip() {
    const words = this.#selection.run;
    this.clearSelection();
    enqueue(() => act("make_clip", { words }).then(this.#events.madeClip));
  }

  /** Cuts the selected words, or puts them back if they are all cut. */
  cut() {
    const words = this.#selection.run;
    if (this.#isCut(words)) send("unstrike", { words, id: this.#story?.id ?? null });
    else send("strike", { words });
  }

  #isCut({ first, end }) {
    for (let index = first; index < end; index++) if (!this.#transcript.isCut(index)) return false;
    return true;
  }

  #setOutline(outline) {
    this.words = new Words(outline);
    for (const part of [this.#transcript, this.#selection, this.#finder]) part.setWords(this.words);
  }

  async #fetchWords() {
    if (this.#isFetching) return;
    this.#isFetching = true;
    let outline;
    try {
      outline = await fetchOutline();
      this.#setOutline(outline);
    } catch (error) {
      return state.endMessage || toast(error.message);
    } finally {
      this.#isFetching = false;
    }
    this.#events.changed(outline);
  }

  #pick(index) {
    this.#events.picked(index, this.words.rowOf(index));
  }

  #jump(run) {
    this.#selection.select(run);
    this.#pick(run.first);
    this.#transcript.reveal(this.#transcript.elementOf(run.first));
  }

  #correct() {
    if (!mayEdit()) return;
    const { run } = this.#selection;
    if (!run) return toast("Select the words to correct.");
    if (this.selectedCount > MAX_CORRECTED_WORDS) return toast("Select fewer words to correct.");
    openCorrection(run, this.words.text(run), this.#transcript.elementOf(run.end - 1));
  }

  #toggleCut({ first }) {
    send("toggle_cut", { id: this.#story.id, frame: first });
  }

  #toggleNearestCut() {
    const frame = this.#events.playhead();
    const distance = ({ first, end }) => Math.max(first - frame, frame - end, 0);
    const [nearest] = this.#cuts.toSorted((a, b) => distance(a) - distance(b));
    if (nearest) this.#toggleCut(nearest);
    else toast("Tightening cuts nothing from this story.");
  }

  #onEscape(event) {
    const isInText = event.target.closest?.("#transcript");
    const isTaken = event.target.closest?.("input, form, dialog");
    if (event.key !== "Escape" || isTaken || !(isInText || this.selectedCount)) return;
    event.stopPropagation();
    this.clearSelection();
    if (isInText) event.target.blur();
  }

  #renderTools() {
    const { run } = this.#selection;
    renderJob(this.#job, state.texting);
    const hasFailed = state.texting.kind === "failed";
    this.#tools.hidden = !run || hasFailed;
    this.#job.hidden ||= !this.#tools.hidden;
    this.#hint.hidden = !this.#tools.hidden || !this.#job.hidden;
    if (!run) return;
    this.#clipButton.disabled = this.selectedCount < 2;
    this.#cutButton.firstChild.data = this.#isCut(run) ? "Put back" : "Cut";
    this.#correctButton.disabled = this.selectedCount > MAX_CORRECTED_WORDS;
  }
}
