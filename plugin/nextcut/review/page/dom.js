// Builds the page. Text only ever goes in as text nodes, so a name or a sentence stays text.

export const byId = (id) => document.getElementById(id);

/** `tag` may end in classes, as in "div.card.wide". */
export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function button(text, key, onclick, kind = "") {
  return h(`button${kind}`, { onclick }, text, key && h("kbd", {}, key));
}

const DOUBLE_CLICK_MILLISECONDS = 500;
const clicked = new Map();

/** For a button whose subject changes with a click: a double click's second must do nothing. */
export function verdict(text, key, onclick, kind = "") {
  const once = (event) => {
    const since = event.timeStamp - (clicked.get(key) ?? -Infinity);
    clicked.set(key, event.timeStamp);
    if (event.detail < 2 && since > DOUBLE_CLICK_MILLISECONDS) onclick(event);
  };
  return button(text, key, once, kind);
}

const shown = new WeakMap();

/** Builds only the items that changed, so that hovering and typing go on in the others. */
export function fill(parent, items, build) {
  const before = shown.get(parent) ?? new Map();
  const now = new Map();
  for (const item of items) {
    const key = JSON.stringify(item);
    now.set(key, before.get(key) ?? build(item));
  }
  shown.set(parent, now);
  const wanted = [...now.values()];
  const kept = new Set(wanted);
  [...parent.children].filter((child) => !kept.has(child)).forEach((child) => child.remove());
  wanted.forEach((child, index) => {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  });
}

export function markSelected(parent, id) {
  for (const item of parent.querySelectorAll("[data-id]")) {
    const isSelected = item.dataset.id === String(id);
    if (isSelected && item.ariaSelected !== "true") item.scrollIntoView({ block: "nearest" });
    item.ariaSelected = isSelected;
  }
}

export function option(element, id, onclick) {
  element.dataset.id = id;
  return Object.assign(element, { role: "option", onclick });
}

export function place(element, start, end, whole) {
  element.style.left = `${(100 * (start - whole.first)) / (whole.end - whole.first)}%`;
  if (end !== null) element.style.width = `${(100 * (end - start)) / (whole.end - whole.first)}%`;
}

/** From 0 to 1: how far across the element the pointer is. */
export function across(element, event) {
  const box = element.getBoundingClientRect();
  return clamp((event.clientX - box.left) / box.width, 0, 1);
}

export function drag(element, event, move, release = () => {}) {
  element.setPointerCapture(event.pointerId);
  element.onpointermove = move;
  element.onlostpointercapture = () => {
    element.onpointermove = element.onlostpointercapture = null;
    release();
  };
}

/** A field that is sent by Enter, and gives the keys back to the page. */
export function field(properties, send) {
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

export function setField(input, value) {
  if (document.activeElement !== input) input.value = input.defaultValue = value;
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

export function clock(seconds, decimals = 0) {
  // Whole seconds are rounded down, as in a player and in the files that are written.
  const [whole, part] = (decimals ? seconds : Math.floor(seconds + 1e-6))
    .toFixed(decimals)
    .split(".");
  const two = (value) => String(value).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  const head = minutes >= 60 ? `${Math.floor(minutes / 60)}:${two(minutes % 60)}` : minutes;
  return `${head}:${two(whole % 60)}${part ? `.${part}` : ""}`;
}

export const secondsOf = (clip) => (clip.end - clip.first) / clip.reel.rate;

export const lengthText = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : clock(seconds));

let toastTimer;

export function toast(text) {
  const element = Object.assign(byId("toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 3000 + 40 * text.length);
}
