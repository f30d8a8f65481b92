"""Opens a source of stories as pieces of files on one clock."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

from nextcut_engine.analysis.library import Library, Media
from nextcut_engine.side_by_side import each_file
from nextcut_engine.task import Task
from nextcut_proto.errors import BadRequestError, FileError, NothingFoundError
from nextcut_proto.limits import check_duration
from nextcut_proto.time import Span
from nextcut_proto.values import Layout, Placed, Skipped, StorySource


@dataclass(frozen=True)
class Piece:
    media: Media
    span: Span
    position: Span
    is_reversed: bool = False
    audio_tracks: tuple[int, ...] = ()

    @classmethod
    def whole(cls, media: Media, audio_tracks: tuple[int, ...] = ()) -> "Piece":
        return cls(media, media.info.span, media.info.span, audio_tracks=audio_tracks)

    @property
    def speed(self) -> Fraction:
        """Negative in reverse, and 0 for a freeze."""
        speed = self.span.duration / self.position.duration
        return -speed if self.is_reversed else speed

    @property
    def _first(self) -> Fraction:
        return self.span.end if self.is_reversed else self.span.start

    def media_time(self, position: Fraction) -> Fraction:
        return self._first + (position - self.position.start) * self.speed

    def position_of(self, media_time: Fraction) -> Fraction:
        return self.position.start + ((media_time - self._first) / self.speed if self.speed else 0)

    def during(self, position: Span) -> "Piece | None":
        if (part := self.position.overlap(position)) is None:
            return None
        span = Span(*sorted(map(self.media_time, (part.start, part.end))))
        return replace(self, span=span, position=part)


@dataclass(frozen=True)
class Pieces:
    source: StorySource
    # 0 for subtitles alone.
    duration: Fraction = Fraction(0)
    # Absent for a sound file.
    rate: Fraction | None = None
    pictures: list[Piece] = field(default_factory=list)
    sounds: list[Piece] = field(default_factory=list)
    # The one file, if it is no timeline.
    media: Media | None = None
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def files(self) -> list[Media]:
        return list({p.media.path: p.media for p in (*self.pictures, *self.sounds)}.values())

    def without_the_file_of(self, error: FileError) -> "Pieces | None":
        """None unless this is a timeline, and the error is about one of its clips."""
        path = next((m.path for m in self.files if str(error).startswith(f"{m.path}: ")), None)
        if path is None or self.source.layout is None:
            return None
        pictures, sounds = (
            [piece for piece in own if piece.media.path != path]
            for own in (self.pictures, self.sounds)
        )
        skipped = [*self.skipped, error.as_skipped(path)]
        return replace(self, pictures=pictures, sounds=sounds, skipped=skipped)


def within(pieces: list[Piece], position: Span) -> list[Piece]:
    return [part for piece in pieces if (part := piece.during(position))]


def open_pieces(library: Library, source: StorySource, task: Task) -> Pieces:
    if source.is_subtitles:
        return Pieces(source)
    if source.layout is not None:
        return _of_timeline(library, source, source.layout, task)
    info = library.probe(source.path, task).info
    if info.is_photo:
        raise NothingFoundError(f"{source.path}: is a photo. Name a video or a sound file.")
    known = [track.index for track in info.audio_tracks]
    if unknown := set(source.audio_tracks) - set(known):
        numbers = ", ".join(str(index + 1) for index in known) or "none"
        raise BadRequestError(
            f"--audio-track {min(unknown) + 1}: {source.path.name} has no such track that can be "
            f"read. It has: {numbers}."
        )
    media = library.open(source.path, task)
    whole = Piece.whole(media, source.audio_tracks)
    pictures, sounds = [whole] if info.picture else [], [whole] if known else []
    return Pieces(source, info.duration, info.rate, pictures, sounds, media)


def _of_timeline(library: Library, source: StorySource, layout: Layout, task: Task) -> Pieces:
    check_duration(source.path, layout.duration)
    if layout.rate <= 0:
        raise BadRequestError("A timeline's rate must be positive.")
    paths = dict.fromkeys(placed.range.path for placed in (*layout.pictures, *layout.sounds))
    files, skipped = each_file(list(paths), library.open, task)
    opened = {media.path: media for media in files}

    def pieces(clips: tuple[Placed, ...]) -> list[Piece]:
        return [
            Piece(media, clip.range.span, clip.position, clip.is_reversed, clip.audio_tracks)
            for clip in clips
            if (media := opened.get(clip.range.path)) and clip.position.duration
        ]

    whole = Span(Fraction(0), layout.duration)
    pictures = within([p for p in pieces(layout.pictures) if p.media.info.picture], whole)
    sounds = within([p for p in pieces(layout.sounds) if p.media.info.audio_tracks], whole)
    return Pieces(source, layout.duration, layout.rate, pictures, sounds, skipped=skipped)
