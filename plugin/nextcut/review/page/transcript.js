// What is said, beside the picture. The chosen story's sentences stand out.

import { byId, h } from "./dom.js";
import { isWithin } from "./story_edges.js";

export class Transcript {
  #sentences;
  #lines;
  #current = -1;

  constructor(sentences, choose) {
    this.#sentences = sentences;
    this.#lines = sentences.map((sentence, index) => {
      const line = h("p", { dir: "auto", onclick: () => choose(sentence) }, sentence.text);
      const isNewTurn = sentence.speaker && sentence.speaker !== sentences[index - 1]?.speaker;
      if (isNewTurn) line.dataset.speaker = sentence.speaker;
      return line;
    });
    this.#lines.forEach((line) => byId("transcript").append(line));
    byId("transcript").hidden = !sentences.length;
  }

  show(story) {
    this.#sentences.forEach((sentence, index) => {
      this.#lines[index].classList.toggle("inside", Boolean(story) && isWithin(sentence, story));
    });
  }

  /** Returns the sentence that is being said. */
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
