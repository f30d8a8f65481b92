// The user's own tracks, at their frames of the result. They are fetched once.
//
// A track is {name, isAudio, clips}, lowest first. A clip is {name, at, until, first}, where
// `first` is its first frame in the edit's own preview.

import { get, state } from "../common/server.js";

const outline = await (await get("outline")).json();
let [tracks, tracksKey] = [[], null];

/** The preview of the edit without anything new. */
export const editPreview = outline.preview;

/** Returns the parts of a clip, each moved later by the inserts before it. */
function partsOf([first, end, name]) {
  const parts = [];
  let [start, moved] = [first, 0];
  for (const insert of state.inserts) {
    const cut = insert.at - moved;
    if (cut >= end) break;
    if (cut > start) parts.push({ name, at: start + moved, until: insert.at, first: start });
    [start, moved] = [Math.max(start, cut), moved + insert.until - insert.at];
  }
  return [...parts, { name, at: start + moved, until: end + moved, first: start }];
}

export function editTracks() {
  const key = JSON.stringify(state.inserts);
  if (key !== tracksKey) {
    tracks = outline.tracks.map((track) => ({ ...track, clips: track.clips.flatMap(partsOf) }));
    tracksKey = key;
  }
  return tracks;
}

/** Returns the lists of clips with a picture, the user's and the new, from the bottom up. */
function pictureLayers() {
  const own = editTracks().filter((track) => !track.isAudio);
  const added = (isCutaway) => state.accepted.filter((shot) => shot.isCutaway === isCutaway);
  return [...own.map((track) => track.clips), added(false), added(true)];
}

/** Returns the name of the top clip at a frame of the result. */
export function nameAt(frame) {
  const isThere = (clip) => clip.at <= frame && frame < clip.until;
  return (
    pictureLayers()
      .findLast((clips) => clips.some(isThere))
      ?.find(isThere).name ?? ""
  );
}

/** Returns the frames at which any picture starts or ends, in no order. */
export const cutFrames = () => [
  0,
  ...pictureLayers().flatMap((clips) => clips.flatMap((clip) => [clip.at, clip.until])),
];
