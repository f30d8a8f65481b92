// Small line drawings, which take the colour of the text around them.

const SVG = "http://www.w3.org/2000/svg";
const PATHS = {
  folder: "M3 6h6l2 2h10v11H3z",
  video: "M3 5h18v14H3zM10 9l5 3-5 3z",
  audio: "M4 10v4M8 7v10M12 4v16M16 8v8M20 11v2",
  photo: "M3 5h18v14H3zM3 16l5-5 5 5 3-3 5 5M16 9h.01",
  timeline: "M3 6h9v5H3zM15 6h6v5h-6zM7 14h11v5H7z",
  subtitles: "M3 5h18v14H3zM7 12h4M14 12h3M7 15h10",
  up: "M12 19V5M6 11l6-6 6 6",
  close: "M6 6l12 12M18 6L6 18",
  pin: "M9 3h6v7l3 4H6l3-4zM12 14v7",
  sound: "M4 9h4l5-4v14l-5-4H4zM16 9a4 4 0 0 1 0 6M19 6a8 8 0 0 1 0 12",
  muted: "M4 9h4l5-4v14l-5-4H4zM17 9l5 6M22 9l-5 6",
  shorts: "M7 3h10v18H7zM11 9.5l3 2.5-3 2.5z",
  chapters: "M4 6h2M9 6h11M4 12h2M9 12h11M4 18h2M9 18h11",
  "first-cut": "M2 8h6v8H2zM10 8h4v8h-4zM16 8h6v8h-6z",
  "b-roll": "M2 14h20v6H2zM5 4h5v6H5zM14 4h5v6h-5z",
  "next-shot": "M2 8h9v8H2zM18 8v8M14 12h8",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("line-icon");
  path.setAttribute("d", PATHS[name]);
  svg.append(path);
  return svg;
}
