// The five jobs, in the user's words.

import { h } from "../common/dom.js";
import { icon } from "../common/icons.js";

// `lengths` holds the choices as [value, label], with the default first.
export const JOBS = {
  shorts: {
    name: "Shorts",
    about: "Find the passages of a long recording that stand on their own.",
    unit: ["short", "shorts"],
    lengths: [
      ["30-90", "30 to 90 seconds each"],
      ["15-30", "15 to 30 seconds each"],
      ["120-480", "2 to 8 minutes each"],
    ],
  },
  chapters: {
    name: "Chapters",
    about: "Split a long recording into its topics, and give each a title.",
    unit: ["chapter", "chapters"],
  },
  "first-cut": {
    name: "A first cut",
    about: "Turn raw footage into a short film that you can then rework.",
    unit: ["shot", "shots"],
    lengths: [
      ["60s", "1 minute"],
      ["30s", "30 seconds"],
      ["120s", "2 minutes"],
      ["300s", "5 minutes"],
    ],
  },
  "b-roll": {
    name: "B-roll",
    about: "Cover a talk with your own footage of what is being said.",
    unit: ["shot", "shots"],
  },
  "next-shot": {
    name: "The next shot",
    about: "Build an edit shot by shot, from the best five each time.",
    unit: ["shot", "shots"],
  },
};

/** Returns a job's icon, and its name with what it does. */
export const jobSummary = (job) => [
  icon(job),
  h("span.words", {}, h("b", {}, JOBS[job].name), h("span.dim", {}, JOBS[job].about)),
];
