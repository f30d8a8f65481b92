// The view for next shots: the candidates, the filmstrip, and playback across the cut.

import {
  button,
  byId,
  clamp,
  h,
  makeOption,
  markSelected,
  pluralise,
  renderList,
  setField,
  singleClickButton,
  textField,
} from "../common/dom.js";
import { endOf } from "../common/player.js";
import { updateRequests } from "../common/previews.js";
import { act, enqueue, send, state, until } from "../common/server.js";
import { Viewer } from "../common/viewer.js";
import { card, tile } from "./shot_cards.js";

const [LEAD_SECONDS, TAIL_SECONDS] = [2, 1];

// Null stands for the best card, whichever that is.
let selectedId = null;
let lastRank = 0;
let preparedKey = "";

const allShots = () => [...state.accepted, ...state.cards];
const isCard = (shot) => state.cards.includes(shot);
const selected = () => allShots().find((shot) => shot.id === selectedId) ?? state.cards[0];

/** Waits for a candidate's exact in and out points. It throws if another has replaced it. */
async function waitUntilExact(id) {
  await until(() => !state.cards.some((shot) => shot.id === id && shot.isCoarse));
  if (!allShots().some((shot) => shot.id === id)) {
    throw new Error("That suggestion was replaced after a closer analysis.");
  }
}

const viewer = new Viewer(
  {
    waitUntilExact,
    trim: (shot, edge, frame) =>
      waitUntilExact(shot.id).then(() => act("trim", { id: shot.id, edge, frame })),
    jump: (shot, edge, direction) => shot[edge] + 10 * direction,
    jumpName: "ten frames",
    followsPlayhead: true,
    marginSeconds: (seconds) => Math.max(2, seconds / 2),
  },
  [button("Play the cut", "Space", playCut)],
);

const keywordsField = textField(
  { placeholder: "Steer by words: a dog, the sea…", ariaLabel: "Keywords to search for" },
  (text) => {
    selectedId = null;
    send("set_keywords", { about: text });
  },
);
const filmstrip = h("div", { id: "filmstrip", role: "listbox", ariaLabel: "Filmstrip" });
const summary = h("span.dim");
const playAllButton = button("Play the new shots", "P", playAll, ".quiet");

/** Returns the server's play list of the whole timeline, with a candidate in it if one is given. */
function playListWith(candidate) {
  const { start: head, ending, candidateEndings } = state.playList;
  const tail = candidate ? candidateEndings[candidate.id] : ending;
  const { preview, before } = state.edit;
  const nameAt = (frame) => before.findLast((old) => old.first <= frame)?.name ?? "";
  const shots = new Map(allShots().map((shot) => [shot.id, shot]));
  const clips = (kind) => [
    ...head[kind].map((clip) => ({ ...(shots.get(clip.id) ?? { preview, nameAt }), ...clip })),
    ...tail[kind].map((clip) => ({
      ...(shots.get(clip.id) ?? { preview, name: "Your edit" }),
      ...clip,
    })),
  ];
  return { video: clips("video"), audio: clips("audio") };
}

/** Returns a play list that starts a little before one of its clips and ends after another. */
function around(playList, first, last = first) {
  const to = Math.min(endOf(playList.video.at(-1)), endOf(last) + TAIL_SECONDS);
  return { ...playList, from: Math.max(0, first.at - LEAD_SECONDS), to };
}

/** Returns a play list of the cut into a shot. */
function cutOf(shot) {
  const playList = playListWith(isCard(shot) && shot);
  const clip = playList.video.find(({ id }) => id === shot.id);
  return around(playList, clip);
}

function play(playList) {
  viewer.goTo("first");
  viewer.player.play(playList, playList.from);
}

function playCut() {
  if (!viewer.pause() && selected()?.preview) play(cutOf(selected()));
}

function playAll() {
  if (viewer.pause() || !state.acceptedSeconds) return;
  const playList = playListWith(null);
  const shots = playList.video.filter(({ id }) => id);
  play(around(playList, shots[0], shots.at(-1)));
}

/** Plays from a shot of the edit through the new shots, including the selected candidate. */
function playFrom(shot) {
  const playList = playListWith(isCard(selected()) && selected());
  const last = playList.video.findLast((clip) => clip.id) ?? playList.video[0];
  play({ ...around(playList, last), from: shot.first / shot.preview.rate });
}

function select(shot) {
  if (!shot) return;
  selectedId = shot.id;
  render();
}

function move(direction) {
  const all = allShots();
  const index = selected() ? all.indexOf(selected()) : all.length;
  select(all[clamp(index + direction, 0, all.length - 1)]);
}

function accept() {
  const shot = selected();
  if (!isCard(shot)) return;
  enqueue(async () => {
    await waitUntilExact(shot.id);
    selectedId = null;
    await act("accept", { id: shot.id });
  });
}

function reject() {
  if (!selected()) return;
  selectedId = selected().id;
  send("reject", { id: selectedId });
}

function remove() {
  if (selected() && !isCard(selected())) send("remove", { id: selected().id });
}

function draft() {
  selectedId = null;
  send("draft_sequence");
}

/** Fetches a shot's cut ahead of time, and then lets the engine look for what would follow it. */
async function prepare(shot) {
  const key = JSON.stringify([shot, state.accepted.length, state.search.kind]);
  if (key === preparedKey) return;
  preparedKey = key;
  if (!shot?.preview || shot.isCoarse) return;
  await viewer.player.prepare(cutOf(shot), () => preparedKey === key);
  if (
    preparedKey === key &&
    state.search.kind === "idle" &&
    state.cards.some(({ id }) => id === shot.id)
  ) {
    act("prefetch", { id: shot.id }).catch(() => {});
  }
}

function emptyState() {
  const remedies = [
    "Add footage to the bin",
    state.rejected.length && "bring a rejected shot back",
    state.skipped.length && "check the skipped files",
  ].filter(Boolean);
  const hint = "If you have not given a footage folder, add it to the command, after the timeline.";
  return h(
    "div.empty",
    {},
    h("h3", {}, "No unused shot is left in the bin"),
    h("p", {}, `${remedies.join(", or ")}. ${hint}`),
    button("Look again", "", () => send("search")),
  );
}

function renderLists(shot) {
  const cards = state.cards.map((item, index) => ({ ...item, rank: index + 1 }));
  const isEmpty = !cards.length && state.search.kind === "idle";
  renderList(
    byId("list"),
    isEmpty ? [[state.rejected.length, state.skipped.length]] : cards,
    (item) => (isEmpty ? emptyState() : makeOption(card(item), item.id, () => select(item))),
  );
  const tiles = [
    ...state.edit.before.map((item) => ({ ...item, kind: "old" })),
    ...state.accepted.map((item) => ({ ...item, kind: "new" })),
    ...(isCard(shot) ? [{ ...shot, kind: "pending" }] : []),
  ];
  const count = filmstrip.children.length;
  renderList(filmstrip, tiles, (item) =>
    item.kind === "new"
      ? makeOption(tile(item), item.id, () => select(item))
      : Object.assign(tile(item), {
          onclick: () => (item.kind === "old" ? playFrom(item) : playCut()),
        }),
  );
  if (count !== tiles.length) filmstrip.scrollLeft = filmstrip.scrollWidth;
  markSelected(byId("list"), shot?.id);
  markSelected(filmstrip, shot?.id);
}

function renderActions(shot) {
  const kind = !shot ? "none" : isCard(shot) ? "card" : "accepted";
  renderList(byId("actions"), [[kind, state.leftBehind]], () =>
    h(
      "div",
      {},
      state.leftBehind &&
        h(
          "p.notice",
          {},
          `${pluralise(state.leftBehind, "shot")} that you accepted for another place ${state.leftBehind > 1 ? "are" : "is"} not in this edit.`,
          button("Bring here", "", () => send("adopt_draft")),
        ),
      kind !== "none" && singleClickButton("Reject", "X", reject),
      kind === "accepted" && singleClickButton("Remove", "Del", remove),
      kind === "card" && singleClickButton("Accept", "Enter", accept, ".strong"),
    ),
  );
}

function render() {
  // When the selected card disappears, the one that moves into its place is selected.
  if (selectedId && !allShots().some(({ id }) => id === selectedId))
    selectedId = state.cards[lastRank]?.id ?? null;
  const shot = selected();
  lastRank = Math.max(0, state.cards.indexOf(shot));
  renderLists(shot);
  renderActions(shot);
  setField(keywordsField, state.about);
  const seconds = state.acceptedSeconds;
  summary.textContent = seconds
    ? `${pluralise(state.accepted.length, "new shot")}, ${seconds.toFixed(1)} s`
    : "";
  playAllButton.hidden = !seconds;
  const last = state.accepted.findLast((item) => item.preview) ?? state.edit.before.at(-1);
  if (shot?.preview) viewer.set(shot);
  // Fetching another frame now would hold up the new cards.
  else if (viewer.subject && state.search.kind === "working")
    viewer.set({ ...viewer.subject, id: null }, viewer.frame);
  else viewer.set(last ? { ...last, id: null, first: last.end - 1 } : null);
  byId("summary").textContent = `Next shot at ${state.edit.timecode}`;
  prepare(shot);
  updateRequests();
}

/** Builds the view, and returns {render, keys, canExport}. */
export function start() {
  byId("list").ariaLabel = "Candidates";
  byId("tools").append(h("div.row", {}, keywordsField, button("Draft five", "D", draft)));
  const heading = h("h2", {}, state.edit.before.length ? "Your edit" : "Your edit starts here");
  byId("strip").append(
    h("div.row", {}, heading, summary, h("span.spacer"), playAllButton),
    filmstrip,
  );
  const ranks = Object.fromEntries(
    [1, 2, 3, 4, 5].map((rank) => [rank, () => select(state.cards[rank - 1])]),
  );
  const keys = [
    ["Play the end of the last shot into this one", { " ": playCut }],
    ["Play all the new shots", { P: playAll }],
    [
      "Choose a candidate, or go up to an accepted shot",
      { ArrowUp: () => move(-1), ArrowDown: () => move(1) },
      "repeats",
    ],
    ["Choose a candidate by its number", ranks],
    ["Accept", { Enter: accept }],
    ["Reject, for this whole project", { X: reject }],
    ["Remove an accepted shot", { Delete: remove, Backspace: remove }],
    ["Draft the next five", { D: draft }],
    ["Steer by words", { "/": () => keywordsField.select() }],
    ...viewer.keys,
  ];
  return { render, keys, canExport: () => state.accepted.length > 0 };
}
