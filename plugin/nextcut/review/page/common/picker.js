// The file picker, which shows the computer's own files. Nothing is uploaded or copied.

import { h, pluralise, renderList } from "./dom.js";
import { icon } from "./icons.js";
import { closeButton, openModal } from "./modal.js";
import { PickerList } from "./picker_list.js";
import { post } from "./server.js";

const LAST_FOLDER = "last folder";

/**
 * Lets the user choose among the `kinds` "folder", "video", "audio", "photo", "timeline" and
 * "subtitles". It resolves to a path, with `multiple` to a list of them, or on Cancel to null. An
 * action takes such a path as a `PickedPath`.
 */
export function chooseFile({ kinds, title = "Choose a file", multiple = false }) {
  return new Promise((resolve) => new Picker(kinds, title, multiple, resolve));
}

class Picker {
  #listing = null;
  #requestCount = 0;
  #result = null;
  #places = h("nav", { ariaLabel: "Places" });
  #up = h("button", { ariaLabel: "Up one folder", title: "Up one folder (⌫)" }, icon("up"));
  #path = h("input.path", { ariaLabel: "Path", placeholder: "Type or paste a path" });
  #filter = h("input.filter", { ariaLabel: "Filter by name", placeholder: "Filter by name" });
  #hidden = h("input", { type: "checkbox" });
  #error = h("p.error", { role: "alert" });
  #note = h("p.note.dim");
  #enter = h("button", {}, "Open folder");
  #choose = h("button.strong", { onclick: () => this.#finish() });

  constructor(kinds, title, multiple, resolve) {
    Object.assign(this, { kinds, multiple });
    const onOpen = (entry) => (entry?.[1] === "folder" ? this.#open(entry) : this.#finish());
    this.list = new PickerList({ multiple, onOpen, onSelect: () => this.#showChoice() });
    this.dialog = openModal(title, this.#layout(), { kind: ".picker" });
    this.dialog.onclose = () => resolve(this.#result);
    this.#listen();
    this.list.element.focus();
    this.#showChoice();
    const last = sessionStorage.getItem(LAST_FOLDER) ?? "";
    this.#go(last).then(() => this.#listing || this.#go("~"));
  }

  #layout() {
    const bar = h("div.row", {}, this.#up, this.#path, this.#filter);
    const hidden = h("label.row.dim", {}, this.#hidden, "Show hidden files");
    const buttons = [closeButton("Cancel"), this.#enter, this.#choose];
    return [
      this.#places,
      h("section", {}, bar, this.#error, this.list.element, this.#note),
      h("footer.row", {}, hidden, h("span.spacer"), buttons),
    ];
  }

  #listen() {
    this.#path.spellcheck = this.#filter.spellcheck = false;
    this.#up.onclick = () => this.#goUp();
    this.#enter.onclick = () => this.#open(this.list.selected[0]);
    this.#hidden.onchange = () => this.#go(this.#listing?.folder ?? "");
    this.#filter.oninput = () => this.#showEntries();
    this.#path.onfocus = () => this.#path.select();
    this.#path.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing) this.#go(this.#path.value);
    };
    this.#filter.onkeydown = ({ key, isComposing }) => {
      if (["Enter", "ArrowDown"].includes(key) && !isComposing) this.list.element.focus();
    };
    this.dialog.onpaste = (event) =>
      event.target.matches("input") || this.#go(event.clipboardData.getData("text"));
    this.dialog.onkeydown = (event) => {
      if (event.target !== this.list.element || event.ctrlKey || event.metaKey) return;
      if (event.key === "Backspace") this.#goUp();
      else if (/^[/~\\]$/.test(event.key)) this.#path.focus();
      else if (/^\S$/u.test(event.key)) this.#filter.focus();
    };
  }

  #open([name]) {
    this.#go(this.#listing.prefix + name);
  }

  #goUp() {
    if (this.#listing?.parent) this.#go(this.#listing.parent);
  }

  /** Shows a folder. If that fails it says why, and stays where it is. */
  async #go(path) {
    const number = ++this.#requestCount;
    this.list.element.ariaBusy = true;
    const request = { path, kinds: this.kinds, hidden: this.#hidden.checked };
    const reply = await post("browse", request).catch((error) => error);
    if (number !== this.#requestCount) return;
    this.list.element.ariaBusy = false;
    this.#error.textContent = reply instanceof Error ? reply.message : "";
    if (reply instanceof Error) return;
    this.#listing = reply;
    sessionStorage.setItem(LAST_FOLDER, reply.folder);
    this.#path.value = reply.folder;
    this.#path.scrollLeft = this.#path.scrollWidth;
    this.#filter.value = "";
    this.#up.disabled = !reply.parent;
    this.#showPlaces();
    this.#showEntries();
    this.list.element.focus();
  }

  #showPlaces() {
    const { places, folder } = this.#listing;
    const place = ([name, path]) =>
      h(
        "button.quiet",
        { title: path, ariaCurrent: path === folder, onclick: () => this.#go(path) },
        h("span.name", {}, name),
      );
    const groups = places.map((group) => [group, folder]);
    renderList(this.#places, groups, ([group]) => h("div", {}, group.map(place)));
  }

  #showEntries() {
    if (!this.#listing) return;
    const { entries, named, more } = this.#listing;
    const fold = (text) => text.normalize().toLowerCase();
    const wanted = fold(this.#filter.value.trim());
    const shown = wanted ? entries.filter(([name]) => fold(name).includes(wanted)) : entries;
    this.list.show(shown, wanted ? shown[0]?.[0] : named);
    const empty = wanted ? "No name here has that in it." : "Nothing here can be chosen.";
    const cutShort = more ? `${more} more are not listed. Type the path of one to choose it.` : "";
    this.#note.textContent = shown.length ? cutShort : empty;
    this.#note.classList.toggle("alone", !shown.length);
  }

  /** The paths that the main button would choose. With nothing selected, that is this folder. */
  #chosen() {
    const { selected } = this.list;
    const allowed = selected.filter(([, kind]) => this.kinds.includes(kind));
    if (selected.length) return allowed.map(([name]) => this.#listing.prefix + name);
    return this.#listing && this.kinds.includes("folder") ? [this.#listing.folder] : [];
  }

  #showChoice() {
    const [{ selected }, count] = [this.list, this.#chosen().length];
    const isFolder = selected.length === 1 && selected[0][1] === "folder";
    const one = count && (isFolder || !selected.length) ? "Choose this folder" : "Choose";
    this.#choose.textContent = count > 1 ? `Choose ${pluralise(count, "item")}` : one;
    this.#choose.disabled = !count;
    this.#enter.disabled = !isFolder;
  }

  #finish() {
    const chosen = this.#chosen();
    if (!chosen.length) return;
    this.#result = this.multiple ? chosen : chosen[0];
    this.dialog.close();
  }
}
