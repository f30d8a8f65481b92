// Helpers for building the page. Text is only ever inserted as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

/**
 * Creates an element. `tag` may end in classes, as in "div.card.wide". Falsy children are left out.
 */
export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

/** Adds a style sheet to the page, and resolves once it applies. */
export const addStyleSheet = (href) =>
  new Promise((onload) => document.head.append(h("link", { rel: "stylesheet", href, onload })));

/** Creates a button that shows its keyboard shortcut. `kind` holds classes, as in ".quiet". */
export function button(text, key, onclick, kind = "") {
  return h(`button${kind}`, { onclick }, text, key && h("kbd", {}, key));
}

/** Creates a small button that shows only a sign, and is called `name`. */
export const signButton = (sign, name, onclick, disabled = false) =>
  h("button.quiet.arrow", { ariaLabel: name, title: name, onclick, disabled }, sign);

const DOUBLE_CLICK_MILLISECONDS = 500;
const lastClicks = new Map();

/**
 * Creates a button that ignores the second click of a double click, which would act on whatever the
 * first click has brought up.
 */
export function singleClickButton(text, key, onclick, kind = "") {
  const once = (event) => {
    const since = event.timeStamp - (lastClicks.get(key) ?? -Infinity);
    lastClicks.set(key, event.timeStamp);
    if (event.detail < 2 && since > DOUBLE_CLICK_MILLISECONDS) onclick(event);
  };
  return button(text, key, once, kind);
}

const rendered = new WeakMap();

/**
 * Makes `build(item)` the children of `parent`, for each item. Only items whose JSON has changed
 * are built again, so hovering and typing go on in the others.
 */
export function renderList(parent, items, build) {
  const before = rendered.get(parent) ?? new Map();
  const after = new Map();
  for (const item of items) {
    const key = JSON.stringify(item);
    after.set(key, before.get(key) ?? build(item));
  }
  rendered.set(parent, after);
  const wanted = [...after.values()];
  const kept = new Set(wanted);
  const restoreFocus = rememberFocus(parent);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((child, index) => {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  });
  restoreFocus();
}

/**
 * Returns a function that, if the focused button has gone, focuses the one with its name, or else
 * the one in its place.
 */
function rememberFocus(parent) {
  const focused = document.activeElement;
  if (!focused?.matches("button") || !parent.contains(focused)) return () => {};
  const index = [...parent.querySelectorAll("button")].indexOf(focused);
  return () => {
    if (document.activeElement !== document.body) return;
    const buttons = [...parent.querySelectorAll("button")];
    const heirs = [focused, buttons[index], ...buttons].filter((one) => one?.isConnected);
    const nameOf = (one) => one.ariaLabel || one.title || one.textContent;
    const namesake = heirs.find((one) => nameOf(one) === nameOf(focused));
    (namesake ?? buttons[index] ?? buttons.at(-1))?.focus({ preventScroll: true });
  };
}

/** Selects the option with this id, and scrolls it into view. */
export function markSelected(parent, id) {
  for (const item of parent.querySelectorAll("[data-id]")) {
    const isSelected = item.dataset.id === String(id);
    if (isSelected && item.ariaSelected !== "true") item.scrollIntoView({ block: "nearest" });
    item.ariaSelected = isSelected;
  }
}

/** Turns an element into an option of a list box, which `markSelected` can select. */
export function makeOption(element, id, onclick) {
  element.dataset.id = id;
  return Object.assign(element, { role: "option", onclick });
}

/** Positions an element on a bar that shows a range of frames. A null `end` sets no width. */
export function positionOn(element, start, end, range) {
  element.style.left = `${(100 * (start - range.first)) / (range.end - range.first)}%`;
  if (end !== null) element.style.width = `${(100 * (end - start)) / (range.end - range.first)}%`;
}

/** Returns how far across the element the pointer is, from 0 to 1. */
export function pointerFraction(element, event) {
  const box = element.getBoundingClientRect();
  return clamp((event.clientX - box.left) / box.width, 0, 1);
}

/** Calls `move` for each movement of the pointer until it is released, and then `release`. */
export function drag(element, event, move, release = () => {}) {
  element.setPointerCapture(event.pointerId);
  element.onpointermove = move;
  element.onlostpointercapture = () => {
    element.onpointermove = element.onlostpointercapture = null;
    release();
  };
}

/** Creates a text field that calls `send` on Enter, and then gives the keys back to the page. */
export function textField(properties, send) {
  const input = h("input", { type: "text", maxLength: 300, spellcheck: false, ...properties });
  input.onchange = () => input.value === input.defaultValue || send(input.value);
  input.onkeydown = (event) => {
    if ((event.ctrlKey || event.metaKey) && event.key === "s") return input.blur();
    if (event.key === "Escape") input.value = input.defaultValue;
    if (!event.isComposing && (event.key === "Enter" || event.key === "Escape")) input.blur();
    event.stopPropagation();
  };
  return input;
}

/** Sets a text field's value, unless the user is typing in it. */
export function setField(input, value) {
  if (document.activeElement !== input) input.value = input.defaultValue = value;
}

export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

export const pluralise = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** Formats seconds as "1:05" or "2:01:05". */
export function formatClock(seconds, decimals = 0) {
  // Whole seconds are rounded down, as in a player and in the files that are written.
  const [integer, fraction] = (decimals ? seconds : Math.floor(seconds + 1e-6))
    .toFixed(decimals)
    .split(".");
  const two = (value) => String(value).padStart(2, "0");
  const minutes = Math.floor(integer / 60);
  const head = minutes >= 60 ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}` : minutes;
  return `${head}:${two(integer % 60)}${fraction ? `.${fraction}` : ""}`;
}

/** Returns the length of a range of frames, {preview, first, end}, in seconds. */
export const secondsOf = (clip) => (clip.end - clip.first) / clip.preview.rate;

export const formatLength = (seconds) =>
  seconds < 60 ? `${seconds.toFixed(1)} s` : formatClock(seconds);

let toastTimer;

/** Shows a message for a few seconds. */
export function toast(text) {
  const element = Object.assign(byId("toast"), { textContent: text, hidden: false });
  // As a popover it lies over any dialog, if it is shown after that.
  element.togglePopover(false);
  element.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 3000 + 40 * text.length);
}
