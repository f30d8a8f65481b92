// The view for stories: the ranked list, and the edits that can be made to a story.

import {
  button,
  byId,
  clamp,
  formatClock,
  formatLength,
  h,
  makeOption,
  markSelected,
  pluralise,
  renderList,
  secondsOf,
  setField,
  singleClickButton,
  textField,
  toast,
} from "../common/dom.js";
import { clipAt, endOf } from "../common/player.js";
import { act, enqueue, get, send, state } from "../common/server.js";
import { thumbnail } from "../common/thumbnail.js";
import { Viewer } from "../common/viewer.js";
import { hasSentence, jumpBySentence, jumpByShot, nearestSentenceStart } from "./story_edges.js";
import { StoryStrip } from "./story_strip.js";
import { renderTitles, shownTitle, titlingStatus, withoutTitle } from "./story_titles.js";
import { noteOnFew, renderNoteOnFew, verdictLines } from "./story_verdicts.js";
import { Transcript } from "./transcript.js";

const END_SECONDS = 3;
const LENGTHS = { "": "Natural", "15-30": "15–30 s", "30-90": "30–90 s", "120-480": "2–8 min" };

let [selectedId, lastRank, shownQuery, preparedKey] = [null, 0, "", ""];
let [viewer, strip, transcript, sentences] = [];
let isStarting = false;
// The sentence that was clicked last. It counts while the playhead rests at its start.
let clicked = null;
const keys = [];

const lengthField = textField(
  { placeholder: "or 45-60", ariaLabel: "Shortest and longest, in seconds", size: 6 },
  setLength,
);
const subjectField = textField(
  { placeholder: "Rank by a subject…", ariaLabel: "Subject to rank by" },
  (text) => send("set_query", { about: text }),
);
const chapters = h("ol", { id: "chapters", ariaLabel: "Chapters", hidden: true });
const lengthButtons = Object.entries(LENGTHS).map(([value, name], index) =>
  h("button", { value, title: `Key ${index + 1}`, onclick: () => setLength(value) }, name),
);

const fewerButton = button("Fewer", "−", () => stepCount(-1));
const moreButton = button("More", "+", () => stepCount(1));
const autoButton = button("Auto", "0", resetCount, ".quiet");
const countLabel = h("output");
const countRow = h(
  "div.row",
  { id: "count", role: "group", ariaLabel: "Number of stories" },
  h("div.segments", {}, fewerButton, countLabel, moreButton),
  Object.assign(autoButton, { title: "Let the model choose the number" }),
);

function setLength(text) {
  send("set_query", { length: text }).then(render);
}

// The server does the adding, so presses add up however late their answers come.
function stepCount(step) {
  send("step_count", { step });
}

function resetCount() {
  enqueue(() => state.length || act("set_query", { count: 0 }));
}

function renderCount() {
  const { value, isAuto, hasFewer, hasMore } = state.count;
  const label = value ? pluralise(value, "story", "stories") : "…";
  // A screen reader announces the label whenever it is written.
  if (countLabel.value !== label) countLabel.value = label;
  countRow.hidden = state.length !== "";
  fewerButton.disabled = !hasFewer;
  moreButton.disabled = !hasMore;
  autoButton.ariaPressed = isAuto;
}

/** Returns the stories with their ranks, which count only those that are kept. */
function ranked() {
  let rank = 0;
  return state.stories.map((story) => ({ ...story, rank: story.isDropped ? null : ++rank }));
}

function selected() {
  const story = state.stories.find(({ id }) => id === selectedId);
  return story && { ...story, name: story.title, preview: state.preview };
}

function select(story, frame = null) {
  if (!story) return;
  selectedId = story.id;
  render(frame);
}

const storyAt = (frame) => state.stories.find(({ first, end }) => first <= frame && frame < end);

function storyOf(sentence) {
  const index = sentences.indexOf(sentence);
  return state.stories.find((story) => hasSentence(story, index));
}

/** Moves the playhead, and selects the story there. */
function seek(frame, story = storyAt(frame)) {
  if (story && story.id !== selectedId) select(story, frame);
  else viewer.seek(frame);
}

function clickSentence(sentence) {
  clicked = sentence;
  seek(sentence.first, storyOf(sentence) ?? null);
}

function move(direction) {
  const index = state.stories.findIndex(({ id }) => id === selectedId);
  select(state.stories[clamp(index + direction, 0, state.stories.length - 1)]);
}

function playStory() {
  const story = selected();
  if (viewer.pause() || !viewer.subject) return;
  if (story && viewer.frame === story.end - 1) viewer.goTo("first");
  viewer.playFromPlayhead(1, story && viewer.frame < story.end ? story.end : undefined);
}

/** Returns a play list of a story's first and last seconds. */
function endsPlayList(story) {
  const { preview, first, end } = story;
  const frames = Math.round(END_SECONDS * preview.rate);
  const opening = { ...story, end: first + frames, name: `How it opens: ${story.title}` };
  const closing = { ...story, first: end - frames, name: `How it closes: ${story.title}` };
  // A moment of black shows that the middle is left out.
  const gap = { preview: { rate: 25, frameCount: 0 }, first: 0, end: 8, name: "" };
  const clips = [];
  for (const range of end - first > 2 * frames ? [opening, gap, closing] : [story]) {
    clips.push(clipAt(range, clips.length ? endOf(clips.at(-1)) : 0));
  }
  return { video: clips, audio: clips, from: 0, to: endOf(clips.at(-1)) };
}

function playEnds() {
  if (selected()) viewer.player.play(endsPlayList(selected()), 0);
}

/** Returns a handler that queues a step for the selected story, if there is one. */
const onStory = (step) => (event) => enqueue(() => selected() && step(selected(), event));

const merge = onStory((story) => act("merge", { id: story.id }));

/** Splits the story under the playhead, which may have run on from the selected one. */
function split(event) {
  const at = viewer.frame;
  const sentence = clicked?.first === at && clicked;
  enqueue(() => {
    const story = sentence ? storyOf(sentence) : storyAt(at);
    if (!story) throw new Error("Put the playhead inside a story, where it should be split.");
    const frame = event.shiftKey ? at : nearestSentenceStart(sentences, story, at);
    select(story, at);
    return act("split", { id: story.id, frame });
  });
}

const drop = onStory((story, event) => {
  if (event.shiftKey) return act("drop", { id: story.id, and_below: true });
  return act(story.isDropped ? "restore" : "drop", { id: story.id });
});

function add() {
  const frame = viewer.frame;
  enqueue(() => act("add", { frame }).then(() => select(state.stories.at(-1))));
}

function rename() {
  const story = selected();
  const heading = byId("list").querySelector('[aria-selected="true"] h3');
  if (!heading) return;
  const properties = { defaultValue: shownTitle(story), ariaLabel: "Title" };
  const input = textField(properties, (title) => send("rename", { id: story.id, title }));
  input.onblur = () => {
    input.replaceWith(heading);
    render();
  };
  heading.replaceWith(input);
  input.select();
}

function row(story) {
  const { rate } = state.preview;
  const times = `${formatClock(story.first / rate)} to ${formatClock(story.end / rate)}`;
  const facts = [story.showsTimes && times, story.isDropped && "dropped"].filter(Boolean);
  const hasThumbnail = state.preview.hasVideo && !story.opening;
  const quote = (text, kind) => text && h(`p.quote.${kind}`, { dir: "auto", title: text }, text);
  const element = h(
    `div.story${story.isDropped ? ".dropped" : ""}${hasThumbnail ? ".with-thumbnail" : ""}`,
    {},
    hasThumbnail && thumbnail({ preview: state.preview, first: story.first, end: story.end }),
    h("span.rank", {}, String(story.rank ?? "–")),
    h("h3", { dir: "auto", ondblclick: rename }),
    h("span.length", {}, formatLength((story.end - story.first) / rate)),
    facts.length && h("p.dim", {}, facts.join(" · ")),
    quote(story.opening, "opening"),
    quote(story.closing !== story.opening && story.closing, "closing"),
    story.verdict && !story.isDropped && verdictLines(story.verdict),
  );
  return makeOption(element, story.id, () => story.id === selectedId || select(story));
}

/** Builds the parts that need the outline, which exists once the first stories are found. */
async function startViewer() {
  const outline = await (await get("outline")).json();
  const preview = state.preview;
  sentences = outline.sentences;
  strip = new StoryStrip(preview, outline.curve, seek);
  transcript = new Transcript(sentences, clickSentence);
  const delegate = {
    trim: (story, edge, frame) => act("trim", { id: story.id, edge, frame }),
    jump: (...args) =>
      sentences.length ? jumpBySentence(sentences, ...args) : jumpByShot(...args),
    lastFrameAt: (frame) => (clicked?.first === frame ? clicked.end - 1 : frame),
    jumpName: sentences.length ? "a sentence" : preview.hasVideo ? "a shot" : "five seconds",
    marginSeconds: (seconds) => Math.max(5, seconds / 5),
    moved(frame) {
      const text = transcript.moveTo(frame);
      strip.moveTo(frame);
      byId("spoken").textContent = preview.hasVideo ? "" : text;
    },
  };
  viewer = new Viewer(delegate, [
    button("Play", "Space", playStory),
    button("Start and end", "Enter", playEnds),
  ]);
  keys.unshift(
    ["Play the first and last seconds", { Enter: playEnds }],
    ["Play from the playhead to the story's end", { " ": playStory }],
    ["Choose a story", { ArrowUp: () => move(-1), ArrowDown: () => move(1) }, "repeats"],
    ["Merge with the story after it", { M: merge }],
    ["Split at the playhead, between sentences. With Shift: at that frame", { S: split }],
    [
      "Drop, or keep again. With Shift: drop all from here down",
      { X: drop, Delete: drop, Backspace: drop },
    ],
    ["Rename", { T: rename, F2: rename }],
    ["New story at the playhead", { N: add }],
    ...viewer.keys,
  );
  render();
}

/** Shows the chapter list as it will be exported, while a chapters preset is chosen. */
function renderChapters() {
  const lines = state.chapters?.[byId("preset").value];
  chapters.hidden = !lines;
  // It cannot be copied until it is complete.
  chapters.inert = state.stories.some(({ isTitleDue, isDropped }) => isTitleDue && !isDropped);
  renderList(chapters, lines ?? [], (line) => h("li", { dir: "auto" }, line));
}

function render(frame = null) {
  const list = JSON.stringify([state.length, state.about, state.count.isAuto || state.count.value]);
  if (list !== shownQuery) [shownQuery, selectedId, lastRank] = [list, null, 0];
  setField(lengthField, state.length in LENGTHS ? "" : state.length);
  setField(subjectField, state.about);
  for (const item of lengthButtons) item.ariaPressed = item.value === state.length;
  renderCount();
  renderNoteOnFew();
  if (state.preview && !isStarting)
    isStarting = startViewer().catch((error) => toast(error.message));
  // The list for another count comes in a moment, so the last one stays, rather than flash away.
  const isAwaited = !state.length && !state.stories.length && state.search.kind === "working";
  byId("list").inert = isAwaited;
  if (!viewer || isAwaited) return;
  const stories = ranked();
  if (!selected()) selectedId = stories[Math.min(lastRank, stories.length - 1)]?.id ?? null;
  const story = selected();
  lastRank = Math.max(
    0,
    stories.findIndex(({ id }) => id === selectedId),
  );
  // A title that is being typed must not be replaced meanwhile.
  if (!byId("list").querySelector("input"))
    renderList(byId("list"), stories.map(withoutTitle), row);
  renderTitles(byId("list"), stories);
  markSelected(byId("list"), selectedId);
  strip.show(stories, selectedId);
  transcript.show(story);
  const { preview } = state;
  const isNewList = viewer.subject?.list !== list;
  const subject = story ?? { id: null, name: "", preview, first: 0, end: preview.frameCount };
  viewer.set(
    { ...subject, list: story && list },
    frame ?? (story && isNewList ? story.first : null),
  );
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
  renderChapters();
  const kept = stories.filter(({ rank }) => rank);
  const seconds = kept.reduce((sum, item) => sum + secondsOf({ ...item, preview }), 0);
  const share = `${formatClock(seconds)} of ${formatClock(preview.frameCount / preview.rate)}`;
  byId("summary").textContent = stories.length
    ? `${pluralise(kept.length, "story", "stories")}, ${share}`
    : "";
  const key = JSON.stringify([story?.first, story?.end]);
  preparedKey = key;
  if (story) viewer.player.prepare(endsPlayList(story), () => preparedKey === key);
}

/** Builds the view, and returns {render, keys, canExport}. */
export function start() {
  byId("viewer").classList.add("idle");
  byId("list").ariaLabel = "Stories, best first";
  const lengths = h("div.segments", { role: "group", ariaLabel: "Length" }, lengthButtons);
  byId("tools").append(
    h("div.row", { id: "lengths" }, lengths, lengthField),
    countRow,
    h("div.row", {}, subjectField),
    noteOnFew,
  );
  byId("actions").before(titlingStatus, chapters);
  const numbers = Object.keys(LENGTHS).map((value, index) => [index + 1, () => setLength(value)]);
  keys.push(
    [
      "Choose a length, or type one",
      Object.fromEntries([...numbers, [5, () => lengthField.select()]]),
    ],
    [
      "Fewer stories, more stories",
      { "-": () => stepCount(-1), "+": () => stepCount(1), "=": () => stepCount(1) },
      "repeats",
    ],
    ["Let the model choose the number of stories", { 0: resetCount }],
    ["Rank by a subject", { "/": () => subjectField.select() }],
  );
  return {
    render: () => render(),
    keys,
    canExport: () => state.stories.some(({ isDropped }) => !isDropped),
  };
}
