// Says that the stories are from only the part of the recording that is transcribed so far.

import { formatClock, h, toast } from "../common/dom.js";
import { state } from "../common/server.js";
import { setText } from "./controls.js";

const [heading, advice] = [h("b"), h("span")];
export const earlyNote = h("p", { id: "early", role: "status", hidden: true }, heading, advice);

export function renderEarly() {
  const { early, preview, search } = state;
  document.body.classList.toggle("early", Boolean(early));
  earlyNote.hidden = !early;
  if (!early) return;
  const [part, whole] = [early.end, preview.frameCount].map((n) => formatClock(n / preview.rate));
  const next = search.kind === "working" ? "More are coming, and these" : "These";
  setText(heading, `Stories from the first ${part} of ${whole}`);
  setText(advice, `${next} may change. ${early.refusal}`);
}

/** Returns whether the stories can be edited, and else tells the user why not. */
export function mayEdit() {
  if (state.early) toast(state.early.refusal);
  return !state.early;
}
