// Dialogs that lie over the page and over each other, and are gone once closed.

import { h } from "./dom.js";
import { state, subscribe } from "./server.js";

/**
 * Shows a dialog with a heading, and returns it. `update` is called now, and after each change of
 * the state until it closes. `kind` holds classes, as in ".wide".
 */
export function openModal(title, children, { kind = "", update = () => {} } = {}) {
  const content = h("div", {}, h("h2", {}, title), children);
  const dialog = h(`dialog${kind}`, { ariaLabel: title }, content);
  const unsubscribe = subscribe(() => (state.endMessage ? dialog.close() : update()));
  dialog.addEventListener("close", () => {
    unsubscribe();
    dialog.remove();
  });
  document.body.append(dialog);
  update();
  dialog.showModal();
  return dialog;
}

/** Creates a button that closes the dialog that it is in. */
export const closeButton = (text = "Close", properties = {}) =>
  h("button", { onclick: ({ target }) => target.closest("dialog").close(), ...properties }, text);

/** Creates a dialog's last row, with its buttons on the right. */
export const buttonRow = (...buttons) => h("div.row", {}, h("span.spacer"), ...buttons);
