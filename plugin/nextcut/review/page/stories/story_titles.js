// Shows the stories' titles, which arrive after the stories themselves.

import { h } from "../common/dom.js";
import { state } from "../common/server.js";
import { renderJob } from "./controls.js";

/** Says that titles are being written, or why they were not. */
export const titlingStatus = h("div", { id: "titling", hidden: true });

/** Returns a story's title, or nothing while it waits for its first. */
export const shownTitle = (story) => (story.isTitleDue && !story.isTitled ? "" : story.title);

/** Returns what a row is built from. A row that a title rebuilt would lose a click on it. */
export function withoutTitle({ title, isTitled, isTitleDue, ...story }) {
  return { ...story, showsTimes: isTitled || isTitleDue };
}

/** Writes the titles into the rows of a list, except where one is being typed. */
export function renderTitles(list, stories) {
  const rows = new Map([...list.children].map((row) => [Number(row.dataset.id), row]));
  for (const story of stories) {
    const heading = rows.get(story.id)?.querySelector("h3");
    const title = shownTitle(story);
    if (heading && heading.title !== title) heading.title = heading.textContent = title;
    heading?.classList.toggle("due", story.isTitleDue);
  }
  renderStatus(stories);
}

function renderStatus(stories) {
  const { text } = state.titling;
  // Cancel on the home page stops them, and they can be tried again alike.
  const kind = state.titling.kind === "stopped" ? "failed" : state.titling.kind;
  const isIdle = kind === "working" && !stories.some(({ isTitleDue }) => isTitleDue);
  const shown = kind === "failed" ? `Some titles were not written. ${text}` : text;
  const status = { ...state.titling, kind: isIdle ? "idle" : kind, text: shown };
  renderJob(titlingStatus, status, "write_titles");
}
