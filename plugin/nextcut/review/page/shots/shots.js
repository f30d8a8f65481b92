// The view for next shots. It joins the viewer, the timeline and the three side panels.

import { byId, h, markSelected, renderList } from "../common/dom.js";
import { enqueue, send, state } from "../common/server.js";
import { bin } from "./bin.js";
import { drafting } from "./drafting.js";
import { playAll, playCut, renderViewer, viewer } from "./playback.js";
import {
  BEST,
  keepSelection,
  offered,
  onSelect,
  playhead,
  select,
  selected,
  selectNeighbour,
} from "./selection.js";
import * as actions from "./shot_actions.js";
import { suggestions } from "./suggestions.js";
import { renderTimeline, startTimeline } from "./timeline.js";

// Each has `tools`, search() and render(), and may have `listName` and draft().
const PANELS = { suggestions, bin, draft: drafting };

const tabs = h("div.tabs", { role: "tablist" });
const tools = h("div", { role: "tabpanel" });

const show = (panel) => send("show", { panel }).then(() => select(BEST));

/** Returns a function that calls a method of the panel, once any switch to another is done. */
const onPanel = (name) => () => enqueue(() => {}).then(() => PANELS[state.panel][name]?.());

function placeText() {
  const { timecode, kind, replaces } = state.place;
  const old = state.accepted.find(({ id }) => id === replaces);
  if (old) return `In place of ${old.name}`;
  if (kind === "insert") return `A shot at ${timecode}, which moves the rest later`;
  return `${kind === "cutaways" ? "A cutaway" : "Next shot"} at ${timecode}`;
}

function render() {
  keepSelection();
  const panel = PANELS[state.panel];
  for (const tab of tabs.children) tab.ariaSelected = tab.dataset.panel === state.panel;
  if (tools.lastChild !== panel.tools) {
    tools.replaceChildren(h("p", { id: "place" }), panel.tools);
    byId("list").scrollTop = 0;
  }
  Object.assign(byId("place"), { textContent: placeText(), hidden: !panel.listName });
  Object.assign(byId("list"), { ariaLabel: panel.listName, className: state.panel });
  byId("list").role = offered().length ? "listbox" : null;
  renderList(byId("list"), ...panel.render());
  markSelected(byId("list"), selected()?.id);
  actions.renderActions();
  renderViewer();
  renderTimeline();
}

/** Builds the view, and returns {render, keys, canExport}. */
export function start() {
  const draftName = state.draft.isFilm ? "First cut" : "B-roll";
  const names = { suggestions: ["Suggestions", "N"], bin: ["Bin", "B"], draft: [draftName, "T"] };
  for (const [panel, [name, key]] of Object.entries(names)) {
    const tab = h("button", { role: "tab", title: key, onclick: () => show(panel) }, name);
    tab.dataset.panel = panel;
    tabs.append(tab);
  }
  byId("tools").append(tabs, tools);
  actions.startActions();
  playhead.frame = state.panel === "draft" ? 0 : state.place.frame;
  onSelect(render);
  const byRank = (rank) => () => offered()[rank - 1] && select(offered()[rank - 1].id);
  const keys = [
    ["Play the cut into this shot, or play from the playhead", { " ": playCut }],
    ["Play all, from the first new shot", { P: playAll }],
    [
      "Choose a new shot or a candidate",
      { ArrowUp: () => selectNeighbour(-1), ArrowDown: () => selectNeighbour(1) },
      "repeats",
    ],
    [
      "Choose a candidate by its number",
      Object.fromEntries([1, 2, 3, 4, 5].map((n) => [n, byRank(n)])),
    ],
    ["Accept a candidate, or add from the bin", { Enter: actions.accept }],
    ["Reject, for this whole project", { X: actions.reject }],
    ["Remove a new shot", { Delete: actions.remove, Backspace: actions.remove }],
    ["Swap it for a runner-up", { S: actions.swap }],
    ["Move it earlier, later", { ",": actions.shift(-1), ".": actions.shift(1) }, "repeats"],
    ["Pin it. Switch its sound", { F: actions.pin, M: actions.switchSound }],
    [
      `Show the suggestions, the bin, the ${draftName}`,
      Object.fromEntries(Object.entries(names).map(([panel, [, key]]) => [key, () => show(panel)])),
    ],
    ["Draft the next five, or all of it again", { D: onPanel("draft") }],
    ["Steer by words, or search the bin", { "/": onPanel("search") }],
    ...startTimeline(),
    ...viewer.keys,
  ];
  return { render, keys, canExport: () => state.accepted.length > 0 };
}
