// The jobs that are running or waiting.

import { byId, h, renderList } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { showProgress } from "../common/progress.js";
import { send, state } from "../common/server.js";
import { JOBS } from "./job_names.js";
import { openProject } from "./navigation.js";

const WAITING = { text: "Waiting for its turn", fraction: 0 };

export function renderQueue() {
  const busy = state.jobs.filter((job) => job.isBusy);
  const rows = busy.map(({ status: _, ...rest }) => rest);
  byId("working").hidden = !busy.length;
  renderList(byId("jobs"), rows, row);
  busy.forEach(({ isWaiting, status }, index) => {
    showProgress(byId("jobs").children[index], isWaiting ? WAITING : status);
  });
}

function row({ id, name, job, isWaiting, isWriting, isOpen, hasEarlyStories }) {
  const openText = hasEarlyStories ? "See the first stories" : "Open";
  const command = (text, onclick, properties) =>
    h("button.quiet", { ariaLabel: `${text}: ${name}`, onclick, ...properties }, text);
  return h(
    "li.job",
    {},
    icon(job),
    h(
      "div",
      {},
      h(
        "p.row",
        {},
        h("b.name", {}, name),
        h("span.dim", {}, isWriting ? "Writing" : JOBS[job].name),
      ),
      h("progress"),
      h("p.row.dim", {}, h("span.stage.name.spacer"), h("span.time-left")),
    ),
    isWaiting
      ? command("Start now", () => send("open", { id }))
      : command(openText, () => openProject(id), { disabled: !isOpen }),
    command("Cancel", () => send("cancel", { id })),
  );
}
