"""The exact tier of video analysis: shots, camera movement and sharpness from every frame."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property

import numpy as np

from nextcut_engine.analysis.frame_features import FrameFeatures
from nextcut_engine.analysis.shot_detection.detector import flag_frames, shots_from_flags
from nextcut_engine.analysis.shot_detection.frame_difference import camera_shifts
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
class FrameChunk:
    """The measurements of a few hundred consecutive frames, made in the decoder's process.

    The arrays are as in `ExactAnalysis`, with one row for each frame. Only the frames in
    `frames_to_encode` are sent on as images.
    """

    timestamps: Ints
    flags: Ints
    camera_shift: Floats
    change: Floats
    sharpness: Floats
    frames_to_encode: list[Frame]

    @property
    def time(self) -> Fraction:
        """The media time of the last frame, in seconds."""
        return Fraction(*self.timestamps[-1].tolist())


def measure_chunks(
    source: Source, span: Span, with_features: bool, fast_decode: bool
) -> Iterator[FrameChunk]:
    """Decodes and measures every frame of a span. This runs in a decoder worker.

    `with_features` picks a few evenly spaced frames from each shot for the encoder. `fast_decode`
    lets the decoder skip its deblocking filter where that would not show.
    """
    for chunk, flags in flag_frames(every_frame(source, span, fast_decode=fast_decode)):
        frames, to_encode = [measured.frame for measured in chunk], []
        for first, end in shots_from_flags(flags) if with_features else ():
            seconds = frames[end - 1].time - frames[first].time
            count = min(max(1, round(seconds / _SAMPLE_EVERY_SECONDS)), _MAX_SAMPLES_PER_SHOT)
            to_encode += [
                frames[first + int((end - first) * (n + 0.5) / count)] for n in range(count)
            ]
        yield FrameChunk(
            timestamps=np.array([frame.time.as_integer_ratio() for frame in frames]),
            flags=flags,
            camera_shift=camera_shifts(chunk),
            change=np.array([measured.difference.raw_structure for measured in chunk], np.float32),
            sharpness=np.array([measured.thumbnail.sharpness for measured in chunk], np.float32),
            frames_to_encode=to_encode,
        )


@dataclass(frozen=True)
class ExactAnalysis:
    """Per-frame measurements of one range of a file. All times are media times."""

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
    # Features of at least one frame from each shot, or no rows if features were not requested.
    features: FrameFeatures

    @classmethod
    def of(
        cls, chunks: Iterable[FrameChunk], end: Fraction, encoder: ResNetEncoder, task: Task
    ) -> "ExactAnalysis":
        """Joins the chunks of a range that ends at `end`, and encodes their chosen frames."""
        timestamps, flags, shift, change, sharpness = [], [], [], [], []

        def frames_to_encode() -> Iterator[Frame]:
            for chunk in chunks:
                timestamps.append(chunk.timestamps)
                flags.append(chunk.flags)
                shift.append(chunk.camera_shift)
                change.append(chunk.change)
                sharpness.append(chunk.sharpness)
                yield from chunk.frames_to_encode

        features = FrameFeatures.of(frames_to_encode(), encoder, task)
        timestamps.append(np.array([end.as_integer_ratio()]))
        return cls(
            timestamps=np.concatenate(timestamps),
            flags=np.concatenate(flags),
            camera_shift=np.concatenate(shift),
            change=np.concatenate(change),
            sharpness=np.concatenate(sharpness),
            features=features,
        )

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
