// The side panel of suggestions for one place.

import { button, h, setField, textField } from "../common/dom.js";
import { send, state } from "../common/server.js";
import { addFootage } from "./bin.js";
import { BEST, select } from "./selection.js";
import { card } from "./shot_cards.js";

const field = textField(
  { placeholder: "Steer by words: a dog, the sea…", ariaLabel: "Keywords to search for" },
  (about) => send("set_keywords", { about }).then(() => select(BEST)),
);
const draftButton = button("Draft five", "D", draft);

function draft() {
  if (state.place.replaces) return;
  select(BEST);
  send("draft_sequence");
}

function emptyState() {
  const remedies = [
    "Add footage to the bin",
    state.rejected.length && "bring a rejected shot back",
    state.skipped.length && "check the skipped files",
  ].filter(Boolean);
  return h(
    "div.empty",
    {},
    h("h3", {}, "No unused shot is left in the bin"),
    h("p", {}, `${remedies.join(", or ")}.`),
    h(
      "div.row",
      {},
      button("Look again", "", () => send("search")),
      button("Add footage…", "", addFootage, ".strong"),
    ),
  );
}

export const suggestions = {
  tools: h("div.row", {}, field, draftButton),
  listName: "Candidates",
  search: () => field.select(),
  draft,
  /** Updates the tools, and returns the list's items and the function that builds one. */
  render() {
    setField(field, state.about);
    draftButton.hidden = Boolean(state.place.replaces);
    if (!state.cards.length && state.search.kind === "idle") {
      return [[[state.rejected.length, state.skipped.length]], emptyState];
    }
    const isOver = state.place.kind === "cutaways";
    const items = state.cards.map((item, index) => ({ ...item, rank: index + 1, isOver }));
    const keepsBeat = (item) => state.draft.music && item.isTimed && "keeps the beat";
    const isMuted = (item) => !isOver && !item.keepsAudio && item.preview?.hasAudio;
    return [items, (item) => card(item, isMuted(item) && "without sound", keepsBeat(item))];
  },
};
