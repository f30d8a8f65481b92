// Shows and plays the selected shot or the result. The result's preview is the very timeline that
// would be written, so the page works out no placement and no level of its own.

import { button, byId, clamp } from "../common/dom.js";
import { clipAt } from "../common/player.js";
import { act, enqueue, state, until } from "../common/server.js";
import { Viewer } from "../common/viewer.js";
import { nameAt } from "./edit_tracks.js";
import {
  findShot,
  isAccepted,
  isAtPlayhead,
  NOTHING,
  playhead,
  select,
  selected,
} from "./selection.js";

const [LEAD_SECONDS, TAIL_SECONDS] = [2, 1];

// Nothing is fetched ahead until the user has rested this long, since each change makes it useless.
const REST_MILLISECONDS = 300;

const playheadListeners = new Set();
let preparedKey = "";
// Whether the result plays while a shot is selected.
let isPlayingCut = false;

/** Calls a listener whenever the playhead moves. */
export const onPlayhead = (listener) => playheadListeners.add(listener);

/** Waits for a candidate's exact in and out points. It throws if another has replaced it. */
export async function waitUntilExact(id) {
  await until(() => !findShot(id)?.isCoarse);
  if (!findShot(id)) throw new Error("That suggestion was replaced after a closer analysis.");
}

export const viewer = new Viewer(
  {
    waitUntilExact,
    trim: (shot, edge, frame) =>
      waitUntilExact(shot.id).then(() => act("trim", { id: shot.id, edge, frame })),
    jump: (shot, edge, direction) => shot[edge] + 10 * direction,
    jumpName: "ten frames",
    followsPlayhead: true,
    // Any range of a clip of the bin can be marked, so the bar shows all of it.
    marginSeconds: (seconds) => (isWholeClip() ? 1e6 : Math.max(2, seconds / 2)),
    moved: followViewer,
  },
  [button("Play the cut", "Space", playCut)],
);

const isWholeClip = () => "isUsed" in (selected() ?? {}) && !state.bin.isByContent;

function movePlayhead(frame) {
  playhead.frame = clamp(frame, 0, state.result.frameCount);
  for (const listener of playheadListeners) listener();
}

function followViewer(frame) {
  const shot = selected();
  isPlayingCut &&= Boolean(viewer.player.speed);
  if (viewer.subject.isResult) {
    // The viewer stops on the last frame, and the playhead may stand behind it.
    const isAtEnd = playhead.frame > frame && frame === state.result.frameCount - 1;
    movePlayhead(isAtEnd ? playhead.frame : frame);
    byId("caption").textContent = nameAt(frame);
  } else if (isAccepted(shot) && shot.preview && !isPlayingCut) {
    const offset = ((frame - shot.first) / shot.preview.rate) * state.result.rate;
    movePlayhead(clamp(shot.at + Math.round(offset), shot.at, shot.until - 1));
  }
}

/** Leaves the selected shot, and shows the result at a frame. */
export function seek(frame) {
  movePlayhead(Math.round(frame));
  if (!isAtPlayhead()) select(NOTHING);
  else if (viewer.subject) viewer.seek(playhead.frame);
}

/** Returns a play list of the cut into a shot, or null if the server has yet to place a card. */
function cutOf(shot) {
  const trial = state.trial?.id === shot.id ? state.trial : null;
  if (!isAccepted(shot) && !trial) return null;
  const { preview, at, until: end } = trial ?? { ...shot, preview: state.result };
  const isInside = (frame) => at <= frame && frame < end;
  const clip = {
    ...clipAt({ preview, first: 0, end: preview.frameCount }, 0),
    nameAt: (frame) =>
      isInside(frame) ? shot.name : trial && frame >= end ? "Your edit" : nameAt(frame),
    follow: (frame) => {
      isPlayingCut = true;
      movePlayhead(frame);
      const seconds = (clamp(frame, at, end - 1) - at) / preview.rate;
      return Math.min(shot.end - 1, shot.first + Math.floor(seconds * shot.preview.rate + 1e-6));
    },
  };
  const from = Math.max(0, at / preview.rate - LEAD_SECONDS);
  const to = Math.min(clip.to, end / preview.rate + TAIL_SECONDS);
  return { video: [clip], audio: [clip], from, to };
}

/** Plays the cut into the selected shot, or else the result from the playhead. */
export function playCut() {
  const shot = selected();
  if (viewer.pause()) return;
  if (!shot?.preview) {
    return playFrom(playhead.frame < state.result.frameCount - 1 ? playhead.frame : 0);
  }
  enqueue(async () => {
    if (!cutOf(findShot(shot.id) ?? shot)) await act("watch", { id: shot.id });
    const playList = selected()?.id === shot.id && cutOf(selected());
    if (!playList) return;
    viewer.goTo("first");
    viewer.player.play(playList, playList.from);
  });
}

/** Plays the result from just before its first new shot. */
export function playAll() {
  const first = state.accepted[0]?.at ?? 0;
  if (!viewer.pause()) playFrom(Math.max(0, first - LEAD_SECONDS * state.result.rate));
}

function playFrom(frame) {
  if (!state.result.frameCount) return;
  seek(frame);
  viewer.playFromPlayhead(1);
}

/** Fetches a shot's cut ahead of time, and then lets the engine look for what would follow it. */
async function prepare(shot) {
  const key = JSON.stringify([shot, state.result.id, state.place, state.search.kind]);
  if (key === preparedKey) return;
  preparedKey = key;
  const isWanted = () => preparedKey === key;
  if (!shot?.preview || shot.isCoarse) return;
  await new Promise((resolve) => setTimeout(resolve, REST_MILLISECONDS));
  if (isWanted() && !cutOf(selected())) await act("watch", { id: shot.id });
  const playList = isWanted() && cutOf(selected());
  if (playList) await viewer.player.prepare(playList, isWanted);
  if (isWanted() && state.search.kind === "idle" && state.cards.includes(selected())) {
    await act("prefetch", { id: shot.id });
  }
}

/** Gives the viewer the selected shot, or else the result. */
export function renderViewer() {
  const [shot, { result }, shown] = [selected(), state, viewer.subject];
  const isAwaitingCards = state.panel === "suggestions" && state.search.kind === "working";
  if (shot && !isAccepted(shot) && shot.id !== shown?.id) movePlayhead(state.place.frame);
  if (shot?.preview) viewer.set(shot);
  else if (!result.frameCount) viewer.set(null);
  // Fetching another frame now would hold up the new cards.
  else if (shown && !shown.isResult && isAwaitingCards && !isAtPlayhead()) {
    viewer.set({ ...shown, id: null }, viewer.frame);
  } else {
    const subject = { id: null, name: "", preview: result, first: 0, end: result.frameCount };
    const isShown = shown?.isResult && shown.preview.id === result.id;
    viewer.set({ ...subject, isResult: true }, isShown ? null : playhead.frame);
  }
  // Nobody waits for this, and a card may be gone by the time that it is named.
  prepare(shot).catch(() => {});
}
