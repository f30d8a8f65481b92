// The controls that say which stories to find: their length, their number and their subject.

import { button, h, pluralise, setField, textField } from "../common/dom.js";
import { act, enqueue, send, state } from "../common/server.js";
import { segments, setText } from "./controls.js";

const LENGTHS = { "": "Natural", "15-30": "15–30 s", "30-90": "30–90 s", "120-480": "2–8 min" };

const lengths = segments("Length", LENGTHS, setLength);
for (const [index, item] of [...lengths.children].entries()) item.title = `Key ${index + 1}`;
const lengthField = textField(
  { placeholder: "or 45-60", ariaLabel: "Shortest and longest, in seconds", size: 6 },
  setLength,
);
const subjectField = textField(
  { placeholder: "Rank by a subject…", ariaLabel: "Subject to rank by" },
  (text) => send("set_query", { about: text }),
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

export const queryControls = [
  h("div.row", { id: "lengths" }, lengths, lengthField),
  countRow,
  h("div.row", {}, subjectField),
];

/** Returns the keys. `reveal` is called before a key puts the focus into a field. */
export function queryKeys(reveal) {
  const numbers = Object.keys(LENGTHS).map((value, index) => [index + 1, () => setLength(value)]);
  const typeIn = (field) => () => {
    reveal();
    field.select();
  };
  return [
    ["Choose a length, or type one", Object.fromEntries([...numbers, [5, typeIn(lengthField)]])],
    [
      "Fewer stories, more stories",
      { "-": () => stepCount(-1), "+": () => stepCount(1), "=": () => stepCount(1) },
      "repeats",
    ],
    ["Let the model choose the number of stories", { 0: resetCount }],
    ["Rank by a subject", { "/": typeIn(subjectField) }],
  ];
}

export function renderQuery() {
  setField(lengthField, state.length in LENGTHS ? "" : state.length);
  setField(subjectField, state.about);
  lengths.show(state.length);
  const { value, isAuto, hasFewer, hasMore } = state.count;
  setText(countLabel, value ? pluralise(value, "story", "stories") : "…");
  countRow.hidden = state.length !== "";
  fewerButton.disabled = !hasFewer;
  moreButton.disabled = !hasMore;
  autoButton.ariaPressed = isAuto;
}

function setLength(text) {
  send("set_query", { length: text }).then(renderQuery);
}

// The server does the adding, so presses add up however late their answers come.
function stepCount(step) {
  send("step_count", { step });
}

function resetCount() {
  enqueue(() => state.length || act("set_query", { count: 0 }));
}
