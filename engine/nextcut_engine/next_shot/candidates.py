"""Finds a file's candidates: splits its coarse samples into shots, and those into segments."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.coarse_shots import CERTAIN_CUTS, POSSIBLE_CUTS, find_shot_starts
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.store import Media
from nextcut_engine.arrays import Flags
from nextcut_engine.next_shot.shot_features import ShotFeatures
from nextcut_proto.time import Span

# A handheld take shows something else after this long, so it counts as a new shot.
_MAX_SHOT_SECONDS = 12
_MIN_LEFTOVER_SECONDS = Fraction(1)


def find_candidates(
    media: Media, frames: FrameFeatures, used: Sequence[Span], target_seconds: Fraction
) -> Iterator[ShotFeatures]:
    """Yields a candidate for each segment of about `target_seconds` that is unused and not blank.

    Each has the shot that it belongs to as its `parent_shot`. A photo is one candidate.
    """
    if media.info.is_photo:
        if not used and not frames.is_blank[0]:
            yield ShotFeatures.of(media, Span(Fraction(0), target_seconds), frames, [0])
        return
    # Each row is read several times below, and converting from half precision is slow.
    frames = replace(frames, embedding=frames.embedding.astype(np.float32))
    possible_cuts = find_shot_starts(frames, POSSIBLE_CUTS)
    blank = frames.is_blank
    after_blank = np.append(False, blank[:-1])
    changes = possible_cuts | after_blank
    # In a file with no certain cut, which is a raw take, a change is only movement.
    is_edited = possible_cuts.any() and np.any(
        find_shot_starts(frames, CERTAIN_CUTS) & ~blank & ~after_blank
    )
    cuts = changes if is_edited else after_blank
    for free in media.info.span.without(used):
        rows = [row for row in frames.rows_in(free) if not blank[row]]
        is_short = bool(used) and free.duration < _MIN_LEFTOVER_SECONDS
        if is_short and not _is_another_shot(free, rows, frames, possible_cuts):
            continue
        for shot_rows in _group_rows(rows, frames, cuts, _MAX_SHOT_SECONDS):
            shot = ShotFeatures.of(media, free, frames, shot_rows)
            for segment_rows in _group_rows(shot_rows, frames, changes, float(target_seconds)):
                is_whole = segment_rows == shot_rows
                segment = shot if is_whole else ShotFeatures.of(media, free, frames, segment_rows)
                yield replace(segment, parent_shot=shot)


def _is_another_shot(
    leftover: Span, rows: Sequence[int], frames: FrameFeatures, cuts: Flags
) -> bool:
    """Returns whether cuts separate a short unused range from the used ranges around it.

    If they do, it is a shot of its own, and not a leftover of theirs.
    """
    if not rows or not leftover.start <= float(frames.seconds[rows[0]]) < leftover.end:
        return False
    steps = [row for row in (rows[0], rows[-1] + 1) if 0 < row < len(cuts)]
    return bool(steps) and bool(cuts[steps].all())


def drop_rejected(
    candidates: Iterable[ShotFeatures],
    media: Media,
    frames: FrameFeatures,
    rejected: Sequence[Span],
) -> Iterable[ShotFeatures]:
    """Drops the candidates that the user's rejections cover.

    A rejection covers the whole shot, and the same setup wherever the file returns to it.
    """
    if not rejected:
        return candidates
    rejected_views = [
        ShotFeatures.of(media, span, frames, frames.rows_in(span)) for span in rejected
    ]
    rejected_rows = {row for view in rejected_views for row in view.rows}
    shots = {
        candidate.parent_shot or candidate
        for candidate in find_candidates(media, frames, (), Fraction(1))
    }
    excluded_rows = {
        row for shot in shots if rejected_rows.intersection(shot.rows) for row in shot.rows
    }
    return [
        candidate
        for candidate in candidates
        if excluded_rows.isdisjoint(candidate.rows)
        and not any(map(candidate.is_same_setup, rejected_views))
    ]


def _group_rows(
    rows: Sequence[int], frames: FrameFeatures, breaks: Flags, seconds: float
) -> list[list[int]]:
    """Splits rows into runs. A new one starts at each break, and after `seconds`."""
    groups: list[list[int]] = []
    for row in rows:
        if (
            not groups
            or breaks[row]
            or frames.seconds[row] - frames.seconds[groups[-1][0]] >= seconds
        ):
            groups.append([])
        groups[-1].append(row)
    return groups
