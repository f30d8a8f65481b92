// The timelines that Resolve's menu has exported.

import { byId, h, renderList, toast } from "../common/dom.js";
import { act, state } from "../common/server.js";
import { followOnlyJob } from "./navigation.js";
import { askForJob } from "./new_project.js";

export function renderInbox() {
  byId("inbox").hidden = !state.inbox.length;
  renderList(byId("exports"), state.inbox, row);
}

function row({ id, name }) {
  const onclick = () => take(id).catch((error) => toast(error.message));
  return h(
    "li.job",
    {},
    h("b.name.spacer", {}, name),
    h("button.strong", { ariaLabel: `Use: ${name}`, onclick }, "Use"),
  );
}

async function take(id) {
  await act("take_export", { id });
  await askForJob([state.takenExport], followOnlyJob);
}
