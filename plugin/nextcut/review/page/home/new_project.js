// Starts a project: first the files, and then the job.

import { h, pluralise, renderList } from "../common/dom.js";
import { buttonRow, closeButton, openModal } from "../common/modal.js";
import { chooseFile } from "../common/picker.js";
import { act, send, state } from "../common/server.js";
import { downloadNotice, totalSize } from "./downloads.js";
import { JOBS, jobSummary } from "./job_names.js";

const FOOTAGE = ["folder", "video", "photo"];

const nameOf = (paths) =>
  paths.length > 1 ? pluralise(paths.length, "item") : paths[0].split(/[\\/]/).at(-1) || paths[0];

/** Asks for files and a job, and queues it. `onStart` is called once that is done. */
export async function startProject(onStart) {
  const title = "Choose videos, a folder of clips or a timeline";
  const kinds = [...FOOTAGE, "audio", "timeline", "subtitles"];
  const paths = await chooseFile({ title, kinds, multiple: true });
  if (paths) await askForJob(paths, onStart);
}

/** Asks for the job to do with these files, and queues it. */
export async function askForJob(paths, onStart) {
  await act("offer_jobs", { paths });
  new JobDialog(paths, state.offeredJobs, onStart);
}

class JobDialog {
  #footage = [];
  #isStarting = false;
  #options = h("div.options");
  #downloads = h("div.downloads", { role: "status" });
  #error = h("p.error", { role: "alert" });
  #start = h("button.strong", { onclick: () => this.#queue() });

  /** `offered` gives each job that suits the files, and how it uses other footage. */
  constructor(paths, offered, onStart) {
    Object.assign(this, { paths, offered, onStart, job: Object.keys(offered)[0] });
    const choices = Object.keys(offered).map((job) => this.#choice(job));
    const children = [
      h("div.choices", { role: "radiogroup", ariaLabel: "Job" }, choices),
      this.#options,
      this.#downloads,
      this.#error,
      buttonRow(closeButton("Cancel"), this.#start),
    ];
    const title = `What do you want to make from ${nameOf(paths)}?`;
    this.dialog = openModal(title, children, {
      kind: ".new-project",
      update: () => this.#render(),
    });
  }

  #choice(job) {
    const radio = h("input", { type: "radio", name: "job", checked: job === this.job });
    radio.onchange = () => {
      this.job = job;
      this.#render();
    };
    radio.onkeydown = ({ key }) => {
      if (key === "Enter") this.#start.click();
    };
    return h("label", {}, jobSummary(job), radio);
  }

  #render() {
    const { kind, text } = state.statuses.downloads;
    const needs = state.downloads?.byJob[this.job];
    const isKnown = needs && kind === "idle";
    renderList(this.#options, [[this.job, this.#footage]], () => this.#optionsRow());
    renderList(this.#downloads, [[kind, isKnown ? needs : null]], () => {
      if (isKnown) return h("div", {}, downloadNotice(needs));
      if (kind !== "failed") return h("p.dim", {}, "Checking whether anything must be downloaded…");
      const retry = () => send("offer_jobs", { paths: this.paths });
      return h(
        "div.row",
        {},
        h("p.error.spacer", {}, text),
        h("button", { onclick: retry }, "Try again"),
      );
    });
    const lacksFootage = this.offered[this.job] === "needed" && !this.#footage.length;
    const size = isKnown && needs.now.length > 0 && totalSize(needs.now);
    this.#start.textContent = size ? `Download ${size} and start` : "Start";
    this.#start.disabled = !isKnown || lacksFootage || this.#isStarting;
  }

  #optionsRow() {
    const { lengths } = JOBS[this.job];
    if (lengths) {
      const options = lengths.map(([value, label]) => h("option", { value }, label));
      return h("label.row", {}, "Length", h("select", {}, options));
    }
    if (!this.offered[this.job]) return h("div");
    const none = this.offered[this.job] === "needed" ? "None chosen yet" : "The timeline's own";
    return h(
      "div.row",
      {},
      "Footage",
      h("button", { onclick: () => this.#chooseFootage() }, "Choose footage…"),
      h("span.name.dim", {}, this.#footage.length ? nameOf(this.#footage) : none),
    );
  }

  async #chooseFootage() {
    const title = "Choose the footage to take shots from";
    this.#footage = (await chooseFile({ title, kinds: FOOTAGE, multiple: true })) ?? this.#footage;
    this.#render();
  }

  async #queue() {
    const length = this.#options.querySelector("select")?.value ?? "";
    this.#isStarting = true;
    this.#render();
    try {
      await act("start", { paths: this.paths, job: this.job, footage: this.#footage, length });
      this.dialog.close();
      this.onStart();
    } catch (error) {
      this.#error.textContent = error.message;
      this.#isStarting = false;
      this.#render();
    }
  }
}
