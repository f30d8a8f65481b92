// The view for stories. It keeps the selected story, and connects the list, the text and the viewer.

import { startExport } from "../common/dialogs.js";
import {
  button,
  byId,
  clamp,
  formatClock,
  h,
  pluralise,
  renderList,
  singleClickButton,
  toast,
} from "../common/dom.js";
import { act, enqueue, state } from "../common/server.js";
import { Viewer } from "../common/viewer.js";
import { renderJob } from "./controls.js";
import { earlyNote, mayEdit, renderEarly } from "./early.js";
import { LookPanel } from "./look_panel.js";
import { queryControls, queryKeys, renderQuery } from "./query_controls.js";
import { endsPlayList, jumpBySentence, jumpByShot, nearestSentenceStart } from "./story_edges.js";
import { listedStories, StoryList } from "./story_list.js";
import { StoryStrip } from "./story_strip.js";
import { titlingStatus } from "./story_titles.js";
import { noteOnFew, renderNoteOnFew } from "./story_verdicts.js";
import { fetchOutline, TextPanel } from "./text_panel.js";
import { holds } from "./words.js";

let [selectedId, lastRank, shownQuery, preparedKey] = [null, 0, "", ""];
let [viewer, strip, text, look] = [];
let [isStarting, reportedId] = [false, null];
// The word that was picked last: {frame, row}. Its sentence counts while the playhead rests there.
let picked = null;
const keys = [];

const list = new StoryList({ select: choose, rename, writeOne });
const chapters = h("ol", { id: "chapters", ariaLabel: "Chapters", hidden: true });
const preparing = h("div", { id: "preparing", role: "status", hidden: true });
const tabs = ["Stories", "Look"].map((name, index) =>
  h("button.quiet", { role: "tab", title: "Key V", onclick: () => showLook(index > 0) }, name),
);
const tabList = h("div", { id: "tabs", role: "tablist", hidden: true }, tabs);

/** Returns the selected story, with the server's details once those have arrived. */
const selected = () => storyWithId(selectedId);

function storyWithId(id) {
  const story = state.stories.find((one) => one.id === id);
  const details = state.selected?.id === id ? state.selected : {};
  return story && { ...story, ...details, name: story.title, preview: state.preview };
}

function select(story, frame = null) {
  if (!story) return;
  selectedId = story.id;
  render(frame);
}

/** Selects a story for its own sake, and not for some of its words. */
function choose(story) {
  text.clearSelection();
  select(story);
}

/** Returns the story that passes a test. Among several it is the selected one, or else no clip. */
function storyWhere(test) {
  const found = state.stories.filter(test);
  return found.find(({ id }) => id === selectedId) ?? found.find((s) => !s.isClip) ?? found[0];
}

const storyAt = (frame) => storyWhere((story) => holds(story, frame));

/** Moves the playhead, and selects the story there. */
function seek(frame, story = storyAt(frame)) {
  if (story && story.id !== selectedId) select(story, frame);
  else viewer.seek(frame);
}

function pickWord(index, row) {
  const shown = selected();
  const exact = shown?.wordFrames?.[index - shown.words.first];
  picked = { frame: exact ?? text.words.frames[index], row };
  seek(picked.frame, storyWhere((story) => holds(story.words, index)) ?? null);
}

const pickedSentence = (frame) =>
  picked?.frame === frame ? text.words.sentences[picked.row] : undefined;

function move(direction) {
  const stories = listedStories();
  const index = stories.findIndex(({ id }) => id === selectedId);
  choose(stories[clamp(index + direction, 0, stories.length - 1)]);
}

function playStory() {
  if (viewer.pause() || !viewer.subject) return;
  // The story's cuts come with the answer to its selection.
  enqueue(() => {
    const story = selected();
    const lastHole = story?.holes?.find(({ end }) => end === story.end);
    const last = (lastHole?.first ?? story?.end) - 1;
    if (story && last <= viewer.frame && viewer.frame < story.end) viewer.goTo("first");
    viewer.playFromPlayhead(1, story && viewer.frame < story.end ? story.end : undefined);
  });
}

/** Returns a handler that queues a step for the story that is selected now, not by its turn. */
const onStory = (step) => (event) => {
  const [id, query] = [selectedId, shownQuery];
  enqueue(() => query === shownQuery && storyWithId(id) && step(storyWithId(id), event));
};

const playEnds = () => enqueue(() => selected() && viewer.play(endsPlayList(selected())));
const merge = onStory((story) => act("merge", { id: story.id }));
const tick = onStory((story) => act("tick", { id: story.id, is_ticked: !story.isTicked }));

const drop = onStory((story, event) => {
  if (event.shiftKey) return act("drop", { id: story.id, and_below: true });
  return act(story.isDropped ? "restore" : "drop", { id: story.id });
});

/** Splits the story under the playhead, which may have run on from the selected one. */
function split(event) {
  const at = viewer.frame;
  const sentence = !event.shiftKey && pickedSentence(at);
  enqueue(() => {
    const story = sentence ? storyWhere((s) => holds(s.sentences, picked.row)) : storyAt(at);
    if (!story) throw new Error("Put the playhead inside a story, where it should be split.");
    const near = () => nearestSentenceStart(text.words.sentences, story, at);
    const frame = event.shiftKey ? at : sentence ? sentence.first : near();
    select(story, at);
    return act("split", { id: story.id, frame });
  });
}

const chooseNewest = () => choose(state.stories.at(-1));

function add() {
  if (text.selectedCount > 1) return text.makeClip();
  const frame = pickedSentence(viewer.frame)?.first ?? viewer.frame;
  enqueue(() => act("add", { frame }).then(chooseNewest));
}

function rename() {
  if (!mayEdit()) return;
  showLook(false);
  list.rename(selected(), () => render());
}

function writeOne() {
  startExport(byId("preset").value, "export_story", { id: selectedId });
}

function showLook(isShown) {
  if (!look) return;
  look.element.hidden = !isShown;
  document.querySelector("aside").classList.toggle("shows-look", isShown);
  for (const [index, tab] of tabs.entries()) tab.ariaSelected = index > 0 === isShown;
  look.show(selected());
}

function startViewer() {
  const { preview } = state;
  const delegate = {
    trim: (story, edge, frame) => act("trim", { id: story.id, edge, frame }),
    jump: (...args) =>
      text.hasWords ? jumpBySentence(text.words.sentences, ...args) : jumpByShot(...args),
    pointAt: (edge, frame) => pickedSentence(frame)?.[edge],
    jumpName: text.hasWords ? "a sentence" : preview.hasVideo ? "a shot" : "five seconds",
    marginSeconds: (seconds) => Math.max(5, seconds / 5),
    moved(frame) {
      const sentence = text.moveTo(frame);
      strip.moveTo(frame);
      look?.followPlayhead();
      byId("spoken").textContent = preview.hasVideo ? "" : sentence;
    },
  };
  viewer = new Viewer(delegate, [
    button("Play", "Space", playStory),
    button("Start and end", "Enter", playEnds),
  ]);
}

/** Builds the parts that need the outline, which exists once the first stories are found. */
async function startPanels() {
  const outline = await fetchOutline();
  const playhead = () => viewer?.frame ?? 0;
  strip = new StoryStrip(state.preview, outline.curve, seek);
  const changed = ({ curve }) => {
    strip.setCurve(curve);
    render();
  };
  text = new TextPanel(outline, { playhead, picked: pickWord, madeClip: chooseNewest, changed });
  if (state.preview.hasVideo) {
    look = new LookPanel(text.hasWords, { playhead, seek: (frame) => viewer.seek(frame) });
    tabList.after(look.element);
    tabList.hidden = false;
    showLook(false);
  }
  startViewer();
  keys.unshift(...storyKeys(), ...text.keys, ...viewer.keys);
  render();
}

function storyKeys() {
  const toggleLook = () => mayEdit() && showLook(look.element.hidden);
  const remove = (event) => (text.selectedCount ? text.cut() : drop(event));
  return [
    ["Play the first and last seconds", { Enter: playEnds }],
    ["Play from the playhead to the story's end", { " ": playStory }],
    ["Choose a story", { ArrowUp: () => move(-1), ArrowDown: () => move(1) }, "repeats"],
    ["Merge with the story after it", { M: merge }],
    ["Split at the playhead, between sentences. With Shift: at that frame", { S: split }],
    ["Drop, or keep again. With Shift: drop all from here down", { X: drop }],
    [
      "Cut the selected words or put them back, or else drop",
      { Delete: remove, Backspace: remove },
    ],
    ["Tick for writing, or untick", { B: tick }],
    ["Rename", { T: rename, F2: rename }],
    ["New clip of the selected words, or else a new story at the playhead", { N: add }],
    look && ["Show the look, or the stories", { V: toggleLook }],
  ].filter(Boolean);
}

/** Tells the server which story is selected, so that it prepares and describes that one. */
function reportSelection() {
  if (reportedId === selectedId) return;
  reportedId = selectedId;
  // By then, a held key may have moved on.
  enqueue(() => state.selected?.id === selectedId || act("select", { id: selectedId }));
}

/** Shows the chapter list as it will be exported, while a chapters preset is chosen. */
function renderChapters() {
  chapters.hidden = !state.chapters;
  // It cannot be copied until it is complete.
  chapters.inert = state.stories.some(({ isTitleDue, isTicked }) => isTitleDue && isTicked);
  renderList(chapters, state.chapters ?? [], (line) => h("li", { dir: "auto" }, line));
}

function renderActions(story) {
  renderList(byId("actions"), story ? [story.isDropped] : [], (isDropped) =>
    h(
      "div",
      {},
      button("Rename", "T", rename),
      singleClickButton("Split", "S", split),
      singleClickButton("Merge", "M", merge),
      singleClickButton(isDropped ? "Keep" : "Drop", "X", drop),
    ),
  );
}

function renderSummary() {
  const { stories, preview } = state;
  const [kept, ticked] = [stories.filter((s) => !s.isDropped), stories.filter(isWritten)];
  const seconds = ticked.reduce((sum, story) => sum + story.seconds, 0);
  const some = ticked.length < kept.length ? `${ticked.length} of ` : "";
  const share = `${formatClock(seconds)} of ${formatClock(preview.frameCount / preview.rate)}`;
  byId("summary").textContent = stories.length
    ? `${some}${pluralise(kept.length, "story", "stories")}, ${share}`
    : "";
}

const isWritten = ({ isTicked, seconds }) => isTicked && seconds > 0;

/**
 * Selects a story of the list that has replaced an early one. It returns whether the user has
 * begun to look around, in which case the playhead must stay.
 */
function selectInLongerList() {
  const isUntouched = !lastRank && !viewer.player.speed && viewer.frame === viewer.subject.first;
  [selectedId, reportedId, lastRank] = [null, null, 0];
  if (!isUntouched) selectedId = storyAt(viewer.frame)?.id ?? null;
  return !isUntouched;
}

function renderViewer(story, query, frame, keepsPlayhead) {
  const { preview } = state;
  const earlyEnd = state.early?.end;
  const isNewList = viewer.subject?.list !== query || viewer.subject.earlyEnd !== earlyEnd;
  const subject = story ?? { id: null, name: "", preview, first: 0, end: preview.frameCount };
  const opening = story && isNewList ? story.first : null;
  const listed = { ...subject, list: story && query, earlyEnd };
  if (keepsPlayhead) viewer.swap(listed);
  else viewer.set(listed, frame ?? opening);
  byId("stage").dataset.shape = preview.hasVideo ? state.look.shape : "none";
  renderJob(preparing, state.preparing);
  const key = JSON.stringify([story?.first, story?.end, story?.holes, story?.rendered]);
  if (key === preparedKey) return;
  preparedKey = key;
  // Fetching ahead would pause the engine's work on the story.
  const isWanted = () => preparedKey === key && state.preparing.kind !== "working";
  if (story?.holes) viewer.player.prepare(endsPlayList(story), isWanted);
}

function render(frame = null) {
  const query = JSON.stringify([
    state.length,
    state.about,
    state.count.isAuto || state.count.value,
  ]);
  if (query !== shownQuery) [shownQuery, selectedId, reportedId, lastRank] = [query, null, null, 0];
  renderQuery();
  renderNoteOnFew();
  renderEarly();
  if (state.preview && !isStarting)
    isStarting = startPanels().catch((error) => toast(error.message));
  // The list for another count comes in a moment, so the last one stays, rather than flash away.
  const isAwaited = !state.length && !state.stories.length && state.search.kind === "working";
  byId("list").inert = isAwaited;
  if (!viewer || isAwaited) return;
  const stories = listedStories();
  const isLonger = viewer.subject?.list === query && viewer.subject.earlyEnd !== state.early?.end;
  const keepsPlayhead = isLonger && selectInLongerList();
  // A clip that is undone gives way to the story that it lay in.
  const outer = selectedId !== null && viewer.subject?.isClip ? storyAt(viewer.frame) : null;
  if (!selected())
    selectedId = (outer ?? stories[Math.min(lastRank, stories.length - 1)])?.id ?? null;
  const story = selected();
  lastRank = Math.max(
    0,
    stories.findIndex(({ id }) => id === selectedId),
  );
  reportSelection();
  text.show(story, story?.cuts ?? []);
  list.show(stories, story, (one) => text.textOf(one));
  strip.show(stories, selectedId);
  look?.show(story);
  renderViewer(story, query, frame, keepsPlayhead);
  renderActions(story);
  renderChapters();
  renderSummary();
}

/** Builds the view, and returns {render, keys, canExport}. */
export function start() {
  byId("viewer").classList.add("idle");
  byId("list").ariaLabel = "Stories";
  list.head.hidden = true;
  byId("tools").before(tabList);
  byId("tools").append(...queryControls, earlyNote, noteOnFew, list.head);
  byId("actions").before(titlingStatus, chapters);
  byId("screen").append(preparing);
  // Another tab may have selected another story.
  addEventListener("focus", () => {
    reportedId = null;
    reportSelection();
  });
  keys.push(...queryKeys(() => showLook(false)));
  const canExport = () => !state.early && state.stories.some(isWritten);
  return { render: () => render(), keys, canExport };
}
