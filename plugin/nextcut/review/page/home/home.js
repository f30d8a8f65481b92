// The home page's entry point.

import { byId, h, toast } from "../common/dom.js";
import { buttonRow, closeButton, openModal } from "../common/modal.js";
import { pollState, send, state, subscribe, until } from "../common/server.js";
import { renderInbox } from "./inbox.js";
import { JOBS, jobSummary } from "./job_names.js";
import { followOnlyJob, goIfReady, openProject } from "./navigation.js";
import { startProject } from "./new_project.js";
import { renderProjects } from "./projects.js";
import { renderQueue } from "./queue.js";
import { showSettings } from "./settings.js";

const main = document.querySelector("main");

function render() {
  if (state.endMessage) return renderEnd();
  renderInbox();
  renderQueue();
  renderProjects();
  main.hidden = !state.projects && state.statuses.cards.kind !== "failed";
  byId("tour").hidden = ["inbox", "working", "recent"].some((id) => !byId(id).hidden);
  main.classList.toggle("first", !byId("tour").hidden);
  goIfReady();
}

function renderEnd() {
  const lines = [h("h2", {}, state.endMessage), h("p.dim", {}, "You can close this tab.")];
  main.replaceChildren(h("div.empty", { role: "status" }, lines));
  main.hidden = false;
  byId("settings").hidden = byId("quit").hidden = true;
}

function quit() {
  const isBusy = state.jobs.some((job) => job.isBusy) || state.statuses.fetch.kind === "working";
  if (!isBusy) return send("quit");
  const advice =
    "Quitting stops it. An analysis goes on when you next start nextcut, but writing does not. " +
    "To let it finish, just close this tab.";
  const buttons = buttonRow(
    closeButton("Keep working", { autofocus: true }),
    h("button", { onclick: () => send("quit") }, "Stop and quit"),
  );
  openModal("nextcut is still at work", [h("p", {}, advice), buttons]);
}

pollState();
await until(() => state);
byId("tour").append(...Object.keys(JOBS).map((job) => h("li", {}, jobSummary(job))));
byId("choose").onclick = () => startProject(followOnlyJob).catch((error) => toast(error.message));
byId("settings").onclick = showSettings;
byId("quit").onclick = quit;
// A drive may have been connected, or a file moved, while the user was elsewhere.
addEventListener("focus", () => send("refresh"));
// A browser would leave this page to show a dropped file, and does not tell where that is.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  toast("A browser does not say where a dropped file is. Press Choose files, and pick it there.");
});
subscribe(render);
render();
send("refresh");
// The address of a review that has been closed leads here.
if (location.hash) {
  openProject(location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}
