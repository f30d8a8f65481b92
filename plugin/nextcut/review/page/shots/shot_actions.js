// What can be done with the selected shot, as functions and as the buttons under the side panel.

import {
  button,
  byId,
  h,
  pluralise,
  renderList,
  signButton,
  singleClickButton,
} from "../common/dom.js";
import { icon } from "../common/icons.js";
import { act, enqueue, send, state } from "../common/server.js";
import { waitUntilExact } from "./playback.js";
import { BEST, findShot, isAccepted, select, selected } from "./selection.js";
import { reasons, tags } from "./shot_cards.js";

/** Returns a function that queues a step for the selected shot, if that is an accepted one. */
const onAccepted = (step) => () => {
  const id = selected()?.id;
  enqueue(() => isAccepted(findShot(id)) && step(findShot(id)));
};

/** Only what can be drafted again can be pinned. */
export const canPin = (shot) => shot.isCutaway !== state.draft.isFilm;

export const toggleSound = (shot) =>
  shot?.preview?.hasAudio && act("set_sound", { id: shot.id, is_on: !shot.keepsAudio });

export const remove = onAccepted(({ id }) => act("remove", { id }));
export const swap = onAccepted(({ id }) => act("swap", { id }).then(() => select(BEST)));
export const shift = (step) => onAccepted(({ id }) => act("shift", { id, step }));
export const switchSound = onAccepted(toggleSound);
export const pin = onAccepted(
  (shot) => canPin(shot) && act("pin", { id: shot.id, is_pinned: !shot.isPinned }),
);

/** Puts the selected card or clip of the bin at the place. */
export function accept() {
  const shot = selected();
  if (!shot || isAccepted(shot)) return;
  enqueue(async () => {
    await waitUntilExact(shot.id);
    const [before, isSwap] = [new Set(state.accepted.map(({ id }) => id)), state.place.replaces];
    await act(state.panel === "bin" ? "add" : "accept", { id: shot.id });
    const added = state.accepted.find(({ id }) => !before.has(id));
    if (isSwap && added) select(added.id);
    else if (state.panel !== "bin" && selected()?.id === shot.id) select(BEST);
  });
}

export function reject() {
  const shot = selected();
  if (!shot || !(isAccepted(shot) || state.cards.includes(shot))) return;
  select(shot.id);
  send("reject", { id: shot.id });
}

const toggle = (name, text, key, onclick) =>
  h("button.toggle", { onclick }, icon(name), text, h("kbd", {}, key));

const notice = h("div");
const facts = h("div.facts");
const pinButton = toggle("pin", "Pin", "F", pin);
const soundButton = toggle("sound", "Sound", "M", switchSound);
const switches = h(
  "div.row.switches",
  {},
  pinButton,
  soundButton,
  h("span.spacer"),
  signButton("‹", "Move earlier (,)", shift(-1)),
  h("span.dim", {}, "Move"),
  signButton("›", "Move later (.)", shift(1)),
);
const buttons = {
  reject: singleClickButton("Reject", "X", reject),
  remove: singleClickButton("Remove", "Del", remove),
  swap: button("Swap", "S", swap),
  accept: singleClickButton("Accept", "Enter", accept, ".strong"),
};
const choices = h("div.row.choices", {}, Object.values(buttons));
const inspector = h(
  "section.inspector",
  { ariaLabel: "The selected shot" },
  facts,
  switches,
  choices,
);

export function startActions() {
  byId("actions").append(notice, inspector);
}

function leftBehind(count) {
  const text = `${pluralise(count, "shot")} that you accepted before the edit changed ${count > 1 ? "are" : "is"} not in it.`;
  return h(
    "p.notice",
    {},
    text,
    button("Bring here", "", () => send("adopt_draft")),
  );
}

export function renderActions() {
  const shot = selected();
  const [isInEdit, isInBin] = [isAccepted(shot), state.panel === "bin"];
  notice.hidden = !state.leftBehind;
  renderList(notice, [state.leftBehind].filter(Boolean), leftBehind);
  inspector.hidden = !shot;
  if (!shot) return;
  inspector.classList.toggle("accepted", isInEdit);
  facts.hidden = switches.hidden = buttons.remove.hidden = buttons.swap.hidden = !isInEdit;
  renderList(facts, isInEdit ? [shot] : [], () =>
    h(
      "div",
      {},
      h("div.row", {}, h("h3", { title: shot.name }, shot.name), tags(shot)),
      reasons(shot),
    ),
  );
  Object.assign(pinButton, { hidden: !canPin(shot), ariaPressed: shot.isPinned });
  Object.assign(soundButton, { disabled: !shot.preview?.hasAudio, ariaPressed: shot.keepsAudio });
  buttons.reject.hidden = isInBin && !isInEdit;
  Object.assign(buttons.accept, { hidden: isInEdit, disabled: !shot.preview });
  const label = state.place.replaces ? "Use this instead" : isInBin ? "Add to the edit" : "Accept";
  buttons.accept.firstChild.data = label;
}
