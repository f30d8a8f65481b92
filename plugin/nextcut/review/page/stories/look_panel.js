// The panel that sets how the stories look: the frame, the captions, and each shot's layout.

import { button, h } from "../common/dom.js";
import { act, enqueue, send, state } from "../common/server.js";
import { segments, setText, signButton, tickBox } from "./controls.js";
import { CropEditor } from "./crop_editor.js";

const SHAPES = {
  "": "Original",
  "9:16": "Vertical",
  "4:5": "4:5",
  "1:1": "Square",
  "16:9": "Wide",
};
const STYLES = { "": "None", bold: "Bold", box: "Box", clean: "Clean" };
const POSITIONS = { auto: "Off faces", top: "Top", middle: "Middle", bottom: "Bottom" };
const LAYOUTS = { auto: "Auto", follow: "Follow", split: "Split", slide: "Slide", fit: "Fit" };
const DESCRIPTIONS = {
  follow: "One crop fills the frame.",
  split: "Two people share the frame.",
  slide: "The slide is above its speaker.",
  fit: "The whole picture, over a blurred copy.",
};
const OBSTACLES = {
  split: "Two faces were not found here.",
  slide: "No speaker fits below a slide here.",
};

const labelled = (name, control) => h("div.setting", {}, h("span.dim", {}, name), control);

export class LookPanel {
  #hasWords;
  #events;
  #story = null;
  #shownShot = null;
  #shapes = segments("Frame", SHAPES, (shape) => send("set_shape", { shape }));
  #styles = segments("Captions", STYLES, (style) => this.#setCaptions({ style }));
  #positions = segments("Position", POSITIONS, (position) => this.#setCaptions({ position }));
  #titleCard = tickBox("Open with the title", (isShown) =>
    send("set_title_card", { is_shown: isShown }),
  );
  #captionRow = labelled("Captions", this.#styles);
  #positionRow = labelled("Position", this.#positions);
  #heading = h("h2");
  #steps = [
    signButton("‹", "Previous shot", () => this.#stepShot(-1)),
    signButton("›", "Next shot", () => this.#stepShot(1)),
  ];
  #layouts = segments("Layout", LAYOUTS, (layout) => this.#setLayout(layout));
  #forAll = button(
    "Use for all shots",
    "",
    () => this.#setLayout(this.#shot.chosen, true),
    ".quiet",
  );
  #reset = button("Reset the crop", "", () => this.#setLayout(this.#shot.chosen), ".quiet");
  #description = h("p.dim", { role: "status" });
  #crops = new CropEditor((frame) => ({ id: this.#story?.id, shot: this.#shotAt(frame) }));
  #shotSection = h(
    "section",
    { id: "shot" },
    h("div.row", {}, this.#heading, this.#steps, h("span.spacer"), this.#forAll),
    this.#layouts,
    this.#crops.picture,
    h("div.row", {}, this.#crops.controls, h("span.spacer"), this.#reset),
    this.#description,
  );
  #hint = h("p.dim", {}, "Choose another frame to set each shot’s layout and crop.");
  element = h(
    "div",
    { id: "look", role: "tabpanel", ariaLabel: "Look", hidden: true },
    labelled("Frame", this.#shapes),
    this.#captionRow,
    this.#positionRow,
    labelled("Title", this.#titleCard),
    this.#shotSection,
    this.#hint,
  );

  /** `events` has playhead() and seek(frame). */
  constructor(hasWords, events) {
    [this.#hasWords, this.#events] = [hasWords, events];
  }

  /** Shows the look of the selected story, whose `shots` may be yet to come. */
  show(story) {
    const { shape, style, position, hasTitleCard } = state.look;
    this.#story = story;
    this.#shapes.show(shape);
    this.#styles.show(style);
    this.#positions.show(position);
    this.#captionRow.hidden = !this.#hasWords && !style;
    this.#positionRow.hidden = !style;
    this.#titleCard.ariaChecked = hasTitleCard;
    this.#hint.hidden = Boolean(shape);
    this.#shownShot = null;
    this.followPlayhead();
  }

  /** Shows the shot at the playhead. */
  followPlayhead() {
    const shot = this.#shot;
    this.#shotSection.hidden = !shot;
    if (!shot || shot === this.#shownShot || this.element.hidden) return;
    this.#shownShot = shot;
    const { shots, shotNotes } = this.#story;
    const number = shots.indexOf(shot);
    setText(this.#heading, shots.length > 1 ? `Shot ${number + 1} of ${shots.length}` : "The shot");
    for (const item of [...this.#steps, this.#forAll]) item.hidden = shots.length < 2;
    [this.#steps[0].disabled, this.#steps[1].disabled] = [!number, number === shots.length - 1];
    this.#forAll.disabled = shots.every(({ chosen }) => chosen === shot.chosen);
    this.#layouts.show(shot.chosen);
    this.#reset.hidden = !shot.isMoved;
    const follows = shot.panes.some((pane) => pane.follows);
    const lines = [
      shot.chosen !== shot.layout && state.preparing.kind === "idle" && OBSTACLES[shot.chosen],
      DESCRIPTIONS[shot.layout],
      follows ? "The crop moves with the face, until you drag it." : "Drag a crop to move it.",
      ...shotNotes,
    ];
    setText(this.#description, lines.filter(Boolean).join(" "));
    this.#crops.render();
  }

  get #shot() {
    return this.#shotAt();
  }

  /** Returns the story's shot at a frame, or its nearest one. */
  #shotAt(frame = this.#events?.playhead()) {
    const shots = this.#story?.shots ?? [];
    return shots.find(({ end }) => end > frame) ?? shots.at(-1);
  }

  #stepShot(direction) {
    const { shots } = this.#story;
    this.#events.seek(shots[shots.indexOf(this.#shot) + direction].middle);
  }

  #setCaptions(change) {
    enqueue(() => {
      const { style, position } = state.look;
      return act("set_captions", { style, position, ...change });
    });
  }

  #setLayout(layout, isForAll = false) {
    send("set_layout", { id: this.#story.id, layout, frame: isForAll ? null : this.#shot.middle });
  }
}
