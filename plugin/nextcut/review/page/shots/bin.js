// The side panel of the bin: its files by name, or its shots by what they show.

import { button, formatLength, h, pluralise, renderList, signButton } from "../common/dom.js";
import { chooseFile } from "../common/picker.js";
import { send, state } from "../common/server.js";
import { card } from "./shot_cards.js";

const TYPING_MILLISECONDS = 150;

const field = h("input", {
  type: "text",
  maxLength: 300,
  spellcheck: false,
  placeholder: "A name, or what it shows…",
  ariaLabel: "Search the bin",
});
const contentButton = h(
  "button",
  { title: "Find the shots that show this (Enter)", onclick: () => browse({ by_content: true }) },
  "Search pictures",
);
const status = h("div.row.bin-status");
let typingTimer;

function browse(options = {}) {
  clearTimeout(typingTimer);
  send("browse", { text: field.value, ...options });
}

field.oninput = () => {
  contentButton.disabled = !field.value.trim();
  clearTimeout(typingTimer);
  typingTimer = setTimeout(browse, TYPING_MILLISECONDS);
};
field.onkeydown = (event) => {
  if (event.isComposing) return event.stopPropagation();
  if ((event.ctrlKey || event.metaKey) && event.key === "s") return field.blur();
  if (event.key === "Enter") browse({ by_content: true });
  if (["Enter", "Escape", "ArrowDown"].includes(event.key)) field.blur();
  // The arrow goes on into the list.
  if (event.key !== "ArrowDown") event.stopPropagation();
};

export async function addFootage() {
  const kinds = ["folder", "video", "photo"];
  const paths = await chooseFile({ kinds, title: "Add footage", multiple: true });
  if (paths) send("add_footage", { paths });
}

function statusRow() {
  const { count, page, pageCount, isByContent } = state.bin;
  const turn = (text, name, to) =>
    signButton(text, name, () => browse({ page: to }), to < 0 || to >= pageCount);
  return h(
    "div.row",
    {},
    h("span.dim", {}, count !== null && pluralise(count, isByContent ? "shot" : "clip")),
    pageCount > 1 && [
      turn("‹", "Previous page", page - 1),
      h("span.dim", {}, `Page ${page + 1} of ${pageCount}`),
      turn("›", "Next page", page + 1),
    ],
    h("span.spacer"),
    button("Add footage…", "", addFootage, ".quiet"),
  );
}

function emptyState([text, isByContent]) {
  const [title, hint] = !text
    ? ["The bin is empty", "Add a folder of videos or photos."]
    : isByContent
      ? [`Nothing clearly shows “${text}”`, "Try other words, or a simpler subject."]
      : [`No clip is named “${text}”`, "Press Enter to search the pictures for it."];
  return h("div.empty", {}, h("h3", {}, title), h("p", {}, hint));
}

/** Returns the length of a video's file, if only a part of it is marked. */
function ofWhole({ preview, first, end, isPhoto }) {
  const isPart = preview && !isPhoto && end - first < preview.frameCount;
  return isPart && `of ${formatLength(preview.frameCount / preview.rate)}`;
}

export const bin = {
  tools: h("div.fields", {}, h("div.row", {}, field, contentButton), status),
  listName: "Clips of the bin",
  search: () => field.select(),
  render() {
    const { items, text, count, page, isByContent } = state.bin;
    if (!field.value && document.activeElement !== field) field.value = text;
    contentButton.disabled = !field.value.trim();
    renderList(status, [[count, page, isByContent]], statusRow);
    if (count === 0 && state.search.kind === "idle") return [[[text, isByContent]], emptyState];
    return [items, (item) => card(item, ofWhole(item), item.isUsed && "· in the edit")];
  },
};
