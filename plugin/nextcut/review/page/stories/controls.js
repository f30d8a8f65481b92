// Small controls that the parts of the stories' view share.

import { button, h, renderList } from "../common/dom.js";
import { send } from "../common/server.js";

/** Creates a row of buttons of which one is pressed. `show(value)` presses the one for a value. */
export function segments(label, names, choose) {
  const buttons = Object.entries(names).map(([value, name]) =>
    h("button", { value, onclick: () => choose(value) }, name),
  );
  const show = (value) => {
    for (const item of buttons) item.ariaPressed = item.value === value;
  };
  return Object.assign(h("div.segments", { role: "group", ariaLabel: label }, buttons), { show });
}

/** Creates a tick box. It is a button, so that a click leaves the keys to the page. */
export function tickBox(text, change, properties = {}) {
  const box = h("button.quiet.tick", { role: "checkbox", ...properties }, text);
  box.onclick = (event) => {
    event.stopPropagation();
    change(box.ariaChecked !== "true");
  };
  return box;
}

/** Creates a button that shows only a sign, and tells its name on hovering. */
export const signButton = (sign, name, onclick) =>
  h("button.quiet.sign", { title: name, ariaLabel: name, onclick }, sign);

/** Sets an element's text only if it differs, since a screen reader announces each write. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Shows what a background job is doing, or why it has failed. `action` tries it again. */
export function renderJob(element, { kind, text, fraction }, action = "retry") {
  Object.assign(element, { hidden: kind !== "working" && kind !== "failed", className: kind });
  const stage = `${text}…${fraction ? ` ${Math.round(100 * fraction)}%` : ""}`;
  const retry = () => button("Try again", "", () => send(action));
  renderList(element, [kind === "failed" ? text : stage], (line) =>
    h("div", {}, h("span", {}, line), kind === "failed" && retry()),
  );
}
