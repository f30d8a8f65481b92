"""Gathers what a request is about: the edit's shots, and the bin's candidates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path

from nextcut_engine.analysis.library import Library, Media
from nextcut_engine.each_file import each_file
from nextcut_engine.jobs.next_shot.candidates import candidates_in, without_rejected
from nextcut_engine.jobs.next_shot.glimpses import Glimpse, Look, coarse_glimpse, glimpse_of_shot
from nextcut_engine.models.capture_order import Moment
from nextcut_engine.models.shots import CONTEXT_SHOTS
from nextcut_engine.task import Task
from nextcut_proto.errors import FileError, UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaInfo, MediaRange, NextRequest, Skipped

# So many seconds of a long recording count as one more take.
_SECONDS_PER_TAKE = 20


@dataclass(frozen=True)
class Material:
    context: list[Glimpse]
    following: Glimpse | None
    candidates: list[Glimpse]
    # When the edit's shots were filmed, in the edit's order. It reaches back past the context.
    history: list[Moment]
    # The shake that the editor has put up with.
    jitter: float
    skipped: list[Skipped]

    def candidate_moments(self) -> list[Moment]:
        parts = Counter(candidate.media.content for candidate in self.candidates)
        moments = []
        for candidate in self.candidates:
            info = candidate.media.info
            takes = (1 + float(info.duration) / _SECONDS_PER_TAKE) / parts[candidate.media.content]
            moments.append(_moment(info, candidate.anchor, takes))
        return moments


def gather(library: Library, request: NextRequest, task: Task) -> Material:
    skipped: list[Skipped] = []
    context: list[Glimpse] = []
    for shot in reversed(request.context):
        if len(context) < CONTEXT_SHOTS:
            part = task.part(0, 5).part(len(context), CONTEXT_SHOTS)
            context[:0] = _glimpse(library, shot, glimpse_of_shot, skipped, part)
    if request.context and not context:
        raise UnreadableFileError.about(skipped[0].path, skipped[0].reason)
    jitter = max((shot.jitter for shot in context), default=0)
    for shot in request.drafted[-CONTEXT_SHOTS:]:
        context += _glimpse(library, shot, coarse_glimpse, skipped, task.aside())
    after, opening = request.following, partial(glimpse_of_shot, at_its_start=True)
    following = _glimpse(library, after, opening, skipped, task.aside()) if after else []
    history = []
    for shot in (*request.context, *request.drafted):
        with suppress(FileError):
            history.append(_moment(library.probe(shot.path, task).info, shot.span.middle))
    candidates, unusable = _candidates(library, request, task)
    return Material(
        context[-CONTEXT_SHOTS:],
        next(iter(following), None),
        candidates,
        history,
        jitter,
        skipped + unusable,
    )


def _candidates(
    library: Library, request: NextRequest, task: Task
) -> tuple[list[Glimpse], list[Skipped]]:
    used = _Ranges(library, (*request.used, *request.drafted), task)
    rejected = _Ranges(library, request.rejected, task)
    seen: set[str] = set()
    earlier, found = library.recent.get("candidates", {}), dict[object, list[Glimpse]]()

    def candidates_of(path: Path, part: Task) -> None:
        media = library.open(path, part)
        if media.info.picture is None:
            raise UnreadableFileError.about(path, "has no picture. Only videos and photos count.")
        if media.info.picture.transparent:
            raise UnreadableFileError.about(path, "is see-through, so an overlay and not a shot.")
        if media.content in seen:
            return
        seen.add(media.content)
        taken, unwanted = used.of(media), rejected.of(media)
        key = media.stamp, taken, unwanted, request.shot_seconds
        if key in earlier:
            found[key] = earlier[key]
            return
        looks = library.looks(media, part)
        if looks.blank.all():
            raise UnreadableFileError.about(path, "is black or white throughout. Leave it out.")
        stretches = candidates_in(media, looks, taken + unwanted, request.shot_seconds)
        found[key] = list(without_rejected(stretches, media, looks, unwanted))

    _, unusable = each_file(request.bin, candidates_of, task.aside())
    library.recent["candidates"] = found
    return [candidate for of_one_file in found.values() for candidate in of_one_file], unusable


def _glimpse(
    library: Library,
    shot: MediaRange,
    look: Look,
    skipped: list[Skipped],
    task: Task,
) -> list[Glimpse]:
    try:
        media = library.open(shot.path, task)
        if media.info.picture is None:
            raise UnreadableFileError.about(shot.path, "has no picture. Relink it in your editor.")
        return [look(library, media, shot.span, task)]
    except FileError as error:
        skipped.append(error.as_skipped(shot.path))
        return []


def _moment(info: MediaInfo, seconds: Fraction, takes: float = 1) -> Moment:
    # A file without a date still has an order of its own.
    if info.captured_unix_seconds is None:
        return Moment(str(info.path), float(seconds), takes)
    return Moment(info.camera, info.captured_unix_seconds + float(seconds), takes)


class _Ranges:
    """Finds a file's ranges by content, so that those of a copy under another name count too."""

    def __init__(self, library: Library, used: Sequence[MediaRange], task: Task) -> None:
        self._library, self._task = library, task
        self._spans: dict[Path, list[Span]] = defaultdict(list)
        for use in used:
            self._spans[use.path].append(use.span)
        # Only a file of the same length can be a copy, which spares reading all the others.
        self._by_duration: dict[Fraction, list[Path]] = defaultdict(list)
        for path in self._spans:
            with suppress(FileError):
                self._by_duration[library.probe(path, task).info.duration].append(path)
        self._contents: dict[Path, str] = {}

    def of(self, media: Media) -> tuple[Span, ...]:
        spans = []
        for path in self._by_duration[media.info.duration]:
            with suppress(FileError):
                if path not in self._contents:
                    self._contents[path] = self._library.open(path, self._task).content
                if self._contents[path] == media.content:
                    spans += self._spans[path]
        return tuple(spans)
