"""The features of a range of a file, which may be a shot of the edit or a candidate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Floats, l2_normalize
from nextcut_engine.checkpoints import load_scale_head
from nextcut_engine.models.tcc.inputs import Shots
from nextcut_engine.next_shot.trimming import camera_movement
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span
from nextcut_proto.values import Scale

# Cosines of ResNet-50's features. Frames of one shot are typically at 0.85, and the shots on
# both sides of a cut at 0.6.
_SAME_SETUP = 0.84
SAME_SETUP_IF_FRAMED_ALIKE = 0.74
# Over speech, a shot this similar to the speaker's is that person from another angle.
SAME_SPEAKER = 0.76
# Only this much of a long clip, next to the cut, affects how the cut looks.
_NEAR_CUT_SECONDS = 5


@dataclass(frozen=True)
class QueryMatch:
    """The part of a candidate's file that shows what the text query asks for."""

    # The times of the first and the last in a run of matching samples. The last is infinite if
    # the run reaches the end of the file.
    first_seconds: float
    last_seconds: float
    # Whether no other candidate matches much more clearly.
    is_among_best: bool


@dataclass(frozen=True, eq=False)
class ShotFeatures:
    """The features of one shot or candidate, pooled over its sampled frames.

    Instances compare and hash by identity.
    """

    media: Media
    # A shot's own range; for a candidate, the unused range that it may be cut from.
    span: Span
    # The time in the file that represents it. A candidate is trimmed around this.
    anchor: Fraction
    # The rows of the `FrameFeatures` that it was pooled from.
    rows: tuple[int, ...]
    # The mean ResNet-50 embedding, L2-normalised.
    embedding: Floats
    # The mean hue histogram.
    hue: Floats
    # The mean colours on a coarse grid, which say where things are in the frame.
    layout: Floats
    # Where it lies on the scale head's axis.
    scale_position: float
    # That of the sharpest sample.
    sharpness: float
    # The longer shot of which a candidate is one segment. The model scores shots, not segments.
    parent_shot: "ShotFeatures | None" = None
    # Camera shake in frame widths a second. It is measured only for shots of the edit.
    jitter: float = 0
    # None if there is no text query, or if this does not match it.
    match: QueryMatch | None = None

    @classmethod
    def of(
        cls, media: Media, span: Span, frames: FrameFeatures, rows: Sequence[int]
    ) -> "ShotFeatures":
        """Pools these rows of a file's frame features. The middle one becomes the anchor."""
        index = list(rows)
        embeddings = frames.embedding[index].astype(np.float32)
        anchor = Fraction(frames.seconds[index[len(index) // 2]]).limit_denominator(10**6)
        return cls(
            media=media,
            span=span,
            anchor=min(max(anchor, span.start), span.end),
            rows=tuple(rows),
            embedding=l2_normalize(_mean_row(embeddings)),
            hue=_mean_row(frames.hue[index]),
            layout=_mean_row(frames.colour_layout[index]),
            scale_position=load_scale_head().position_of(embeddings),
            sharpness=float(frames.sharpness[index].max()),
        )

    def with_match(self, match: QueryMatch | None) -> "ShotFeatures":
        """Returns a copy that has this match, with its anchor moved into the matching part."""
        if match is None:
            return self
        seconds = min(max(float(self.anchor), match.first_seconds), match.last_seconds)
        anchor = Fraction(seconds).limit_denominator(10**6)
        return replace(self, anchor=min(max(anchor, self.span.start), self.span.end), match=match)

    @property
    def match_seconds(self) -> tuple[float, float]:
        """The times between which its file shows the query. They are endless without a match."""
        match = self.match
        return (match.first_seconds, match.last_seconds) if match else (-np.inf, np.inf)

    @cached_property
    def scale(self) -> Scale:
        """Its shot scale. Of a large bin, only the shortlist needs it."""
        return load_scale_head().scale_at(self.scale_position)

    @cached_property
    def scale_probabilities(self) -> Floats:
        """The probabilities of the five scales, closest first."""
        return load_scale_head().probabilities_at(self.scale_position)

    @cached_property
    def _framing(self) -> Floats:
        return l2_normalize(self.layout - self.layout.mean())

    @cached_property
    def coarse_hue(self) -> Floats:
        """The hue histogram in bins that are wide enough to tolerate a slight regrade."""
        return np.asarray(self.hue.reshape(-1, 6).sum(axis=1))

    def similarity(self, other: "ShotFeatures") -> float:
        """Returns the cosine of the two embeddings."""
        return float(self.embedding @ other.embedding)

    def colour_similarity(self, other: "ShotFeatures") -> float:
        """Returns the overlap of the two hue histograms, from 0 to 1."""
        return float(np.sqrt(self.coarse_hue * other.coarse_hue).sum())

    def repeats(self, other: "ShotFeatures") -> bool:
        """Returns whether a viewer would take the two for one shot."""
        is_same_shot = self.parent_shot is not None and self.parent_shot is other.parent_shot
        return is_same_shot or self.is_same_setup(other)

    def is_same_setup(self, other: "ShotFeatures") -> bool:
        """Returns whether both show the same subject from the same place.

        That is true of a copy, of a retake, and of more of the same take.
        """
        similarity = self.similarity(other)
        if similarity < SAME_SETUP_IF_FRAMED_ALIKE:
            return False
        framing = self._framing @ other._framing
        return bool(
            framing > 0.85 or (similarity > _SAME_SETUP and self.colour_similarity(other) > 0.75)
        )


def _mean_row(rows: Floats) -> Floats:
    """Returns the mean in float32. For a few rows, `mean` spends most of its time on checks."""
    return np.asarray(np.add.reduce(rows, dtype=np.float32) / len(rows))


# A function that returns the features of a range of a file.
ShotFeatureLoader = Callable[[AnalysisStore, Media, Span, Task], ShotFeatures]


def stack_shots(shots: Sequence[ShotFeatures]) -> Shots:
    """Stacks the features of several shots into the arrays that TCC takes."""
    return Shots(
        embeddings=np.stack([shot.embedding for shot in shots]),
        hue=np.stack([shot.hue for shot in shots]),
        scale=np.stack([shot.scale_probabilities for shot in shots]),
    )


def _ending_of(span: Span) -> Span:
    return Span(max(span.start, span.end - _NEAR_CUT_SECONDS), span.end)


def load_coarse_features(
    store: AnalysisStore, media: Media, span: Span, task: Task
) -> ShotFeatures:
    """Returns the features of a range's last seconds, from the coarse analysis.

    This decodes nothing for a file that is already indexed, as the bin's files are.
    """
    frames = store.frame_features(media, task)
    return ShotFeatures.of(media, span, frames, frames.rows_in(_ending_of(span)))


def load_exact_features(
    store: AnalysisStore, media: Media, span: Span, task: Task, at_its_start: bool = False
) -> ShotFeatures:
    """Returns the features of a clip's last seconds, or of its first, from the exact analysis.

    If there is a cut in those seconds, only the shot at the clip's edge counts. The result includes
    that shot's `jitter`.
    """
    if media.info.is_photo:
        return ShotFeatures.of(media, span, store.frame_features(media, task), [0])
    if at_its_start:
        near = Span(span.start, min(span.end, span.start + _NEAR_CUT_SECONDS))
    else:
        near = _ending_of(span)
    exact = store.exact_analysis(media, near, task, with_features=True)
    if not exact.shots:
        frames = store.frame_features(media, task)
        return ShotFeatures.of(media, span, frames, frames.rows_in(near))
    # The clip may be a finished video with cuts of its own, or overrun its shot by a frame.
    min_duration = min(Fraction(1, 3), near.duration / 2)
    shown = [s for s in exact.shots if (part := s.overlap(near)) and part.duration >= min_duration]
    nearest = min(
        exact.shots, key=lambda shot: max(shot.start - near.middle, near.middle - shot.end)
    )
    shot = shown[0 if at_its_start else -1] if shown else nearest
    rows = exact.features.rows_in(shot)
    inside = [row for row in rows if near.start <= exact.features.seconds[row] < near.end]
    features = ShotFeatures.of(media, span, exact.features, inside or rows)
    visible = shot.overlap(near) or shot
    first, end = exact.nearest_frame(visible.start), exact.nearest_frame(visible.end)
    if first == end:
        return features
    jitter, _ = camera_movement(exact.seconds[first : end + 1], exact.camera_shift[first:end])
    return replace(features, jitter=float(np.median(jitter)))
