"""Gathers the coarse frame features of all a recording's video clips on the recording's clock."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.coarse_shots import TRUNET_SHOTS, VIEW_CHANGES, find_shot_starts
from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.skim import FileSamples
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags, Floats, Ints, l2_normalize, true_runs
from nextcut_engine.encoders.resnet import text_probability
from nextcut_engine.media.packet_hints import PacketHints
from nextcut_engine.models.trunet.inputs import VideoStream
from nextcut_engine.recording.composition import Composition, trim_clips
from nextcut_engine.runtime.parallel import thread_map
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span

# Scales the texture features so that they vary as much within a film as the embeddings do.
_TEXTURE_GAIN = 4
_TEXT_THRESHOLD = 0.3
# A plain background has less than this between neighbouring layout cells, and in contrast.
_MAX_PLAIN_STEP, _MAX_PLAIN_CONTRAST = 15, 50
# Consecutive samples that are more similar than this show a still image.
_FROZEN_SIMILARITY = 0.985
# A cut often lies exactly on a sample, whose time is a rounded float, so spans get this margin.
_ROUNDING_SECONDS = Fraction(1, 20)
# A view that recurs with this similarity for this fraction of the time is the studio, and not an
# event.
_STUDIO_SIMILARITY, _STUDIO_FRACTION = 0.85, 0.12
_COMPARED_VIEWS = 300
# If the gaps in which a new view comes fill more of the time than this, each says little.
_MAX_SLIDE_SHARE = 0.25


@dataclass(frozen=True)
class VideoFeatures:
    """The sampled frames of a recording, in the order in which they play.

    The arrays have one row for each sample, except `sample_by_second`. The properties have one flag
    for each second.
    """

    # Its `seconds` are media times. Use `times` for the recording's clock.
    frame_features: FrameFeatures
    # Each sample's index in the composition's `video_clips`, and its row in its file's samples.
    clip_indexes: Ints
    file_rows: Ints
    # For each second, the sample that represents it, or -1 in a gap of the timeline.
    sample_by_second: Ints
    # Each sample's time in the recording.
    times: Floats
    # The time from which each sample represents the video: its clip's start, or else halfway from
    # the sample before.
    starts: Floats
    # The probability that each sample shows text.
    text_probability: Floats
    # As in `FileSamples`, on the recording's clock and in order.
    unseen: tuple[Span, ...]
    # The spans that were asked for in detail, or None if the samples are the coarse tier's.
    needed: tuple[Span, ...] | None
    # The embeddings of samples from all over the recording, which tell how often a view recurs.
    # Spans that are seen later do not change them, and so cannot affect each other.
    views: Floats
    # By each file's hash.
    hints: Mapping[str, PacketHints]

    @classmethod
    def of(
        cls,
        store: AnalysisStore,
        recording: Composition,
        seconds: int,
        task: Task,
        needed: Sequence[Span] | None = None,
    ) -> "VideoFeatures | None":
        """Collects the samples of a recording `seconds` long. Without video, returns None.

        If only some spans are `needed` in detail, the rest may be skimmed.
        """
        samples_by_file = _sample_files(store, recording, needed, task)
        parts, clip_indexes, starts, all_times = [], [], [], []
        unseen: list[Span] = []
        rows: list[int] = []
        by_second = np.full(seconds, -1)
        for index, clip in enumerate(recording.video_clips):
            features = (samples := samples_by_file[clip.media.sha256]).features
            clip_rows = features.rows_in(clip.span)[:: -1 if clip.is_reversed else 1]
            # A short clip's only sample may lie outside it.
            times = np.array(
                [float(clip.position_of(Fraction(t))) for t in features.seconds[clip_rows]]
            ).clip(float(clip.position.start), float(clip.position.end))
            first, end = round(clip.position.start), round(clip.position.end)
            end = seconds if clip.position.end == recording.duration else end
            midpoints = (times[1:] + times[:-1]) / 2
            clip_seconds = np.arange(first, min(max(end, first + 1), seconds))
            by_second[clip_seconds] = len(rows) + np.searchsorted(midpoints, clip_seconds + 0.5)
            starts += [float(clip.position.start), *midpoints]
            parts.append(features.take(clip_rows))
            unseen += (
                Span(*sorted(map(clip.position_of, (gap.start, gap.end))))
                for gap in samples.unseen_in(clip.span)
            )
            clip_indexes += [index] * len(clip_rows)
            rows += clip_rows
            all_times += times.tolist()
        if not parts:
            return None
        features = FrameFeatures.joined(parts)
        return cls(
            frame_features=features,
            clip_indexes=np.array(clip_indexes),
            file_rows=np.array(rows),
            sample_by_second=by_second,
            times=np.array(all_times),
            starts=np.array(starts),
            text_probability=text_probability(features.embedding.astype(np.float32), task),
            unseen=tuple(sorted(unseen)),
            needed=None if needed is None else tuple(needed),
            views=features.embedding[:: max(1, len(starts) // _COMPARED_VIEWS)],
            hints={sha256: samples.hints for sha256, samples in samples_by_file.items()},
        )

    def unseen_near(self, span: Span) -> tuple[Span, ...]:
        """Returns the `unseen` gaps that share some time with a span."""
        first = bisect_right(self.unseen, span.start, key=lambda gap: gap.end)
        return self.unseen[first : bisect_left(self.unseen, span.end, key=lambda gap: gap.start)]

    def with_spans_seen(
        self, store: AnalysisStore, recording: Composition, spans: Sequence[Span], task: Task
    ) -> "VideoFeatures":
        """Adds spans to those that are `needed`. It returns itself if that would add nothing."""
        missing = [span for span in spans if self.unseen_near(span)]
        if self.needed is None or not missing:
            return self
        seconds, needed = len(self.sample_by_second), [*self.needed, *missing]
        seen = VideoFeatures.of(store, recording, seconds, task, needed) or self
        return replace(seen, views=self.views)

    def with_slides_seen(
        self, store: AnalysisStore, recording: Composition, task: Task
    ) -> "VideoFeatures":
        """Samples the unseen gaps in which a new view comes, if that is as rare as a slide."""
        if not self.unseen:
            return self
        changes = self.shots().new_shot_starts
        gaps = [
            gap
            for gap in self.unseen
            if np.any((float(gap.start) < changes) & (changes < float(gap.end)))
        ]
        if sum(gap.duration for gap in gaps) > _MAX_SLIDE_SHARE * recording.duration:
            return self
        return self.with_spans_seen(store, recording, gaps, task)

    @cached_property
    def _embeddings(self) -> Floats:
        return l2_normalize(self.frame_features.embedding.astype(np.float32))

    @cached_property
    def _similarity_to_previous(self) -> Floats:
        """The cosine similarity of each sample to the one before it, and 1 for the first."""
        return np.append(1, np.sum(self._embeddings[1:] * self._embeddings[:-1], axis=1))

    def shots(self) -> VideoStream:
        """Returns TruNet's video input, in which each run of similar samples counts as a shot.

        Finding the true cuts would mean decoding every frame.
        """
        firsts = np.append(0, np.flatnonzero(find_shot_starts(self.frame_features, TRUNET_SHOTS)))
        hue = np.add.reduceat(self.frame_features.hue.astype(np.float32), firsts)
        # What a frame shows changes from shot to shot, but its textures identify the place.
        textures = l2_normalize(self.frame_features.texture.astype(np.float32))
        combined = np.hstack([self._embeddings, _TEXTURE_GAIN * (textures - textures.mean(0))])
        shot_features = np.add.reduceat(combined, firsts)
        hue /= hue.sum(1, keepdims=True)
        blanks = true_runs(self.frame_features.is_blank)
        fades = tuple(float(self.times[first:end].mean()) for first, end in blanks)
        return VideoStream(self.starts[firsts], shot_features, hue, fades)

    def changes_near(self, span: Span) -> list[Span]:
        """Returns the intervals between samples that touch a span and may hold a cut or a fade."""
        first = int(np.searchsorted(self.times, float(span.start)))
        last = int(np.searchsorted(self.times, float(span.end), "right"))
        times = np.concatenate([[0], self.times, [max(float(span.end), self.times[-1])]])
        return [*self.unseen_near(span)] + [
            Span(*sorted(map(Fraction, times[row : row + 2]))).padded(_ROUNDING_SECONDS)
            for row in range(first, last + 1)
            if not 0 < row < len(self.times)
            or self.clip_indexes[row] != self.clip_indexes[row - 1]
            or find_shot_starts(self.frame_features, VIEW_CHANGES, slice(row - 1, row + 1)).any()
        ]

    def may_hold_transition(self, recording: Composition, span: Span) -> bool:
        """Whether a cut, a dissolve or a fade may touch a span, as far as the packets tell."""
        around = span.padded(_ROUNDING_SECONDS)
        return not any(
            clip.position == around
            and self.hints[clip.media.sha256].rules_out_transitions(clip.span)
            for clip in trim_clips(recording.video_clips, around)
        )

    def may_hold_blank(self, recording: Composition, span: Span) -> bool:
        """Whether a span may be plain black or white for a while, as far as the packets tell."""
        return not any(
            clip.position == span
            and abs(clip.speed) >= 1
            and self.hints[clip.media.sha256].rules_out_blanks(clip.span)
            for clip in trim_clips(recording.video_clips, span)
        )

    def per_second(self, sample_flags: Flags, in_gaps: bool) -> Flags:
        """Converts a flag for each sample to one for each second. Timeline gaps get `in_gaps`."""
        return np.append(sample_flags, in_gaps)[self.sample_by_second]

    @cached_property
    def is_blank(self) -> Flags:
        """Whether each second is plain black or white, or a gap in the timeline."""
        return self.per_second(self.frame_features.is_blank, in_gaps=True)

    @cached_property
    def is_frozen(self) -> Flags:
        """Whether each second is a still image, or a gap in the timeline."""
        still = self._similarity_to_previous > _FROZEN_SIMILARITY
        return self.per_second(still | np.append(still[1:], False), in_gaps=True)

    @property
    def is_studio(self) -> Flags:
        """Whether each second shows a view that keeps recurring, or is a gap in the timeline."""
        views = l2_normalize(self.views.astype(np.float32))
        fractions = np.mean(self._embeddings @ views.T > _STUDIO_SIMILARITY, axis=1)
        return self.per_second(fractions > _STUDIO_FRACTION, in_gaps=True)

    @property
    def has_text(self) -> Flags:
        """Whether each second probably shows text."""
        return self.per_second(self.text_probability > _TEXT_THRESHOLD, in_gaps=False)

    @property
    def is_title_card(self) -> Flags:
        """Whether each second is text on a plain background. Text over a busy image is not."""
        cells = self.frame_features.colour_layout.astype(np.float32).reshape(-1, 8, 8, 3)
        steps = [np.median(np.abs(np.diff(cells, axis=a)).max(3), axis=(1, 2)) for a in (1, 2)]
        is_plain = (np.mean(steps, axis=0) < _MAX_PLAIN_STEP) & (
            self.frame_features.contrast < _MAX_PLAIN_CONTRAST
        )
        return self.per_second(is_plain, in_gaps=False) & self.has_text

    @property
    def is_colour_bars(self) -> Flags:
        """Whether each second shows colour bars: vertical stripes of saturated colours."""
        top = self.frame_features.colour_layout.astype(np.float32).reshape(-1, 8, 8, 3)[:, :4]
        are_vertical = top.std(1).mean((1, 2)) < 3
        are_saturated = np.median(np.ptp(top[:, 0], axis=2), axis=1) > 90
        are_distinct = np.mean(np.abs(np.diff(top[:, 0], axis=1)).max(2) > 40, axis=1) > 0.7
        return self.per_second(are_vertical & are_saturated & are_distinct, in_gaps=False)


def _sample_files(
    store: AnalysisStore, recording: Composition, needed: Sequence[Span] | None, task: Task
) -> dict[str, FileSamples]:
    """Returns the samples of each video file, by its hash. `needed` is in recording time."""
    files = recording.video_files
    spans: dict[str, list[Span]] = {media.sha256: [] for media in files}
    for clip in (part for span in needed or () for part in trim_clips(recording.video_clips, span)):
        spans[clip.media.sha256].append(clip.span)

    def step(index: int, subtask: Task) -> FileSamples:
        in_file = None if needed is None else spans[files[index].sha256]
        return FileSamples.of(store, files[index], in_file, subtask.part(index, len(files)))

    return dict(zip(spans, thread_map(len(files), step, task), strict=True))
