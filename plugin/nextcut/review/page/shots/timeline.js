// The timeline: the whole result with its tracks, a ruler and the playhead. Shots are dragged in it.

import { button, byId, drag, formatClock, h, renderList, signButton } from "../common/dom.js";
import { updateRequests } from "../common/previews.js";
import { act, enqueue, send, state } from "../common/server.js";
import { cutFrames } from "./edit_tracks.js";
import { onPlayhead, playAll, seek, viewer } from "./playback.js";
import { BEST, findShot, playhead, select, selected } from "./selection.js";
import { toggleSound } from "./shot_actions.js";
import { buildItem, timelineRows } from "./timeline_rows.js";
import { TimelineView } from "./timeline_view.js";

const TICK_SECONDS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
// In pixels.
const [MIN_TICK, MIN_BEAT, DRAG_THRESHOLD] = [70, 4, 5];
const ZOOM_FACTOR = 1.6;

const view = new TimelineView(() => renderTimeline());
const ruler = h("div.ruler", {
  role: "slider",
  ariaLabel: "Playhead",
  tabIndex: 0,
  ariaValueMin: 0,
});
const lanes = h("div.lanes", { role: "listbox", ariaLabel: "New shots" });
const names = h("div.names");
const [needle, caret] = [h("div.playhead"), h("div.caret")];
const summary = h("span.dim");
const playButton = button("Play all", "P", playAll, ".quiet");
const cutawayButton = button("Cutaway here", "C", () => ask("cutaway"));
let [isDragging, shownPlace, shownFrame] = [false, null, null];

function ask(kind) {
  const { frame } = playhead;
  enqueue(() => act("ask", { kind, frame }).then(() => select(BEST)));
}

const zoom = (factor) => () => view.zoom(factor, playhead.frame);

function place(element, at, until) {
  element.style.setProperty("--at", at);
  if (until !== undefined) element.style.setProperty("--frames", until - at);
}

const nearest = (frames, frame) =>
  frames.reduce((best, cut) => (Math.abs(cut - frame) < Math.abs(best - frame) ? cut : best));

function seekCut(direction) {
  const ahead = cutFrames().filter((cut) => direction * (cut - playhead.frame) > 0);
  if (ahead.length) seek(nearest(ahead, playhead.frame));
}

/** Follows the pointer until it is released, and scrolls while it is at an end of the window. */
function follow(event, move, release) {
  let x = event.clientX;
  const timer = setInterval(() => {
    if (Math.abs(x - event.clientX) < DRAG_THRESHOLD) return;
    view.scrollTowards(x);
    move(x);
  }, 40);
  const onMove = (pointer) => {
    x = pointer.clientX;
    move(x);
  };
  drag(view.content, event, onMove, () => {
    clearInterval(timer);
    release?.();
  });
}

function dragShot(event, element, shot) {
  const [start, cuts] = [view.frameAt(event.clientX), cutFrames()];
  const others = state.accepted.filter((other) => other.isCutaway);
  const landings = cuts.filter((cut) => !others.some((o) => o.at === cut || o.until === cut));
  let frame = null;
  const move = (x) => {
    const moved = view.frameAt(x) - start;
    if (frame === null && Math.abs(moved * view.scale) < DRAG_THRESHOLD) return;
    frame = Math.max(0, Math.round(shot.isCutaway ? shot.at + moved : start + moved));
    isDragging = true;
    element.classList.add("dragged");
    element.style.translate = `${moved * view.scale}px`;
    caret.hidden = false;
    place(caret, shot.isCutaway ? frame : nearest([0, ...landings], frame));
  };
  follow(event, move, async () => {
    if (frame !== null) await send("move", { id: shot.id, frame });
    element.classList.remove("dragged");
    [element.style.translate, isDragging] = ["", false];
    renderTimeline();
  });
}

function onPointerDown(event) {
  if (event.button || event.target.closest("[data-sound]")) return;
  const element = event.target.closest("[data-id]");
  if (element) {
    select(element.dataset.id);
    return dragShot(event, element, selected());
  }
  const scrub = (x) => {
    const frame = Math.min(Math.round(view.frameAt(x)), state.result.frameCount);
    if (frame !== playhead.frame || selected()) seek(frame);
  };
  scrub(event.clientX);
  follow(event, scrub);
}

function renderRuler() {
  const { rate } = state.result;
  const step = TICK_SECONDS.find((seconds) => seconds * rate * view.scale >= MIN_TICK) ?? 36_000;
  const first = Math.max(0, Math.floor(view.window.at / rate / step));
  const count = Math.ceil(view.window.until / rate / step) - first;
  const ticks = Array.from({ length: count }, (_, index) => [(first + index) * step, rate]);
  renderList(ruler, ticks, ([seconds]) => {
    const tick = h("span", {}, formatClock(seconds));
    place(tick, seconds * rate);
    return tick;
  });
}

function renderLane(lane, items) {
  // An item that has only moved keeps its element, and so its picture.
  const keys = items.map(({ at, until, ...rest }, index) =>
    rest.id || rest.first !== undefined ? rest : { ...rest, at, index },
  );
  const unique = new Map(keys.map((key, index) => [JSON.stringify(key), [key, items[index]]]));
  const shown = [...unique.values()];
  renderList(
    lane,
    shown.map(([key]) => key),
    (key) => buildItem(key, key.at),
  );
  for (const [index, [, item]] of shown.entries()) {
    const element = lane.children[index];
    place(element, item.at, item.until);
    if (element.dataset.id) element.ariaSelected = item.id === selected()?.id;
  }
}

function renderPlayhead() {
  const { frameCount, rate } = state.result;
  place(needle, playhead.frame);
  const text = formatClock(playhead.frame / rate, 2);
  Object.assign(ruler, {
    ariaValueMax: frameCount,
    ariaValueNow: playhead.frame,
    ariaValueText: text,
  });
  playButton.firstChild.data = viewer.player.speed && !selected() ? "Pause" : "Play all";
  cutawayButton.disabled = playhead.frame >= frameCount;
  if (playhead.frame !== shownFrame && !isDragging) view.reveal(playhead.frame);
  shownFrame = playhead.frame;
}

export function renderTimeline() {
  view.update();
  renderRuler();
  if (isDragging) return;
  const { accepted, result, place: wanted, panel, draft } = state;
  const rows = timelineRows(view);
  const heads = rows.map(({ name, kind }, index) => ({ name, kind, index }));
  renderList(names, heads, ({ name, kind }) =>
    h(`div.${kind}`, { title: name }, h("span.name", {}, name)),
  );
  renderList(lanes, heads, ({ kind }) => h(`div.${kind}`));
  for (const [index, row] of rows.entries()) renderLane(lanes.children[index], row.items);
  const beats = draft.music?.beats ?? [];
  lanes.classList.toggle("crowded", (beats[1] - beats[0]) * view.scale < MIN_BEAT);
  caret.hidden = panel === "draft";
  place(caret, wanted.frame);
  if (wanted.frame !== shownPlace && !caret.hidden) view.reveal(wanted.frame);
  shownPlace = wanted.frame;
  const added = accepted.length && `${accepted.length} new`;
  summary.textContent = [formatClock(Math.round(result.frameCount / result.rate)), added]
    .filter(Boolean)
    .join(" · ");
  playButton.disabled = !result.frameCount;
  renderPlayhead();
  updateRequests();
}

/** Builds the timeline, and returns its keys. */
export function startTimeline() {
  const bar = h(
    "div.row",
    {},
    h("h2", {}, "Your edit"),
    summary,
    playButton,
    h("span.spacer"),
    button("Shot here", "A", () => ask("shot")),
    cutawayButton,
    h("span.spacer"),
    signButton("−", "Zoom out (-)", zoom(1 / ZOOM_FACTOR)),
    h("button.quiet", { title: "Show the whole edit (0)", onclick: () => view.showAll() }, "Fit"),
    signButton("+", "Zoom in (+)", zoom(ZOOM_FACTOR)),
  );
  view.content.append(ruler, lanes, caret, needle);
  view.content.onpointerdown = onPointerDown;
  lanes.onclick = (event) => {
    const id = event.target.closest("[data-sound]")?.dataset.sound;
    if (id) enqueue(() => toggleSound(findShot(id)));
  };
  ruler.onfocus = () => ruler.matches(":focus-visible") && seek(playhead.frame);
  byId("strip").append(bar, h("div", { id: "timeline" }, names, view.scroller));
  onPlayhead(renderPlayhead);
  return [
    ["Ask for a shot at the cut nearest the playhead", { A: () => ask("shot") }],
    ["Ask for a cutaway at the playhead", { C: () => ask("cutaway") }],
    [
      "Playhead to the previous, next cut",
      { PageUp: () => seekCut(-1), PageDown: () => seekCut(1) },
      "repeats",
    ],
    [
      "Playhead to the start, the end",
      { Home: () => seek(0), End: () => seek(state.result.frameCount) },
    ],
    [
      "Show the whole edit, zoom out, zoom in",
      {
        "-": zoom(1 / ZOOM_FACTOR),
        "+": zoom(ZOOM_FACTOR),
        "=": zoom(ZOOM_FACTOR),
        0: () => view.showAll(),
      },
      "repeats",
    ],
  ];
}
