"""The exact tier of video analysis: shots, camera movement and sharpness from every frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.shot_detection.detector import flag_frames, shots_from_flags
from nextcut_engine.analysis.shot_detection.frame_difference import MeasuredFrame, camera_shifts
from nextcut_engine.arrays import Arrays, Floats, Ints
from nextcut_engine.encoders.resnet import ResNetEncoder
from nextcut_engine.media.container import Source
from nextcut_engine.media.video import Frame, every_frame
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span

# A cut is detected by comparing it with the frames around it, so callers analyse this many seconds
# beyond each end of their range.
CUT_MARGIN = Fraction(1, 3)
_SAMPLE_EVERY_SECONDS = 1.5
# More samples of a long shot add little information.
_MAX_SAMPLES_PER_SHOT = 3


@dataclass(frozen=True)
class FrameMeasurements:
    """Measurements of consecutive frames of a file. All times are media times."""

    # Shape (frames + 1, 2): the numerator and denominator of each frame's start time in seconds,
    # followed by those of the last frame's end.
    timestamps: Ints
    # The `FrameFlag` bits of each frame.
    flags: Ints
    # Shape (frames, 2): the camera's movement into each frame, as in `camera_shifts`.
    camera_shift: Floats
    # How much each frame differs from the one before, as `FrameDifference.raw_structure`.
    change: Floats
    # One value for each frame, as in `Thumbnail`.
    sharpness: Floats

    @staticmethod
    def of_frames(
        frames: Sequence[MeasuredFrame], flags: Ints, end: Fraction
    ) -> "FrameMeasurements":
        """Takes the measurements of some frames, the last of which is shown until `end`."""
        times = [*(measured.frame.time for measured in frames), end]
        return FrameMeasurements(
            timestamps=np.array([time.as_integer_ratio() for time in times]),
            flags=flags,
            camera_shift=camera_shifts(frames),
            change=np.array([m.difference.raw_structure for m in frames], np.float32),
            sharpness=np.array([m.thumbnail.sharpness for m in frames], np.float32),
        )

    @staticmethod
    def joined(parts: Sequence["FrameMeasurements"]) -> "FrameMeasurements":
        """Joins parts that follow each other. Each then ends where the next one starts."""
        starts = [part.timestamps[:-1] for part in parts]
        return FrameMeasurements(
            timestamps=np.concatenate([*starts, parts[-1].timestamps[-1:]]),
            flags=np.concatenate([part.flags for part in parts]),
            camera_shift=np.concatenate([part.camera_shift for part in parts]),
            change=np.concatenate([part.change for part in parts]),
            sharpness=np.concatenate([part.sharpness for part in parts]),
        )

    def part(self, first: int, end: int) -> "FrameMeasurements":
        """Returns the frames from index `first` up to, but excluding, `end`."""
        return FrameMeasurements(
            timestamps=self.timestamps[first : end + 1],
            flags=self.flags[first:end],
            camera_shift=self.camera_shift[first:end],
            change=self.change[first:end],
            sharpness=self.sharpness[first:end],
        )

    @property
    def span(self) -> Span:
        """The time that the frames cover."""
        return self.span_of(0, len(self.flags))

    @property
    def time(self) -> Fraction:
        """The start time of the last frame."""
        return self.time_of(len(self.flags) - 1)

    @cached_property
    def seconds(self) -> Floats:
        """The start time of each frame, followed by the end of the last one."""
        return self.timestamps[:, 0] / self.timestamps[:, 1]

    @cached_property
    def shots(self) -> list[Span]:
        """The span of each shot, in order. Gradual transitions belong to no shot."""
        return [self.span_of(first, end) for first, end in shots_from_flags(self.flags)]

    def time_of(self, frame: int) -> Fraction:
        """Returns the exact start time of the frame with this index."""
        return Fraction(*map(int, self.timestamps[frame]))

    def span_of(self, first: int, end: int) -> Span:
        """Returns the time span of the frames from index `first` up to, but excluding, `end`."""
        return Span(self.time_of(first), self.time_of(end))

    def nearest_frame(self, time: Fraction) -> int:
        """Returns the index of the frame that starts nearest to a time.

        For the end of the range, this is one past the last frame.
        """
        return int(np.abs(self.seconds - float(time)).argmin())


@dataclass(frozen=True)
class FrameChunk(FrameMeasurements):
    """The measurements of a few hundred frames, made in the decoder's process."""

    # Only these frames are sent on as images.
    frames_to_encode: list[Frame]


def measure_chunks(
    source: Source, span: Span, with_features: bool, fast_decode: bool
) -> Iterator[FrameChunk]:
    """Decodes and measures every frame of a span. This runs in a decoder worker.

    `with_features` picks a few evenly spaced frames from each shot for the encoder. `fast_decode`
    lets the decoder skip its deblocking filter where that would not show.
    """
    return chunks_of(every_frame(source, span, fast_decode=fast_decode), span.end, with_features)


def chunks_of(
    decoded: Iterable[Frame], end_time: Fraction, with_features: bool = False
) -> Iterator[FrameChunk]:
    """Measures consecutive frames, the last of which is shown until `end_time`."""
    for chunk, flags in flag_frames(decoded):
        frames, to_encode = [measured.frame for measured in chunk], []
        for first, end in shots_from_flags(flags) if with_features else ():
            seconds = frames[end - 1].time - frames[first].time
            count = min(max(1, round(seconds / _SAMPLE_EVERY_SECONDS)), _MAX_SAMPLES_PER_SHOT)
            to_encode += [
                frames[first + int((end - first) * (n + 0.5) / count)] for n in range(count)
            ]
        measurements = FrameMeasurements.of_frames(chunk, flags, end_time)
        yield FrameChunk(**vars(measurements), frames_to_encode=to_encode)


@dataclass(frozen=True)
class ExactAnalysis(FrameMeasurements):
    """The measurements of one whole range of a file."""

    # Features of at least one frame from each shot, or no rows if features were not requested.
    features: FrameFeatures

    @classmethod
    def of(
        cls, chunks: Iterable[FrameChunk], encoder: ResNetEncoder, task: Task
    ) -> "ExactAnalysis":
        """Joins the chunks of a range, and encodes their chosen frames."""
        parts = []

        def frames_to_encode() -> Iterator[Frame]:
            for chunk in chunks:
                parts.append(chunk.part(0, len(chunk.flags)))
                yield from chunk.frames_to_encode

        features = FrameFeatures.of(frames_to_encode(), encoder, task)
        return cls(**vars(FrameMeasurements.joined(parts)), features=features)

    def to_arrays(self) -> Arrays:
        """Returns the analysis as a flat cache entry."""
        arrays = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "features"}
        return arrays | {f"features.{name}": array for name, array in vars(self.features).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ExactAnalysis":
        """Rebuilds an analysis from the result of `to_arrays`."""
        features = FrameFeatures(
            **{f.name: arrays[f"features.{f.name}"] for f in fields(FrameFeatures)}
        )
        return cls(**{name: a for name, a in arrays.items() if "." not in name}, features=features)
