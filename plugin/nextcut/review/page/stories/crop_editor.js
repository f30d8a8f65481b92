// Shows a shot's whole picture with its crops on it, which can be dragged, nudged and zoomed.

import { clamp, drag, h, renderList } from "../common/dom.js";
import { POSTER, stillImages } from "../common/previews.js";
import { act, enqueue, state } from "../common/server.js";
import { signButton } from "./controls.js";

const STILL_HEIGHT = 360;
// As a fraction of the picture.
const NUDGE = 0.01;
const [ZOOM_STEP, MAX_ZOOM] = [0.1, 3];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Returns a crop moved by some fractions of the picture, as far as it stays inside. */
function shifted([left, top, right, bottom], dx, dy) {
  const [x, y] = [clamp(dx, -left, 1 - right), clamp(dy, -top, 1 - bottom)];
  return [left + x, top + y, right + x, bottom + y];
}

function place(box, [left, top, right, bottom]) {
  const percent = (fraction) => `${100 * fraction}%`;
  const [width, height] = [right - left, bottom - top].map(percent);
  Object.assign(box.style, { left: percent(left), top: percent(top), width, height });
}

export class CropEditor {
  // The story's id and the shot, which is read anew after each change.
  #current;
  // Which of the shot's panes the buttons move.
  #active = 0;
  #isDragging = false;
  #still = h("div");
  #boxes = h("div");
  #picture = h("div", { id: "crop-picture" }, this.#still, this.#boxes);
  #buttons = {
    left: signButton("←", "Move the crop left", () => this.#change(-2 * NUDGE, 0)),
    right: signButton("→", "Move the crop right", () => this.#change(2 * NUDGE, 0)),
    up: signButton("↑", "Move the crop up", () => this.#change(0, -2 * NUDGE)),
    down: signButton("↓", "Move the crop down", () => this.#change(0, 2 * NUDGE)),
    out: signButton("−", "Zoom out", () => this.#change(0, 0, -ZOOM_STEP)),
    in: signButton("+", "Zoom in", () => this.#change(0, 0, ZOOM_STEP)),
  };
  picture = h("div", { id: "crop-editor" }, this.#picture);
  controls = h("div", { role: "group", ariaLabel: "Move the crop" }, Object.values(this.#buttons));

  /** `current` returns {id, shot} for the shot at a frame, or by default at the playhead. */
  constructor(current) {
    this.#current = current;
  }

  render() {
    const { shot } = this.#current();
    if (!shot || this.#isDragging) return;
    renderList(this.#still, [shot.middle], (first) => {
      return stillImages(state.preview, { first, count: 1, height: STILL_HEIGHT }, POSTER)[0];
    });
    const numbers = [...shot.panes.keys()];
    renderList(this.#boxes, numbers, (number) => this.#box(number));
    this.#active = Math.min(this.#active, numbers.length - 1);
    for (const [number, { crop }] of shot.panes.entries()) {
      place(this.#boxes.children[number], crop);
      this.#boxes.children[number].ariaCurrent = number === this.#active;
    }
    const { crop, zoom } = shot.panes[this.#active];
    const [left, top, right, bottom] = crop;
    const room = { left, up: top, right: 1 - right, down: 1 - bottom };
    Object.assign(room, { out: zoom - 1, in: MAX_ZOOM - zoom });
    for (const [name, item] of Object.entries(this.#buttons)) item.disabled = room[name] < 1e-4;
  }

  #box(number) {
    const name = `Crop ${number + 1}. Drag it, or use the arrow keys, + and −`;
    const box = h("button.crop", { ariaLabel: name, title: "Drag to move the crop" });
    const activate = () => {
      this.#active = number;
      this.render();
    };
    box.onfocus = activate;
    box.onpointerdown = (event) => {
      activate();
      if (!event.button) this.#drag(box, event);
    };
    box.onkeydown = (event) => {
      const step = NUDGE * (event.shiftKey ? 5 : 1);
      const zoom = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": -ZOOM_STEP }[event.key];
      const [dx, dy] = ARROWS[event.key] ?? [0, 0];
      if (!(zoom || dx || dy) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      this.#change(dx * step, dy * step, zoom);
    };
    return box;
  }

  #drag(box, start) {
    const { width, height } = this.#picture.getBoundingClientRect();
    const target = this.#current();
    const pane = target.shot.panes[this.#active];
    let { crop } = pane;
    const move = ({ clientX, clientY }) => {
      crop = shifted(
        pane.crop,
        (clientX - start.clientX) / width,
        (clientY - start.clientY) / height,
      );
      place(box, crop);
    };
    this.#isDragging = true;
    drag(box, start, move, async () => {
      if (String(crop) !== String(pane.crop)) await enqueue(() => moveCrop(target, pane, crop));
      this.#isDragging = false;
      this.render();
    });
  }

  /** Moves and zooms the active crop from where the changes before have left it. */
  #change(dx, dy, zoomStep = 0) {
    // By its turn, the user may have gone on to another shot.
    const [{ id, shot }, number] = [this.#current(), this.#active];
    enqueue(() => {
      const target = this.#current(shot.middle);
      const pane = target.id === id && target.shot?.panes[number];
      if (!pane) return;
      const zoom = clamp(Math.round(100 * (pane.zoom + zoomStep)) / 100, 1, MAX_ZOOM);
      return moveCrop(target, pane, shifted(pane.crop, dx, dy), zoom);
    });
  }
}

function moveCrop({ id, shot }, pane, [left, top, right, bottom], zoom = pane.zoom) {
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  return act("move_crop", { id, frame: shot.middle, pane: pane.index, x, y, zoom });
}
