// The file picker's list. It draws only the rows in view, since a folder may hold thousands.

import { clamp, h, renderList } from "./dom.js";
import { icon } from "./icons.js";

const ROW_PIXELS = 32;
const SPARE_ROWS = 4;

export class PickerList {
  #entries = [];
  #ticked = new Set();
  // The row that the keys act on, and the one that Shift extends a range from.
  #current = -1;
  #anchor = 0;
  #rows = h("div", { role: "presentation" });

  /** An entry is [name, kind]. `onOpen` gets the one that is double-clicked or entered. */
  constructor({ multiple, onSelect, onOpen }) {
    Object.assign(this, { multiple, onSelect, onOpen });
    const properties = { role: "listbox", tabIndex: 0, ariaMultiSelectable: multiple };
    this.element = h("div.entries", { ...properties, ariaLabel: "Files and folders" }, this.#rows);
    this.element.onscroll = () => this.#draw();
    this.element.onkeydown = (event) => this.#onKeyDown(event);
    new ResizeObserver(() => this.#draw()).observe(this.element);
  }

  get selected() {
    return this.#entries.filter((_, index) => this.#ticked.has(index));
  }

  /** Shows other entries, with the one of that name selected. */
  show(entries, name) {
    this.#entries = entries;
    this.#rows.style.height = `${entries.length * ROW_PIXELS}px`;
    this.element.scrollTop = 0;
    this.#select(entries.findIndex(([other]) => other === name));
  }

  #select(index, { extend = false, toggle = false } = {}) {
    this.#current = index;
    if (extend && this.multiple) {
      const [first, last] = [Math.min(index, this.#anchor), Math.max(index, this.#anchor)];
      this.#ticked = new Set(Array.from({ length: last - first + 1 }, (_, step) => first + step));
    } else {
      if (!(toggle && this.multiple)) this.#ticked.clear();
      if (index >= 0 && !this.#ticked.delete(index)) this.#ticked.add(index);
      this.#anchor = Math.max(index, 0);
    }
    this.#reveal();
    this.onSelect();
  }

  #reveal() {
    const [top, box] = [Math.max(this.#current, 0) * ROW_PIXELS, this.element];
    box.scrollTop = clamp(box.scrollTop, top + ROW_PIXELS - box.clientHeight, top);
    this.#draw();
  }

  #onKeyDown(event) {
    const page = Math.floor(this.element.clientHeight / ROW_PIXELS);
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page };
    const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    const [last, isControl] = [this.#entries.length - 1, event.ctrlKey || event.metaKey];
    if (last < 0) return;
    if (step && isControl) {
      this.#current = clamp(this.#current + step, 0, last);
      this.#reveal();
    } else if (step) this.#select(clamp(this.#current + step, 0, last), { extend: event.shiftKey });
    else if (event.key === " ") this.#select(Math.max(this.#current, 0), { toggle: true });
    else if (event.key === "Enter") this.onOpen(this.selected.length === 1 && this.selected[0]);
    else if (event.key === "a" && isControl && this.multiple) {
      this.#anchor = 0;
      this.#select(last, { extend: true });
    } else return;
    event.preventDefault();
  }

  #draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_PIXELS) - SPARE_ROWS);
    const count = Math.ceil(this.element.clientHeight / ROW_PIXELS) + 2 * SPARE_ROWS;
    const shown = this.#entries.slice(first, first + count);
    const items = shown.map((entry, step) => [first + step, entry, this.#entries.length]);
    renderList(this.#rows, items, (item) => this.#row(...item));
    [...this.#rows.children].forEach((row, step) => {
      row.ariaSelected = this.#ticked.has(first + step);
      row.classList.toggle("current", first + step === this.#current);
    });
    this.element.setAttribute("aria-activedescendant", `entry-${this.#current}`);
  }

  #row(index, entry, total) {
    const [name, kind] = entry;
    const tick = this.multiple && h("span.tick", { title: "Select this one too" });
    const place = { id: `entry-${index}`, ariaPosInSet: index + 1, ariaSetSize: total };
    const row = h("div", { role: "option", ...place }, tick, icon(kind), h("span.name", {}, name));
    row.classList.add(`is-${kind}`);
    Object.assign(row.style, { top: `${index * ROW_PIXELS}px`, height: `${ROW_PIXELS}px` });
    row.onclick = ({ target, shiftKey, ctrlKey, metaKey }) =>
      this.#select(index, { extend: shiftKey, toggle: ctrlKey || metaKey || target === tick });
    row.ondblclick = ({ target }) => target === tick || this.onOpen(entry);
    return row;
  }
}
