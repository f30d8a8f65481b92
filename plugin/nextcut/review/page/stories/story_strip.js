// The strip that shows the whole recording: thumbnails, the boundary scores and the stories.

import {
  byId,
  drag,
  formatClock,
  h,
  markSelected,
  pointerFraction,
  positionOn,
  renderList,
} from "../common/dom.js";
import { stillsAcross } from "../common/previews.js";
import { state } from "../common/server.js";
import { shownTitle } from "./story_titles.js";

const STILL_COUNT = 18;
const CURVE_POINTS = 700;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];

/** Draws the model's boundary scores, one for each of the first seconds or for all of them. */
function drawCurve(values, seconds) {
  const draw = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [draw("svg"), draw("path")];
  const size = Math.ceil(values.length / CURVE_POINTS);
  const highest = values.reduce((max, value) => Math.max(max, value), 0.1);
  const points = [];
  for (let second = 0; second < values.length; second += size) {
    points.push(
      `${second + (size - 1) / 2},${1 - Math.max(...values.slice(second, second + size)) / highest}`,
    );
  }
  path.setAttribute("d", `M0,1 L${points.join(" ")} ${values.length},1`);
  svg.setAttribute("viewBox", `0 0 ${Math.max(values.length, seconds)} 1`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.append(path);
  return h(
    "div",
    { id: "curve", title: "Where the model expects one story to end and the next to begin" },
    svg,
    h("span", {}, "Likely edges"),
  );
}

export class StoryStrip {
  #range;
  // The list says the same to a screen reader, and a click anywhere on the strip selects a story.
  #stories = h("div", { id: "blocks", ariaHidden: true });
  #curve = h("div");
  #toCome = h("div", { id: "to-come" }, "Still to come");
  #playhead = h("div.playhead");

  /** `seek` is called with the frame that the user clicks or drags to, and any clip there. */
  constructor(preview, curve, seek) {
    const range = { first: 0, end: preview.frameCount };
    this.#range = range;
    const seconds = preview.frameCount / preview.rate;
    const step = TICK_SECONDS.find((tick) => seconds / tick <= 12) ?? TICK_SECONDS.at(-1);
    const ticks = Array.from({ length: Math.ceil((0.97 * seconds) / step) }, (_, index) => {
      const tick = h("span", {}, formatClock(index * step));
      positionOn(tick, index * step * preview.rate, null, range);
      return tick;
    });
    const stills =
      preview.hasVideo &&
      h("div.stills", {}, h("div", {}, stillsAcross(preview, range, STILL_COUNT)));
    const parts = [
      h("div", { id: "ticks" }, ticks),
      stills,
      this.#curve,
      this.#stories,
      this.#toCome,
      this.#playhead,
    ];
    const strip = h("div", { id: "overview" }, parts);
    strip.onpointerdown = (event) => {
      const clipId = Number(event.target.closest(".clip")?.dataset.id);
      const clip = state.stories.find(({ id }) => id === clipId);
      const scrub = (pointer) =>
        seek(Math.floor(pointerFraction(strip, pointer) * preview.frameCount), clip);
      if (event.button) return;
      scrub(event);
      drag(strip, event, scrub);
    };
    byId("strip").append(strip);
    this.setCurve(curve);
  }

  setCurve(curve) {
    this.#curve.replaceChildren(drawCurve(curve, this.#range.end / state.preview.rate));
  }

  show(stories, selectedId) {
    this.#toCome.hidden = !state.early;
    if (state.early) positionOn(this.#toCome, state.early.end, this.#range.end, this.#range);
    renderList(this.#stories, stories, (story) => {
      const title = shownTitle(story);
      const label = [h("b", {}, String(story.rank ?? "")), title];
      const block = h("div.block", { title }, label);
      block.classList.toggle("dropped", story.isDropped);
      block.classList.toggle("unticked", !story.isDropped && !story.isTicked);
      block.classList.toggle("clip", story.isClip);
      positionOn(block, story.first, story.end, this.#range);
      block.dataset.id = story.id;
      return block;
    });
    markSelected(this.#stories, selectedId);
  }

  moveTo(frame) {
    positionOn(this.#playhead, frame + 0.5, null, this.#range);
  }
}
