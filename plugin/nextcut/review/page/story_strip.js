// The whole recording: thumbnails, the model's curve, and the stories on it.

import { across, byId, clock, drag, fill, h, markSelected, option, place } from "./dom.js";
import { stillsAcross } from "./previews.js";

const STILLS = 18;
const CURVE_POINTS = 700;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200];

function curveOf(values) {
  const draw = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [picture, path] = [draw("svg"), draw("path")];
  const size = Math.ceil(values.length / CURVE_POINTS);
  const highest = values.reduce((most, value) => Math.max(most, value), 0.1);
  const points = [];
  for (let second = 0; second < values.length; second += size) {
    points.push(
      `${second + (size - 1) / 2},${1 - Math.max(...values.slice(second, second + size)) / highest}`,
    );
  }
  path.setAttribute("d", `M0,1 L${points.join(" ")} ${values.length},1`);
  picture.setAttribute("viewBox", `0 0 ${values.length} 1`);
  picture.setAttribute("preserveAspectRatio", "none");
  picture.append(path);
  return h(
    "div",
    { id: "curve", title: "Where the model expects one story to give way to the next" },
    picture,
    h("span", {}, "Likely edges"),
  );
}

export class StoryStrip {
  #whole;
  #stories = h("div", { id: "blocks" });
  #playhead = h("div.playhead");

  constructor(reel, curve, seek) {
    const whole = (this.#whole = { first: 0, end: reel.count });
    const seconds = reel.count / reel.rate;
    const step = TICK_SECONDS.find((own) => seconds / own <= 12) ?? TICK_SECONDS.at(-1);
    const ticks = Array.from({ length: Math.ceil((0.97 * seconds) / step) }, (_, index) => {
      const tick = h("span", {}, clock(index * step));
      place(tick, index * step * reel.rate, null, whole);
      return tick;
    });
    const stills =
      reel.hasPictures && h("div.stills", {}, h("div", {}, stillsAcross(reel, whole, STILLS)));
    const parts = [
      h("div", { id: "ticks" }, ticks),
      stills,
      curveOf(curve),
      this.#stories,
      this.#playhead,
    ];
    const strip = h("div", { id: "overview" }, parts);
    strip.onpointerdown = (event) => {
      const scrub = (own) => seek(Math.floor(across(strip, own) * reel.count));
      if (event.button) return;
      scrub(event);
      drag(strip, event, scrub);
    };
    byId("strip").append(strip);
  }

  show(stories, selectedId) {
    fill(this.#stories, stories, (story) => {
      const label = [h("b", {}, String(story.rank ?? "")), story.title];
      const block = h(
        story.isDropped ? "div.block.dropped" : "div.block",
        { title: story.title },
        label,
      );
      place(block, story.first, story.end, this.#whole);
      return option(block, story.id, null);
    });
    markSelected(this.#stories, selectedId);
  }

  moveTo(frame) {
    place(this.#playhead, frame + 0.5, null, this.#whole);
  }
}
