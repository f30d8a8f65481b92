// The settings, with the downloads and the checks of this computer.

import { h, renderList } from "../common/dom.js";
import { buttonRow, closeButton, openModal } from "../common/modal.js";
import { chooseFile } from "../common/picker.js";
import { showProgress } from "../common/progress.js";
import { send, state } from "../common/server.js";
import { downloadList, totalSize } from "./downloads.js";

const SPEECH_MODELS = [
  ["", "Standard"],
  ["small", "A smaller download, slower and with more mistakes"],
  ["base", "A small download, with many mistakes"],
  ["tiny", "The smallest download, with the most mistakes"],
];
const MODEL_LABELS = { "next-shot": "Model for shots", stories: "Model for chapters and shorts" };
const MODEL_NAMES = { shipped: "The one that comes with nextcut", nearest: "Most alike first" };

export function showSettings() {
  const [fields, downloads, checks] = [h("div.fields"), h("div"), h("div")];
  const update = () => {
    renderFields(fields);
    renderDownloads(downloads);
    renderChecks(checks);
  };
  const sections = h(
    "div.sections",
    { tabIndex: 0, role: "group", ariaLabel: "Settings" },
    fields,
    h("h3", {}, "Downloads"),
    downloads,
    h("h3", {}, "This computer"),
    checks,
  );
  const close = closeButton("Close", { autofocus: true });
  openModal("Settings", [sections, buttonRow(close)], { kind: ".settings", update });
  send("check_installation");
}

function renderFields(parent) {
  const { outputFolder, speechModel, models, error } = state.settings;
  const choices = (names) => names.map((name) => [name, MODEL_NAMES[name] ?? name]);
  const menus = [
    ["Transcription in new projects", SPEECH_MODELS, speechModel, "set_speech_model", {}],
    ...models.map(([kind, name, names]) => [
      MODEL_LABELS[kind],
      choices(names),
      name,
      "set_model",
      { kind },
    ]),
  ];
  // A menu is not built again when its value changes, so that it keeps the focus.
  const items = [
    { outputFolder },
    ...menus.map(([label, options]) => ({ label, options })),
    { error },
  ];
  renderList(parent, items, (item) => {
    if ("outputFolder" in item) return outputRow(outputFolder);
    if ("error" in item) return h("p.error", { hidden: !error }, error);
    const [, , , action, values] = menus.find(([label]) => label === item.label);
    const select = h(
      "select",
      {},
      item.options.map(([value, text]) => h("option", { value }, text)),
    );
    select.onchange = () => send(action, { ...values, name: select.value });
    return h("label", {}, item.label, select);
  });
  parent.querySelectorAll("select").forEach((select, index) => {
    select.value = menus[index][2];
  });
}

function outputRow(current) {
  const set = (folder) => send("set_output_folder", { folder });
  const choose = async () => {
    const folder = await chooseFile({ title: "Choose a folder for results", kinds: ["folder"] });
    if (folder) set(folder);
  };
  return h(
    "div",
    {},
    "Results are saved",
    h(
      "div.row",
      {},
      h("span.name.spacer", { title: current }, current || "Beside their source"),
      h("button", { onclick: choose }, "Choose a folder…"),
      current && h("button", { onclick: () => set(null) }, "Beside the source"),
    ),
  );
}

function fetchRow() {
  return h(
    "div.job",
    {},
    h(
      "div",
      {},
      h("progress"),
      h("p.row.dim", {}, h("span.stage.name.spacer"), h("span.time-left")),
    ),
    h("button.quiet", { onclick: () => send("cancel_download") }, "Cancel"),
  );
}

function renderDownloads(parent) {
  const { fetch, downloads: check } = state.statuses;
  const [missing, isFetching] = [state.downloads?.all, fetch.kind === "working"];
  const error = [fetch, check].find(({ kind }) => kind === "failed")?.text;
  renderList(parent, [isFetching || [missing, error]], () => {
    if (isFetching) return fetchRow();
    const problem = error && h("p.error", {}, error);
    if (!missing) return problem || h("p.dim", {}, "Checking…");
    if (!missing.length) return h("p.dim", {}, "All models are here, so nextcut works offline.");
    const now = h(
      "button",
      { onclick: () => send("download_all") },
      `Download all now (${totalSize(missing)})`,
    );
    const about = "These models come from huggingface.co when they are first needed.";
    return h(
      "div.stack",
      {},
      h("p.dim", {}, about),
      downloadList(missing),
      problem,
      h("div", {}, now),
    );
  });
  if (isFetching) showProgress(parent, fetch);
}

function renderChecks(parent) {
  const row = ({ subject, detail, remedy }) => [
    h("dt.dim", {}, subject),
    h("dd", {}, detail, remedy && h("p.warning", {}, remedy)),
  ];
  const { kind, text } = state.statuses.doctor;
  renderList(parent, [[state.findings, kind === "failed" && text]], ([findings, error]) => {
    if (error) return h("p.error", {}, error);
    return findings.length ? h("dl", {}, findings.flatMap(row)) : h("p.dim", {}, "Checking…");
  });
}
