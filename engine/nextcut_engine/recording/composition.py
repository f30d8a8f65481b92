"""Opens a media file, a timeline or a subtitle file as clips that play on one clock."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Floats
from nextcut_engine.runtime.parallel import map_files
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError, FileError, NothingFoundError
from nextcut_proto.limits import MAX_FRAME_SIDE, check_duration
from nextcut_proto.time import Span
from nextcut_proto.values import FlatTimeline, GainKeyframe, Layer, PlacedClip, Skipped, StorySource

Result = TypeVar("Result")


@dataclass(frozen=True)
class Clip:
    """A range of a media file, placed in a recording."""

    media: Media
    # The source range, in media time.
    span: Span
    # Where it plays in the recording. The two durations differ if the speed is changed.
    position: Span
    is_reversed: bool = False
    # The file's tracks that play. If this is empty, the mix chooses them.
    audio_tracks: tuple[int, ...] = ()
    # The channels of those tracks that play, or empty for all.
    channels: tuple[int, ...] = ()
    # Empty for the file's own level.
    gain: tuple[GainKeyframe, ...] = ()

    @classmethod
    def whole(cls, media: Media, audio_tracks: tuple[int, ...] = ()) -> "Clip":
        """Returns a clip that plays a whole file from time 0."""
        return cls(media, media.info.span, media.info.span, audio_tracks=audio_tracks)

    @property
    def speed(self) -> Fraction:
        """The playback speed: 1 is normal, 0 is a freeze frame, and negative is in reverse."""
        speed = self.span.duration / self.position.duration
        return -speed if self.is_reversed else speed

    @property
    def _first_media_time(self) -> Fraction:
        return self.span.end if self.is_reversed else self.span.start

    def media_time(self, position: Fraction) -> Fraction:
        """Converts a time in the recording to a time in the file."""
        return self._first_media_time + (position - self.position.start) * self.speed

    def position_of(self, media_time: Fraction) -> Fraction:
        """Converts a time in the file to a time in the recording."""
        return self.position.start + (
            (media_time - self._first_media_time) / self.speed if self.speed else 0
        )

    def gain_at(self, positions: Floats) -> Floats:
        """Returns the linear audio gain at each of these times in the recording."""
        keyframes = self.gain or (GainKeyframe(0, 1),)
        gains = np.interp(positions, [k.seconds for k in keyframes], [k.gain for k in keyframes])
        return np.asarray(gains, np.float32)

    def trim_to(self, position: Span) -> "Clip | None":
        """Returns the part of the clip that plays during a span, or None if no part does."""
        if (part := self.position.overlap(position)) is None:
            return None
        span = Span(*sorted(map(self.media_time, (part.start, part.end))))
        return replace(self, span=span, position=part)


@dataclass(frozen=True)
class Composition:
    """The video and audio clips that make up a recording, with their files opened."""

    source: StorySource
    # In seconds. It is 0 if the source is only a subtitle file.
    duration: Fraction = Fraction(0)
    # The frame rate, or None for an audio or subtitle file.
    rate: Fraction | None = None
    # The main video clip at each moment: in order, and not overlapping.
    video_clips: list[Clip] = field(default_factory=list)
    # These may overlap, and then play together.
    audio_clips: list[Clip] = field(default_factory=list)
    # The file, if the source is one media file.
    media: Media | None = None
    # The files that are unreadable or damaged, to be reported to the user.
    skipped: list[Skipped] = field(default_factory=list)
    # Every visible layer with its clip, from the bottom up. It is empty if `video_clips` is all
    # there is to see.
    layers: list[tuple[Layer, Clip | None]] = field(default_factory=list)

    @property
    def has_picture(self) -> bool:
        """Whether there is anything to see."""
        return bool((self.video_clips or self.layers) and self.rate)

    @property
    def files(self) -> list[Media]:
        """Each file that a clip or a layer uses, once."""
        drawn = (clip for _, clip in self.layers if clip)
        return list(
            {c.media.path: c.media for c in (*self.video_clips, *self.audio_clips, *drawn)}.values()
        )

    @property
    def video_files(self) -> list[Media]:
        """The files of the video clips, of which no two have the same contents."""
        return list({clip.media.sha256: clip.media for clip in self.video_clips}.values())

    def report_lost_frames(self, path: Path) -> None:
        """Adds a file to `skipped`, once, because frames are missing from it."""
        lost = Skipped(path, "has lost some of its frames, which are black. Copy it again.")
        if lost not in self.skipped:
            self.skipped.append(lost)

    def run_skipping_broken_clips(self, job: Callable[["Composition"], Result]) -> Result:
        """Runs a job on the composition and returns its result.

        If one of a timeline's files makes the job fail, it is run again without that file's clips.
        """
        recording = self
        while True:
            try:
                return job(recording)
            except FileError as error:
                paths = (media.path for media in recording.files if media.path == error.path)
                if (path := next(paths, None)) is None or self.source.layout is None:
                    raise
                recording = recording._without(error.as_skipped(path))

    def _without(self, broken: Skipped) -> "Composition":
        video_clips, audio_clips = (
            [clip for clip in clips if clip.media.path != broken.path]
            for clips in (self.video_clips, self.audio_clips)
        )
        layers = [
            _empty_layer(layer) if clip and clip.media.path == broken.path else (layer, clip)
            for layer, clip in self.layers
        ]
        skipped = [*self.skipped, broken]
        return replace(
            self, video_clips=video_clips, audio_clips=audio_clips, layers=layers, skipped=skipped
        )


def _empty_layer(broken: Layer) -> tuple[Layer, None]:
    """Returns a layer that draws nothing, to replace one whose file is broken.

    What the broken layer covered stays hidden, because the plugin never sent it.
    """
    return Layer(broken.position), None


def trim_clips(clips: list[Clip], position: Span) -> list[Clip]:
    """Returns the parts of the clips that play during a span."""
    return [part for clip in clips if (part := clip.trim_to(position))]


def open_composition(store: AnalysisStore, source: StorySource, task: Task) -> Composition:
    """Opens the files of a source and returns its clips.

    A timeline's unreadable files are listed in `skipped`. A single unreadable file is an error.
    """
    if source.is_subtitles:
        return Composition(source)
    if source.layout is not None:
        return _open_timeline(store, source, source.layout, task)
    info = store.probe(source.path, task).info
    if info.is_photo:
        raise NothingFoundError("is a photo. Name a video or an audio file.", path=source.path)
    known = [track.index for track in info.audio_tracks]
    if unknown := set(source.audio_tracks) - set(known):
        numbers = ", ".join(str(index + 1) for index in known) or "none"
        raise BadRequestError(
            f"{source.path.name} has no such track that can be read. It has: {numbers}.",
            path=source.path,
            option="audio_track",
            value=str(min(unknown) + 1),
        )
    media = store.open(source.path, task)
    whole = Clip.whole(media, source.audio_tracks)
    video_clips, audio_clips = [whole] if info.video else [], [whole] if known else []
    return Composition(source, info.duration, info.rate, video_clips, audio_clips, media)


def _open_timeline(
    store: AnalysisStore, source: StorySource, layout: FlatTimeline, task: Task
) -> Composition:
    check_duration(source.path, layout.duration)
    if layout.rate <= 0:
        raise BadRequestError("A timeline's rate must be positive.")
    if max(layout.width, layout.height) > MAX_FRAME_SIDE:
        raise BadRequestError("its frame is over the limit of 16K.", path=source.path)
    clips = (
        *layout.pictures,
        *layout.sounds,
        *(layer.clip for layer in layout.layers if layer.clip),
    )
    files, skipped = map_files(list(dict.fromkeys(c.range.path for c in clips)), store.open, task)
    opened = {media.path: media for media in files}
    whole = Span(Fraction(0), layout.duration)

    def open_clips(clips: Iterable[PlacedClip], is_audio: bool) -> list[Clip]:
        found = [
            Clip(
                media=media,
                span=clip.range.span,
                position=clip.position,
                is_reversed=clip.is_reversed,
                audio_tracks=clip.audio_tracks,
                channels=clip.channels,
                gain=clip.gain,
            )
            for clip in clips
            if (media := opened.get(clip.range.path)) and clip.position.duration
            if (media.info.audio_tracks if is_audio else media.info.video)
        ]
        return trim_clips(found, whole)

    def pair_with_clip(layer: Layer) -> tuple[Layer, Clip | None]:
        """Pairs a layer with its opened clip, or with None if it has no clip that can be drawn."""
        if layer.clip is None:
            return layer, None
        return next(
            ((layer, clip) for clip in open_clips([layer.clip], False)), _empty_layer(layer)
        )

    return Composition(
        source=source,
        duration=layout.duration,
        rate=layout.rate,
        video_clips=open_clips(layout.pictures, is_audio=False),
        audio_clips=open_clips(layout.sounds, is_audio=True),
        skipped=skipped,
        layers=[pair_with_clip(layer) for layer in layout.layers],
    )
