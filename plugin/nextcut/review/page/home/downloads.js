// Words the models that have yet to be downloaded. A row is [purpose, megabytes].

import { h } from "../common/dom.js";

const formatSize = (megabytes) =>
  megabytes < 1000 ? `${megabytes} MB` : `${(megabytes / 1000).toFixed(1)} GB`;

export const totalSize = (rows) => formatSize(rows.reduce((sum, [, size]) => sum + size, 0));

export const downloadList = (rows) =>
  h(
    "ul.sizes",
    {},
    rows.map(([purpose, size]) => h("li", {}, purpose, h("span", {}, formatSize(size)))),
  );

/** Says what a job will download, and what other features may. */
export function downloadNotice({ now, later }) {
  const others = later.map(([purpose, size]) => `${purpose.toLowerCase()} (${formatSize(size)})`);
  return [
    ...(now.length
      ? [
          h("b", {}, `This job first downloads up to ${totalSize(now)} of models`),
          h("p.dim", {}, "They come from huggingface.co, once. Your footage is not sent anywhere."),
          downloadList(now),
        ]
      : []),
    later.length > 0 && h("p.dim", {}, `Later, only if your edit needs it: ${others.join(", ")}.`),
  ];
}
