// The side panel that drafts a whole first cut, or all the cutaways of a talk.

import {
  button,
  formatClock,
  h,
  pluralise,
  renderList,
  setField,
  signButton,
  textField,
} from "../common/dom.js";
import { icon } from "../common/icons.js";
import { chooseFile } from "../common/picker.js";
import { act, enqueue, send, state, until } from "../common/server.js";
import { addFootage } from "./bin.js";
import { seek } from "./playback.js";

const USUAL_SECONDS = [15, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800];
const DEFAULT_SECONDS = 60;

const lengthField = textField({ id: "length" }, (length) => send("set_length", { length }));
const noLengthButton = signButton(icon("close"), "Remove the length", () =>
  send("set_length", { length: "" }),
);
const aboutField = textField({ id: "about", placeholder: "Anything" }, (about) =>
  send("set_subject", { about }),
);
const musicName = h("span.name");
const musicButton = h("button", { id: "music", onclick: chooseMusic }, icon("audio"), musicName);
const noMusicButton = signButton(icon("close"), "Remove the music", () =>
  send("set_music", { path: null }),
);
const settings = h(
  "div.settings",
  {},
  h("label", { htmlFor: "length" }, "Length"),
  h(
    "div.row",
    {},
    lengthField,
    noLengthButton,
    signButton("−", "Shorter", () => stepLength(-1)),
    signButton("+", "Longer", () => stepLength(1)),
  ),
  h("span", {}, "Music"),
  h("div.row", {}, musicButton, noMusicButton),
  h("label", { htmlFor: "about" }, "About"),
  aboutField,
);
const draftButton = Object.assign(button("Draft", "D", draft), { id: "draft" });
const intro = h("p.dim");
const notes = h("div.fields");

/** Sets the next usual length below (-1) or above (1) the present one. */
function stepLength(direction) {
  enqueue(() => {
    const now = state.draft.seconds ?? DEFAULT_SECONDS;
    const beyond = USUAL_SECONDS.filter((seconds) => direction * (seconds - now) > 0);
    return beyond.length && act("set_length", { length: `${beyond.at(Math.min(0, direction))}s` });
  });
}

async function chooseMusic() {
  const path = await chooseFile({ kinds: ["audio", "video"], title: "Choose the music" });
  if (path) send("set_music", { path });
}

async function draft() {
  if (state.draft.isRunning) return;
  await send(state.draft.isFilm ? "draft_cut" : "find_cutaways");
  await until(() => !state.draft.isRunning);
  if (state.panel === "draft") seek(state.draft.isFilm ? 0 : (state.accepted[0]?.at ?? 0));
}

/** Returns the panel's first words, and the label of its button. */
function wording() {
  const { isFilm } = state.draft;
  const shots = state.accepted.filter((shot) => shot.isCutaway !== isFilm);
  const pinned = shots.filter((shot) => shot.isPinned).length;
  if (!shots.length) {
    return isFilm
      ? [
          "nextcut picks the best moments of your footage, and cuts them into a film.",
          "Draft a first cut",
        ]
      : [
          "nextcut listens to the talk, and shows what it names with footage from the bin.",
          "Find cutaways",
        ];
  }
  const count = pluralise(shots.length, isFilm ? "shot" : "cutaway");
  const text = pinned
    ? `${pinned} of ${count} ${pinned > 1 ? "are" : "is"} pinned, and will stay.`
    : "Select a shot below to trim or swap it. Pin those that you like, and they will stay.";
  const again = isFilm ? "Draft" : "Find";
  const outdated = state.draft.isOutdated && "Draft again, for the cuts to follow these settings.";
  return [
    [outdated, (pinned || !outdated) && text].filter(Boolean).join(" "),
    pinned ? `${again} the rest again` : `${again} again`,
  ];
}

export const drafting = {
  tools: h(
    "div.fields.drafting",
    {},
    settings,
    intro,
    h("div.row", {}, draftButton, button("Add footage…", "", addFootage, ".quiet")),
    notes,
  ),
  search: () => aboutField.select(),
  draft,
  render() {
    const { isFilm, isRunning, seconds, about, music, mixing } = state.draft;
    settings.hidden = !isFilm;
    setField(lengthField, seconds ? formatClock(seconds, seconds % 1 ? 1 : 0) : "");
    lengthField.placeholder = music ? "As long as the music" : "One minute";
    setField(aboutField, about);
    musicName.textContent = music?.name ?? "Choose music…";
    musicButton.title = music ? "Choose other music" : "";
    noLengthButton.hidden = !seconds;
    noMusicButton.hidden = !music;
    [intro.textContent, draftButton.firstChild.data] = wording();
    draftButton.disabled = isRunning;
    draftButton.classList.toggle("strong", !state.accepted.length || state.draft.isOutdated);
    const lines = [
      mixing.kind === "failed" && ["p.failure", mixing.text],
      ...state.draft.notes.map((note) => ["p.note", note]),
    ];
    renderList(notes, lines.filter(Boolean), ([tag, text]) => h(tag, {}, text));
    return [[], null];
  },
};
