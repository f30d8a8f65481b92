"""Joins the face tracks of one shot into people, and holds them through the detector's misses."""

from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints, true_runs
from nextcut_engine.framing import boxes
from nextcut_engine.framing.stills import Stills

# A face gets this many votes at least twice, and in this fraction of the detector's looks at it.
# Foliage and patterns get fewer.
_CLEAR_VOTES, _MIN_CLEAR_SHARE = 8, 0.15
# Somebody who is seen for less than half of a shot, and less than this, is only passing through.
_MIN_SECONDS = 5
# A face is assumed to stay for this long where it was not tracked, and for longer as long as its
# part of the picture correlates this well with how it was.
_HOLD_SECONDS = 1.5
_MIN_LIKENESS = 0.6
# A face that is smaller than this fraction of the largest belongs to the background.
_MIN_RELATIVE_SIZE = 0.45
# The lips of a photo or a pattern change less than this.
_MIN_LIVE_CHANGE = 0.012
# A panel must be found in this fraction of a face's frames. Its edge is hidden beside a dark slide.
_MIN_PANEL_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Person:
    """Somebody in one shot. The arrays have a row for each of its samples."""

    # The face's box, which is interpolated where it was not tracked.
    faces: Floats
    is_present: Flags
    # As in `FaceMotion`, or NaN where the face was not tracked.
    lip_change: Floats
    lip_opening: Floats
    # The box of the webcam picture that holds the face, if it is only a part of the frame.
    panel: Floats | None = None
    # False for a photo of somebody.
    is_live: bool = True

    @property
    def size(self) -> float:
        """The face's usual height."""
        return float(np.median(boxes.sizes(self.faces[self.is_present])[:, 1]))


def find_people(faces: np.ndarray, stills: Stills, samples: Ints, rate: float) -> list[Person]:
    """Returns those whom a shot is about, from left to right.

    `faces` are rows of `FACE`, and `samples` are the frames at which the shot is sampled.
    """
    scale = np.tile(boxes.sizes(stills.whole), 2)
    faces = faces.copy()
    faces["box"] *= scale
    faces["panel"] *= scale
    tracks = [rows for rows in _join_tracks(faces, rate) if _is_face(rows)]
    tracks = [rows for rows in tracks if _is_live(rows)] or tracks
    people = [_person_of(rows, stills, samples, rate) for rows in tracks]
    seconds = (samples[-1] + 1 - samples[0]) / rate
    people = [p for p in people if p.is_present.mean() >= min(0.5, _MIN_SECONDS / seconds)]
    main = [person for person in people if not any(_is_behind(person, p) for p in people)]
    return sorted(main, key=lambda person: float(np.median(person.faces[:, 0])))


def _join_tracks(faces: np.ndarray, rate: float) -> list[np.ndarray]:
    """Appends each track to the earlier one that ended nearest to its start, if any is near."""
    faces = faces[np.argsort(faces, order=["track", "frame"])]
    tracks = np.split(faces, np.unique(faces["track"], return_index=True)[1])[1:]
    joined: list[list[np.ndarray]] = []
    for track in sorted(tracks, key=lambda rows: int(rows["frame"][0])):
        distances = [_distance(parts[-1][-1], track[0], rate) for parts in joined]
        if min(distances, default=1) < 1:
            joined[int(np.argmin(distances))].append(track)
        else:
            joined.append([track])
    return [np.concatenate(parts) for parts in joined]


def _distance(last: np.void, first: np.void, rate: float) -> float:
    """Returns how far one track starts from another's end, where 1 is too far for one person."""
    seconds = (first["frame"] - last["frame"]) / rate
    small, large = sorted(boxes.sizes(row["box"])[1] for row in (last, first))
    if seconds <= 0 or large > 1.7 * small:
        return np.inf
    shift = np.linalg.norm(boxes.centres(first["box"]) - boxes.centres(last["box"]))
    return float(shift / large / (0.8 + min(seconds, 1)))


def _is_face(rows: np.ndarray) -> bool:
    votes = rows["votes"][~np.isnan(rows["votes"])]
    return bool(np.sum(votes >= _CLEAR_VOTES) >= max(2, _MIN_CLEAR_SHARE * len(votes)))


def _is_live(rows: np.ndarray) -> bool:
    """Whether the face moves as a person's does, unlike one on a poster or a slide."""
    change = np.abs(np.nan_to_num(rows["lip_change"]))
    return bool(np.percentile(change, 90) > _MIN_LIVE_CHANGE)


def _is_behind(person: Person, other: Person) -> bool:
    """Whether somebody is only in the background of another person."""
    is_together = np.mean(other.is_present[person.is_present]) > 0.5
    return bool(is_together and person.size < _MIN_RELATIVE_SIZE * other.size)


def _person_of(rows: np.ndarray, stills: Stills, samples: Ints, rate: float) -> Person:
    frames = rows["frame"]
    index = np.minimum(np.searchsorted(frames, samples), len(frames) - 1)
    is_tracked = frames[index] == samples
    is_present = is_tracked.copy()
    for start, end in true_runs(~is_tracked):
        after = int(np.searchsorted(frames, samples[start]))
        for row in rows[max(0, after - 1) : after + 1]:
            is_present[start:end] |= _has_stayed(row, stills, samples, rate)[start:end]
    panels = rows["panel"][~np.isnan(rows["panel"][:, 0])]
    has_panel = len(panels) > _MIN_PANEL_SHARE * len(rows)
    return Person(
        faces=np.column_stack([np.interp(samples, frames, side) for side in rows["box"].T]),
        is_present=is_present,
        lip_change=np.where(is_tracked, rows["lip_change"][index], np.nan),
        lip_opening=np.where(is_tracked, rows["lip_opening"][index], np.nan),
        panel=np.median(panels, axis=0).astype(float) if has_panel else None,
        is_live=_is_live(rows),
    )


def _has_stayed(row: np.void, stills: Stills, samples: Ints, rate: float) -> Flags:
    """Returns whether a face that was tracked in one frame is taken to be there in each sample."""
    head_and_shoulders = boxes.grown(row["box"], 0.6, 0.4, 0.6, 1)
    is_alike = stills.likeness(head_and_shoulders, row["frame"]) > _MIN_LIKENESS
    is_soon = np.abs(samples - row["frame"]) <= _HOLD_SECONDS * rate
    return np.asarray(is_alike[stills.of_sample] | is_soon)
