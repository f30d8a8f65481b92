// The list of stories: a card for each, and above them the order and the tick for all.

import {
  button,
  byId,
  formatClock,
  formatLength,
  h,
  makeOption,
  markSelected,
  renderList,
  textField,
} from "../common/dom.js";
import { send, state } from "../common/server.js";
import { thumbnail } from "../common/thumbnail.js";
import { segments, setText, tickBox } from "./controls.js";
import { renderTitles, shownTitle, withoutTitle } from "./story_titles.js";
import { verdictLines } from "./story_verdicts.js";

const ORDERS = { rank: "Best first", time: "By time" };

/** Returns the stories as they are listed. Their ranks count only those that are kept. */
export function listedStories() {
  let rank = 0;
  const stories = state.stories.map((story) => ({
    ...story,
    rank: story.isDropped ? null : ++rank,
  }));
  return state.isByTime ? stories.sort((a, b) => a.first - b.first || a.end - b.end) : stories;
}

export class StoryList {
  #events;
  #order = segments("Order", ORDERS, (order) => send("sort", { by_time: order === "time" }));
  #all = tickBox("Write all", (isTicked) => send("tick", { is_ticked: isTicked }));
  // These move to the selected card.
  #text = h("p.text", { dir: "auto" });
  #writeOne = button("", "", () => this.#events.writeOne());
  #details = h("div.details", {}, this.#text, this.#writeOne);
  head = h("div.row", { id: "list-head" }, this.#all, h("span.spacer"), this.#order);

  /** `events` has select(story), rename() and writeOne(). */
  constructor(events) {
    this.#events = events;
    this.#renameOnDoubleClick(byId("list"));
  }

  /**
   * The first click selects a card, which moves the cards and may build that one again. So the second
   * click counts wherever it lands, and does nothing else there.
   */
  #renameOnDoubleClick(list) {
    let story;
    list.addEventListener("mousedown", (event) => {
      if (event.detail === 1) {
        const id = event.target.closest("h3")?.parentElement.dataset.id;
        story = state.stories.find((one) => String(one.id) === id);
      } else if (event.detail === 2 && story) {
        event.preventDefault();
        this.#events.select(story);
        this.#events.rename();
      }
    });
    const swallow = (event) => story && event.detail > 1 && event.stopPropagation();
    list.addEventListener("click", swallow, { capture: true });
  }

  /** `textOf` returns the words that a story has. */
  show(stories, selected, textOf) {
    const list = byId("list");
    list.ariaLabel = state.isByTime ? "Stories, by time" : "Stories, best first";
    this.#order.show(state.isByTime ? "time" : "rank");
    const ticks = new Set(stories.filter(({ rank }) => rank).map(({ isTicked }) => isTicked));
    this.#all.ariaChecked = ticks.size > 1 ? "mixed" : ticks.has(true);
    this.head.hidden = !stories.length;
    // A title that is being typed must not be replaced meanwhile.
    if (!list.querySelector("input")) renderList(list, stories.map(withoutTitle), this.#card);
    renderTitles(list, stories);
    const card = list.querySelector(`[data-id="${selected?.id}"]`);
    if (card) this.#showDetails(card, selected, textOf);
    markSelected(list, selected?.id);
  }

  /** Lets the user type the title of the selected story. `done` is called afterwards. */
  rename(story, done) {
    const heading = byId("list").querySelector('[aria-selected="true"] h3');
    if (!heading) return;
    const properties = { defaultValue: shownTitle(story), ariaLabel: "Title" };
    const input = textField(properties, (title) => send("rename", { id: story.id, title }));
    input.onblur = () => {
      input.replaceWith(heading);
      done();
    };
    heading.replaceWith(input);
    input.select();
  }

  #showDetails(card, story, textOf) {
    const preset = byId("preset").value;
    setText(this.#text, state.length || story.isClip ? textOf(story) : "");
    setText(this.#writeOne, preset === "editor" ? "Send only this" : "Write only this");
    this.#writeOne.hidden = Boolean(state.chapters) || story.isDropped || !story.seconds;
    if (this.#details.parentElement !== card) card.append(this.#details);
  }

  #card = (story) => {
    const { rate } = state.preview;
    const removed = (story.end - story.first) / rate - story.seconds;
    const facts = [
      story.isClip && "Clip",
      story.showsTimes && `${formatClock(story.first / rate)} to ${formatClock(story.end / rate)}`,
      story.isDropped && "dropped",
      removed >= 0.05 && (story.seconds ? `${formatLength(removed)} cut` : "all of it is cut"),
    ].filter(Boolean);
    const hasThumbnail = state.preview.hasVideo && !story.opening;
    const quote = (text, kind) => text && h(`p.quote.${kind}`, { dir: "auto", title: text }, text);
    const tick = (isTicked) => send("tick", { id: story.id, is_ticked: isTicked });
    const name = `Write story ${story.rank}`;
    const element = h(
      `div.story${story.isDropped ? ".dropped" : ""}${hasThumbnail ? ".with-thumbnail" : ""}`,
      {},
      !story.isDropped &&
        tickBox("", tick, { ariaLabel: name, ariaChecked: story.isTicked, tabIndex: -1 }),
      hasThumbnail && thumbnail({ preview: state.preview, first: story.first, end: story.end }),
      h("span.rank", {}, String(story.rank ?? "–")),
      h("h3", { dir: "auto" }),
      h("span.length", {}, formatLength(story.seconds)),
      facts.length && h("p.dim", {}, facts.join(" · ")),
      quote(story.opening, "opening"),
      quote(story.closing !== story.opening && story.closing, "closing"),
      story.verdict && !story.isDropped && verdictLines(story.verdict),
    );
    const select = () => element.ariaSelected === "true" || this.#events.select(story);
    return makeOption(element, story.id, select);
  };
}
