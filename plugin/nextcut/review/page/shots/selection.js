// What is selected, and where the playhead is. The viewer shows the selected shot's own file, and
// without one the result at the playhead.

import { clamp } from "../common/dom.js";
import { state } from "../common/server.js";

// These stand in for an id: the best card, whichever that is, and no shot at all.
export const [BEST, NOTHING] = [Symbol("best"), Symbol("nothing")];

let selectedId = BEST;
let lastRank = 0;
const listeners = new Set();

/** The frame of the result that the playhead is on. */
export const playhead = { frame: 0 };

/** Calls a listener whenever the user selects something. */
export const onSelect = (listener) => listeners.add(listener);

/** Returns the cards or the clips of the bin that the side of the page lists. */
export const offered = () =>
  ({ suggestions: state.cards, bin: state.bin?.items })[state.panel] ?? [];

const allShots = () => [...state.accepted, ...offered()];

export const isAccepted = (shot) => state.accepted.includes(shot);

/** Whether the user has left the shots for the playhead. */
export const isAtPlayhead = () => selectedId === NOTHING;

export const findShot = (id) => allShots().find((shot) => shot.id === id);

export function selected() {
  if (selectedId !== BEST) return findShot(selectedId);
  return state.panel === "suggestions" ? state.cards[0] : undefined;
}

export function select(id) {
  selectedId = id;
  for (const listener of listeners) listener();
}

/** Selects the shot before or after the selected one. The offered ones follow the accepted. */
export function selectNeighbour(step) {
  const all = allShots();
  const passed = state.accepted.filter((shot) => shot.at < playhead.frame).length;
  const index = selected() ? all.indexOf(selected()) + step : passed - (step < 0);
  if (all.length) select(all[clamp(index, 0, all.length - 1)].id);
}

/** When the selected shot has gone, selects the card that has moved into its place. */
export function keepSelection() {
  if (typeof selectedId === "string" && !findShot(selectedId)) {
    selectedId = (state.panel === "suggestions" && state.cards[lastRank]?.id) || BEST;
  }
  lastRank = Math.max(0, state.cards.indexOf(selected()));
}
