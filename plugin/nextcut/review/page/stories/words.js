// The words of the transcript, which the server and the page both name by their indices.
//
// A run is some consecutive words, {first, end}. `end` is exclusive.

export const holds = (run, index) => run.first <= index && index < run.end;

/** Returns the index of the first item for which `isReached` is true, or else the length. */
export function firstIndex(items, isReached) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isReached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Returns those of some separate runs, which are in order, that have any word of another. */
export function runsIn(runs, { first, end }) {
  return runs.slice(
    firstIndex(runs, (run) => run.end > first),
    firstIndex(runs, (run) => run.first >= end),
  );
}

export class Words {
  constructor({ sentences, revision }) {
    Object.assign(this, { sentences, revision });
    this.texts = sentences.flatMap((sentence) => sentence.words);
    this.frames = sentences.flatMap((sentence) => sentence.frames);
    let end = 0;
    // The run of each sentence.
    this.runs = sentences.map(({ words }) => {
      end += words.length;
      return { first: end - words.length, end };
    });
  }

  /** Returns the index of the sentence that has a word. */
  rowOf(index) {
    return firstIndex(this.runs, (run) => run.end > index);
  }

  /** Returns the word that is said at a frame, or else the one before. */
  at(frame) {
    return Math.max(0, firstIndex(this.frames, (start) => start > frame) - 1);
  }

  /** Returns the text of a run, without the words that `isLeftOut` accepts. */
  text({ first, end }, isLeftOut = () => false) {
    const kept = this.texts.slice(first, end).filter((_, offset) => !isLeftOut(first + offset));
    return kept.join("").trim();
  }
}
