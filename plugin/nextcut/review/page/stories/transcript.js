// The transcript beside the video, which highlights the selected story's sentences.

import { byId, h } from "../common/dom.js";
import { hasSentence } from "./story_edges.js";

export class Transcript {
  #sentences;
  #lines;
  #current = -1;

  constructor(sentences, onClick) {
    this.#sentences = sentences;
    this.#lines = sentences.map((sentence, index) => {
      const line = h("p", { dir: "auto", onclick: () => onClick(sentence) }, sentence.text);
      const isNewTurn = sentence.speaker && sentence.speaker !== sentences[index - 1]?.speaker;
      if (isNewTurn) line.dataset.speaker = sentence.speaker;
      return line;
    });
    for (const line of this.#lines) byId("transcript").append(line);
    byId("transcript").hidden = !sentences.length;
  }

  show(story) {
    for (const [index, line] of this.#lines.entries()) {
      line.classList.toggle("inside", Boolean(story) && hasSentence(story, index));
    }
  }

  /** Scrolls to the sentence at a frame, or the next one, and returns its text. */
  moveTo(frame) {
    const index = this.#sentences.findIndex((sentence) => sentence.end > frame);
    const current = index < 0 ? this.#lines.length - 1 : index;
    if (current !== this.#current) {
      this.#lines[this.#current]?.classList.remove("current");
      this.#lines[current]?.classList.add("current");
      this.#lines[current]?.scrollIntoView({ block: "center" });
      this.#current = current;
    }
    return this.#sentences[current]?.text ?? "";
  }
}
