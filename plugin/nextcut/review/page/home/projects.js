// The cards of the recent projects.

import { byId, h, pluralise, renderList } from "../common/dom.js";
import { fileList, showInFolderButton } from "../common/finished.js";
import { icon } from "../common/icons.js";
import { buttonRow, closeButton, openModal } from "../common/modal.js";
import { act, enqueue, send, state } from "../common/server.js";
import { JOBS } from "./job_names.js";
import { jobOf, openProject } from "./navigation.js";
import { showMissing } from "./relinking.js";

const AGES = [
  ["year", 365 * 86400],
  ["month", 30 * 86400],
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

export function renderProjects() {
  const idle = (state.projects ?? []).filter(({ id }) => !jobOf(id)?.isBusy);
  const cards = idle.map((project) => ({
    ...project,
    used: formatAge(Date.now() / 1000 - project.used),
  }));
  const { kind, text } = state.statuses.cards;
  Object.assign(byId("list-error"), { hidden: kind !== "failed", textContent: text });
  byId("recent").hidden = !cards.length && kind !== "failed" && !byId("removed").children.length;
  renderList(byId("projects"), cards, card);
}

function formatAge(seconds) {
  const [unit, size] = AGES.find(([, length]) => seconds >= length) ?? [];
  const words = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
  return unit ? words.format(-Math.floor(seconds / size), unit) : "just now";
}

/** Returns the project's state in words, and the class that colours it. */
function describe({ name, path, job, isNew, kept, missingCount, isSourceMissing, failure }) {
  if (isSourceMissing) return ["Moved, or its drive is not connected", ".warning"];
  if (failure) return [failure.replace(`${path}:`, () => `${name}:`), ".error"];
  if (missingCount)
    return [`${pluralise(missingCount, "file is", "files are")} missing`, ".warning"];
  if (isNew) return ["Not finished. Open it to go on.", ".dim"];
  return [kept === null ? "Ready to review" : `${pluralise(kept, ...JOBS[job].unit)} kept`, ""];
}

function card(project) {
  const { id, name, path, job, used, outputs } = project;
  const [summary, tone] = describe(project);
  const picture = project.hasThumbnail
    ? h("img", { src: `thumbnail/${id}`, alt: "", loading: "lazy", draggable: false })
    : icon(job);
  const onclick = () => (project.isSourceMissing ? showMissing(project) : openProject(id));
  const isFailed = project.failure && !project.isSourceMissing;
  const command = (text, action) =>
    h("button", { ariaLabel: `${text}: ${name}`, onclick: action }, text);
  return h(
    "li.project",
    {},
    h(
      "button.open",
      { title: path, onclick },
      h("span.picture", {}, picture),
      h("b.name", {}, name),
      h("span.name.dim", {}, `${JOBS[job].name} · ${used}`),
    ),
    h(`p${tone}`, {}, summary),
    h(
      "div.row",
      {},
      project.missingCount > 0 && command("Find files", () => showMissing(project)),
      isFailed && command("Try again", onclick),
      outputs.length > 0 &&
        command(pluralise(outputs.length, "result"), () => showResults(project)),
    ),
    h(
      "button.remove",
      {
        title: "Take it off this list",
        ariaLabel: `Take ${name} off this list`,
        onclick: () => remove(project),
      },
      icon("close"),
    ),
  );
}

function remove({ id, name }) {
  const undo = () => {
    byId("removed").replaceChildren();
    send("hide", { id, is_hidden: false });
  };
  enqueue(async () => {
    await act("hide", { id });
    const button = h("button", { onclick: undo }, "Undo");
    const note = h("span.name.dim", {}, `${name} is off the list. No file was deleted.`);
    byId("removed").replaceChildren(note, button);
    renderProjects();
    button.focus();
  });
}

function showResults({ name, outputs }) {
  const folders = [...new Set(outputs.map((file) => file.folder))];
  const section = (folder) => {
    const files = outputs.filter((file) => file.folder === folder);
    const heading = h("div.row", {}, h("p.dim.spacer", {}, folder), showInFolderButton(files[0]));
    return [heading, fileList(files)];
  };
  const close = closeButton("Close", { autofocus: true });
  openModal(`Written from ${name}`, [...folders.flatMap(section), buttonRow(close)]);
}
