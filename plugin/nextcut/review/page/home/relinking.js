// The dialog that finds a project's missing files.

import { h, renderList } from "../common/dom.js";
import { buttonRow, closeButton, openModal } from "../common/modal.js";
import { chooseFile } from "../common/picker.js";
import { act, enqueue, state } from "../common/server.js";

const KINDS = ["folder", "video", "audio", "photo", "timeline", "subtitles"];
const ADVICE =
  "If they are on a drive or a card, connect it. If they have moved, show nextcut one of them, " +
  "or their folder, and it finds the rest.";

export function showMissing({ id, name }) {
  const [list, message] = [h("ul.files"), h("p", { role: "status" })];
  const find = h("button.strong", { autofocus: true, onclick: search }, "Show where they are…");
  let hasSearched = false;
  const children = [h("p.dim", {}, ADVICE), list, message, buttonRow(closeButton(), find)];
  const dialog = openModal(`Missing from ${name}`, children, { update });

  async function search() {
    const place = await chooseFile({ title: `Where are the files of ${name}?`, kinds: KINDS });
    hasSearched ||= Boolean(place);
    if (place) enqueue(() => act("relink", { id, place }));
  }

  function update() {
    const { kind, text } = state.statuses.relink;
    // A project whose source was found has a new id.
    const { missing, missingCount } = state.projects.find((other) => other.id === id) ?? {};
    if (!missingCount) return dialog.close();
    const more = missingCount - missing.length;
    const lines = [...missing, ...(more ? [`and ${more} more`] : [])];
    renderList(list, lines, (line) => h("li.row", {}, line));
    const outcome = kind === "idle" ? "Some were found. These are still missing." : text;
    message.textContent = hasSearched ? outcome : "";
    message.className = kind === "failed" ? "error" : "";
  }
}
