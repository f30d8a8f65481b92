// Goes from the home page to a review, once that is ready.

import { act, enqueue, state } from "../common/server.js";

// The project to go to: {id, waitsForJob}.
let awaited = null;

export const jobOf = (id) => state.jobs.find((job) => job.id === id);

/** Opens a project, and goes there as soon as its page can be shown. */
export function openProject(id) {
  enqueue(async () => {
    await act("open", { id });
    awaited = { id, waitsForJob: false };
    goIfReady();
  });
}

/** Goes to the job that was just started when it has a result, unless there are others. */
export function followOnlyJob() {
  const busy = state.jobs.filter((job) => job.isBusy);
  const isOnly = busy.every((job) => job === state.jobs.at(-1));
  awaited = isOnly ? { id: state.jobs.at(-1).id, waitsForJob: true } : null;
  goIfReady();
}

export function goIfReady() {
  if (!awaited) return;
  const { id, waitsForJob } = awaited;
  const job = jobOf(id);
  const isEarly = job?.isBusy && job.hasEarlyStories;
  if (job?.isBusy && !isEarly && (waitsForJob || !job.isOpen)) return;
  awaited = null;
  // A user who is busy in a dialog is not pulled away.
  const hasResult = isEarly || job?.status.kind === "idle";
  const isUnwanted = !hasResult || document.querySelector("dialog[open]");
  if (job?.isOpen && !(waitsForJob && isUnwanted)) location.assign(`project/${id}/`);
}
