// The dialogs: the keyboard shortcuts, the notes, an export's progress, and the review's end.

import { button, byId, h, pluralise, renderList } from "./dom.js";
import { fileList, showInFolderButton } from "./finished.js";
import { buttonRow } from "./modal.js";
import { showProgress } from "./progress.js";
import { act, enqueue, hasHome, send, state } from "./server.js";
import { thumbnail } from "./thumbnail.js";

const KEY_NAMES = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Delete: "Del",
  Backspace: "⌫",
};

const dialog = byId("dialog");
// The open dialog: a function that returns [data, build]. It is rebuilt when its data changes.
let current = null;

const isExporting = () => state.export.kind === "working";

export const isOpen = () => dialog.open;

export function open(content) {
  current = content;
  refresh();
}

/** Updates the open dialog. An export, or the review's end, replaces any other dialog. */
export function refresh() {
  if (state.endMessage) current = endDialog;
  else if (isExporting()) current = exportDialog;
  if (!current) return;
  const [data, build] = current();
  renderList(dialog, [data], () => h("div", {}, build()));
  dialog.ariaLabel = dialog.querySelector("h2")?.textContent;
  if (!dialog.open) dialog.showModal();
  if (current === exportDialog && isExporting())
    showProgress(dialog, state.titling?.isAwaited ? state.titling : state.export);
}

/** Closes the dialog, or cancels the export that it shows. */
export function close() {
  if (isExporting()) return send("stop");
  current = null;
  dialog.close();
  renderList(dialog, [], null);
  refresh();
}

const closeRow = (...others) =>
  buttonRow(...others, h("button", { autofocus: true, onclick: close }, "Close"));

/** Creates a link to the home page, if the review lies below one. */
const homeLink = (text) => hasHome && h("a.button", { href: "../../" }, text);

export function keysDialog(rows) {
  const row = ([text, handlers]) => [
    h(
      "dt",
      {},
      Object.keys(handlers).map((key) => h("kbd", {}, KEY_NAMES[key] ?? key)),
    ),
    h("dd", {}, text),
  ];
  return () => [
    "keys",
    () => [h("h2", {}, "Keys"), h("dl.keys", {}, rows.flatMap(row)), closeRow()],
  ];
}

/** Returns a summary for the notes dialog, such as "1 skipped · 2 notes", or else "". */
export function notesLabel() {
  const counts = [
    state.skipped.length && `${state.skipped.length} skipped`,
    state.rejected?.length && `${state.rejected.length} rejected`,
    state.notes.length && pluralise(state.notes.length, "note"),
  ];
  return counts.filter(Boolean).join(" · ");
}

/** The dialog that lists skipped files, rejected shots and notes. */
export function notesDialog() {
  const { notes: messages, skipped, rejected = [] } = state;
  const section = (title, items) => (items.length ? [h("h2", {}, title), h("ul", {}, items)] : []);
  const skip = ([name, folder, reason]) =>
    h("li", {}, h("b", {}, name), " ", h("span.dim", {}, folder), h("p", {}, reason));
  const reject = (shot) =>
    h(
      "li.rejected",
      {},
      thumbnail(shot),
      h("b", {}, shot.name),
      button("Bring back", "", () => send("restore", { id: shot.id })),
    );
  const build = () => [
    ...section("Skipped files", skipped.map(skip)),
    ...section("Rejected in this project", rejected.map(reject)),
    ...section(
      "Notes",
      messages.map((note) => h("li", {}, note)),
    ),
    closeRow(),
  ];
  return [[messages, skipped, rejected], build];
}

/** Writes the result. Another action, with more values, may write only a part of it. */
export function startExport(preset, action = "export", values = {}) {
  enqueue(() => act(action, { preset, ...values }).then(() => open(exportDialog)));
}

function exportDialog() {
  const { export: status, exported } = state;
  const build = () => {
    if (status.kind === "working") {
      const note = h("p.dim", {}, "This goes on if you close the tab.");
      const buttons = buttonRow(homeLink("Go to the home page"), button("Cancel", "Esc", close));
      const stage = h("p.row", {}, h("span.stage.spacer"), h("span.time-left.dim"));
      return [h("h2", {}, "Writing"), stage, h("progress"), note, buttons];
    }
    if (!exported)
      return [
        h("h2", {}, "It was not written"),
        h("p", {}, status.text || "You cancelled it. Any video that was finished is kept."),
        closeRow(),
      ];
    return [
      h("h2", {}, "Written"),
      h("p.dim", { id: "folder" }, exported.folder),
      fileList(exported.finished, { id: "files" }),
      ...exported.notes.map((note) => h("p", {}, note)),
      closeRow(showInFolderButton(exported.finished[0])),
    ];
  };
  return [[status.kind, exported], build];
}

function endDialog() {
  const lines = state.endMessage.split("\n").map((line) => h("p", {}, line));
  return [
    state.endMessage,
    () => [
      h("h2", {}, "This review has ended"),
      ...lines,
      h("p.dim", {}, "You can close this tab."),
    ],
  ];
}
