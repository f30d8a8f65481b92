// Works out the rows of the timeline, and builds the clips in them.
//
// A row is {name, kind, items}. An item is {kind, at, until} with its frames of the result, and
// whatever else its element shows.

import { h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { POSTER, STRIP, stillImages } from "../common/previews.js";
import { state } from "../common/server.js";
import { editPreview, editTracks } from "./edit_tracks.js";
import { isAccepted, selected } from "./selection.js";
import { canPin } from "./shot_actions.js";

// In pixels: under these widths, clips are drawn as one, have no picture, and are no target.
const [MIN_CLIP, MIN_PICTURE] = [4, 36];
export const MIN_TARGET = 24;
const STILL_HEIGHT = 108;
const SVG = "http://www.w3.org/2000/svg";

/** Returns the user's clips that can be seen, with each run of tiny ones as a single item. */
function ownItems(clips, view, withPictures) {
  const items = [];
  for (const clip of clips.filter(view.shows)) {
    const [last, width] = [items.at(-1), view.widthOf(clip)];
    if (width >= MIN_CLIP) {
      // A clip's first frame is often black.
      const inner = Math.floor(Math.min((clip.until - clip.at) / 2, 2 * editPreview.rate));
      const still = withPictures && width >= MIN_PICTURE ? clip.first + inner : null;
      items.push({ ...clip, kind: "old", still });
    } else if (last?.kind === "many" && view.widthOf({ at: last.until, until: clip.at }) < 1) {
      last.until = clip.until;
    } else items.push({ ...clip, kind: "many" });
  }
  return items;
}

function newItem(shot, view) {
  const { id, name, at, until, preview, poster } = shot;
  // A keyframe is quicker to decode, if the shot has one before its poster frame.
  const slack = preview && Math.floor((poster - shot.first) / preview.rate);
  const isTarget = view.widthOf(shot) >= MIN_TARGET;
  const marks = [
    canPin(shot) && shot.isPinned && "pin",
    shot.isCutaway && shot.keepsAudio && "sound",
  ];
  const isReplaced = state.panel !== "draft" && state.place.replaces === id;
  return { kind: "new", id, name, at, until, preview, poster, slack, isTarget, marks, isReplaced };
}

/** Returns the selected card where it would go, unless that would hide what it moves aside. */
function pendingItem() {
  const [shot, { frame, kind, replaces }] = [selected(), state.place];
  const isCutaway = kind === "cutaways";
  const movesOthers =
    kind === "insert" || state.accepted.some((s) => s.at === frame && s.isCutaway === isCutaway);
  if (!shot?.preview || isAccepted(shot) || replaces || movesOthers) return null;
  const frames = ((shot.end - shot.first) / shot.preview.rate) * state.result.rate;
  return { kind: "pending", name: shot.name, at: frame, until: frame + frames, isCutaway };
}

function musicItems({ name, beds, beats, bars }) {
  const whole = { kind: "beats", at: 0, until: state.result.frameCount, beats, bars };
  return [
    ...beds.map((bed) => ({ ...bed, kind: "music", name, length: bed.until - bed.at })),
    { ...whole, length: whole.until },
  ];
}

/** Returns the rows from the top down. `view` has shows(item) and widthOf(item). */
export function timelineRows(view) {
  const tracks = editTracks();
  const videos = tracks.filter((track) => !track.isAudio);
  const covered = (track) => track.clips.reduce((sum, clip) => sum + clip.until - clip.at, 0);
  const main = videos.toSorted((one, other) => covered(other) - covered(one))[0];
  const [shots, pending] = [state.accepted.filter(view.shows), pendingItem()];
  const added = (isCutaway) => [
    ...shots.filter((shot) => shot.isCutaway === isCutaway).map((shot) => newItem(shot, view)),
    ...(pending?.isCutaway === isCutaway ? [pending] : []),
  ];
  const ownRow = (track) => {
    const [isMain, kind] = [track === main, track.isAudio ? "audio" : "overlay"];
    const items = [...ownItems(track.clips, view, isMain), ...(isMain ? added(false) : [])];
    const name = track.name || (track.isAudio ? "Audio" : "Video");
    return { name, kind: isMain ? "main" : kind, items };
  };
  const hasSound = (shot) => !shot.isCutaway && shot.preview?.hasAudio;
  const sounds = shots.filter(hasSound).map(({ id, name, at, until, keepsAudio }) => {
    const isTarget = view.widthOf({ at, until }) >= MIN_TARGET;
    return { kind: "sound", id, name, at, until, keepsAudio, isTarget };
  });
  const { music } = state.draft;
  return [
    { name: "Cutaways", kind: "cutaways", items: added(true) },
    ...videos.toReversed().map(ownRow),
    !main && { name: "Shots", kind: "main", items: added(false) },
    ...tracks.filter((track) => track.isAudio).map(ownRow),
    { name: main ? "New sound" : "Sound", kind: "sounds", items: sounds },
    music && { name: "Music", kind: "bed", items: musicItems(music) },
  ].filter(Boolean);
}

const label = (name) => h("span.name", {}, name.replace(/\.\w+$/, ""));

/** Returns a drawing that is stretched over `length` frames. `paths` maps classes to path data. */
function drawing(length, paths) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${Math.max(1, length)} 1`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("aria-hidden", "true");
  for (const [name, data] of Object.entries(paths)) {
    const path = document.createElementNS(SVG, "path");
    path.setAttribute("d", data);
    path.classList.add(name);
    svg.append(path);
  }
  return svg;
}

const BUILDERS = {
  many: () => h("div.clip.old.many"),
  old: ({ name, still }) => {
    const query = { first: still, count: 1, height: STILL_HEIGHT };
    const image = still !== null && stillImages(editPreview, query, STRIP);
    return h("div.clip.old", { title: name }, image, label(name));
  },
  pending: ({ name }) => h("div.clip.pending", {}, label(name)),
  new: ({ id, name, preview, poster, slack, isTarget, marks, isReplaced }) => {
    if (!isTarget) return h("div.clip.new.tiny");
    const query = { first: poster, count: 1, height: STILL_HEIGHT, slack };
    const element = h(
      "div.clip.new",
      { title: name, role: "option", ariaLabel: name },
      preview && stillImages(preview, query, POSTER),
      label(preview ? name : "offline"),
      h("span.marks", {}, marks.filter(Boolean).map(icon)),
    );
    element.classList.toggle("missing", !preview);
    element.classList.toggle("replaced", isReplaced);
    element.dataset.id = id;
    return element;
  },
  sound: ({ id, name, keepsAudio, isTarget }) => {
    if (!isTarget) return h(keepsAudio ? "div.clip.sound.on" : "div.clip.sound");
    const title = `Switch the sound of ${name} ${keepsAudio ? "off" : "on"}`;
    const properties = { title, ariaLabel: title, tabIndex: -1 };
    const element = h("button.clip.sound", properties, icon(keepsAudio ? "sound" : "muted"));
    element.classList.toggle("on", keepsAudio);
    element.dataset.sound = id;
    return element;
  },
  music: ({ name, gain, length }, at) => {
    const top = Math.max(0.001, ...gain.map(([, value]) => value));
    const keys = gain.length ? gain : [[at, top]];
    const points = [[at, keys[0][1]], ...keys, [at + length, keys.at(-1)[1]]];
    const line = points.map(([frame, value]) => `L${frame - at} ${1 - value / top}`).join("");
    return h("div.clip.music", { title: name }, drawing(length, { level: `M0 1${line}V1z` }));
  },
  beats: ({ beats, bars, length }) => {
    const ticks = (frames, end) => frames.map((frame) => `M${frame} 0V${end}`).join("");
    return h(
      "div.clip.beats",
      {},
      drawing(length, { beat: ticks(beats, 0.4), bar: ticks(bars, 1) }),
    );
  },
};

/** Builds an item's element, which is not yet positioned. */
export const buildItem = (item, at) => BUILDERS[item.kind](item, at);
