// The files that nextcut has written, which can be played and shown in their folder.

import { h } from "./dom.js";
import { buttonRow, closeButton, openModal } from "./modal.js";
import { send } from "./server.js";

/** Creates a button that shows a file in the system's file manager. */
export const showInFolderButton = ({ id }) =>
  h("button", { onclick: () => send("show_in_folder", { id }) }, "Show in folder");

/** Creates a list of files, where each video has a Play button. */
export function fileList(files, properties = {}) {
  const row = (file) =>
    h(
      "li.row",
      {},
      h("span.spacer", {}, file.name),
      file.isVideo &&
        h("button", { ariaLabel: `Play ${file.name}`, onclick: () => play(file) }, "Play"),
    );
  return h("ul.files", properties, files.map(row));
}

function play(file) {
  const source = { src: `finished/${file.id}`, ariaLabel: file.name };
  const video = h("video", { ...source, controls: true, autoplay: true, autofocus: true });
  video.onerror = () =>
    video.replaceWith(
      h("p.error", {}, "It cannot be played in this browser. Open it from its folder."),
    );
  const buttons = buttonRow(showInFolderButton(file), closeButton());
  openModal(file.name, [video, buttons], { kind: ".player" });
}
