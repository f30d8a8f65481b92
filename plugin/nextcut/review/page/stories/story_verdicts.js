// Shows what the model thinks of each spoken short, and its note when few of them are good.

import { h } from "../common/dom.js";
import { state } from "../common/server.js";
import { setText } from "./controls.js";

const MEASURES = [
  ["standsAlone", "Stands alone", "The chance that it needs nothing before it, and ends its point"],
  ["interest", "Interest", "How much a stranger would want to hear it"],
];

export const noteOnFew = h("p", { id: "note-on-few", role: "status", hidden: true });

export function renderNoteOnFew() {
  setText(noteOnFew, state.noteOnFew);
  noteOnFew.hidden = !state.noteOnFew;
}

/** Returns the lines of a short's card: its measures, what speaks for it, and what to check. */
export function verdictLines(verdict) {
  const measures = MEASURES.flatMap(([key, name, title], index) => [
    index && " · ",
    h("span", { title }, `${name} `, h("b", {}, `${Math.round(100 * verdict[key])}%`)),
  ]);
  return [
    h("p.measures", {}, measures),
    verdict.strengths.length && h("p.strengths", {}, verdict.strengths.join(" · ")),
    ...verdict.checks.map((check) => h("p.check", {}, check)),
  ];
}
