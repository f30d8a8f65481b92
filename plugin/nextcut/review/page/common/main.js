// The entry point. It renders the header and the search's progress, handles the keyboard, and
// starts the view for next shots or for stories.

import * as dialogs from "./dialogs.js";
import { addStyleSheet, button, byId, h, renderList } from "./dom.js";
import { showProgress } from "./progress.js";
import { hasHome, pollState, send, state, subscribe, until } from "./server.js";

const presetMenu = byId("preset");
// The view for next shots or for stories: {render, keys, canExport}.
let view;

const exportResult = () => view.canExport() && dialogs.startExport(presetMenu.value);
const showKeys = () => dialogs.open(dialogs.keysDialog(allKeys()));

/** Lists the shortcuts as [description, {key: handler}], with "repeats" if a key may be held. */
function allKeys() {
  return [
    ...view.keys,
    ["Undo. With Shift: redo", { Z: (event) => send(event.shiftKey ? "redo" : "undo") }],
    ["Write the result", { "Ctrl+S": exportResult }],
    ["Cancel the analysis", { Escape: () => send("stop") }],
    ["These keys", { "?": showKeys }],
  ];
}

function keyName(event) {
  // On a keyboard for another script, a letter is named by its position.
  const isForeign = /^[^\0-\x7f]$/u.test(event.key) && event.code.startsWith("Key");
  const key = isForeign ? event.code.slice(3) : event.key;
  const name = key.length === 1 ? key.toUpperCase() : key;
  return (event.ctrlKey || event.metaKey) && name !== "Z" ? `Ctrl+${name}` : name;
}

function onKeyDown(event) {
  // The file picker or a finished video lies on top, and has the keys.
  if (document.querySelector("dialog:modal:not(#dialog)")) return;
  const name = keyName(event);
  if (dialogs.isOpen() && name === "Escape") {
    event.preventDefault();
    return dialogs.close();
  }
  const isControl =
    event.target.matches("select") ||
    (event.target.matches("button, a, summary, input") && [" ", "Enter"].includes(name));
  if (event.altKey || dialogs.isOpen() || (isControl && name !== "Ctrl+S")) return;
  const [, handlers, repeats] = allKeys().find(([, keys]) => Object.hasOwn(keys, name)) ?? [];
  if (!handlers) return;
  event.preventDefault();
  if (repeats || !event.repeat) handlers[name](event);
}

function renderSearch() {
  const { kind, text } = state.search;
  const box = byId("search");
  const isListEmpty = !byId("list").querySelector("[role=option]");
  Object.assign(box, {
    hidden: kind === "idle",
    className: `${kind} ${isListEmpty ? "alone" : ""}`,
  });
  renderList(box, kind === "idle" ? [] : [[kind, kind === "failed" && text]], () => {
    if (kind === "working") {
      const hint = h("p.hint", {}, "Footage is analysed once. The next time is quick.");
      const cancel = button("Cancel", "Esc", () => send("stop"), ".quiet");
      return h("div", {}, h("p.stage"), cancel, h("progress"), h("p.time-left"), hint);
    }
    const message = kind === "failed" ? text : "Stopped. What was analysed is kept.";
    return h(
      "div",
      {},
      h("p", {}, message),
      button(kind === "failed" ? "Try again" : "Continue", "", () => send("search")),
    );
  });
  if (kind === "working") showProgress(box, state.search);
}

function render() {
  // The user's choice counts at once, before the server has confirmed it.
  const chosen = presetMenu.dataset.chosen;
  renderList(presetMenu, state.presets, ([value, name]) => h("option", { value }, name));
  presetMenu.value = state.presets.find(([value]) => value === chosen)?.[0] ?? state.chosenPreset;
  Object.assign(byId("export"), {
    textContent: presetMenu.value === "editor" ? "Send" : "Write",
    disabled: !view.canExport(),
  });
  byId("undo").disabled = !state.canUndo;
  byId("redo").disabled = !state.canRedo;
  const label = dialogs.notesLabel();
  Object.assign(byId("show-notes"), { textContent: label, hidden: !label });
  byId("show-notes").classList.toggle("warning", state.skipped.length > 0);
  view.render();
  renderSearch();
}

subscribe(dialogs.refresh);
pollState();
await until(() => state?.job);
// A view's style sheet may import more of them, and its script adds any markup of its own.
const viewName = state.job === "stories" ? "stories" : "shots";
const [module] = await Promise.all([
  import(`../${viewName}/${viewName}.js`),
  addStyleSheet(`${viewName}/${viewName}.css`),
]);
view = module.start();
document.title = `${state.name} · nextcut`;
document.body.className = state.job;
byId("home").hidden = !hasHome;
byId("name").textContent = state.name;
byId("undo").onclick = () => send("undo");
byId("redo").onclick = () => send("redo");
byId("show-keys").onclick = showKeys;
byId("show-notes").onclick = () => dialogs.open(dialogs.notesDialog);
byId("export").onclick = exportResult;
presetMenu.onpointerdown = () =>
  presetMenu.addEventListener("change", () => presetMenu.blur(), { once: true });
presetMenu.onchange = () => {
  presetMenu.dataset.chosen = presetMenu.value;
  send("choose_preset", { preset: presetMenu.value });
  render();
};
// A clicked button must not keep the focus, or Space and Enter would press it again.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button") || event.target.closest("dialog")) return;
  event.preventDefault();
  document.activeElement.blur();
});
addEventListener("keydown", onKeyDown);
subscribe(render);
render();
