"""Finds a recording's saved story choices, even after it has been moved or renamed."""

from collections import defaultdict
from functools import cached_property
from itertools import chain
from pathlib import Path

from nextcut.files import network_shares
from nextcut.projects.fingerprints import fingerprint
from nextcut.projects.store import choices_path
from nextcut.projects.story_choices import StoryChoices
from nextcut.timeline.edit import Edit
from nextcut.timeline.media_index import media_span
from nextcut.timeline.placements import Placement
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.values import FlatTimeline, MediaInfo, PlacedClip, StorySource


class RecordingMatcher:
    """Compares a media file, a subtitle file or a timeline with the sources of saved choices."""

    def __init__(
        self, source: StorySource, media: MediaInfo | None, timeline: SourceTimeline | None
    ) -> None:
        self._source, self._media = source, media
        self._edit = timeline.edit if timeline else None

    @cached_property
    def key(self) -> str:
        """Identifies the recording by its content, to name a new file of choices."""
        if (edit := self._edit) is None:
            return self._fingerprints[self._source.path] or str(self._source.path)
        clips = ((self._fingerprints[edit.path_of(c)], c.offset, c.position) for c in edit.clips)
        return ascii(sorted(set(map(str, clips))))

    def matches(self, file: Path, choices: StoryChoices) -> bool:
        """Whether the choices that were read from `file` are for this recording."""
        saved, source = choices.source, self._source
        if self._edit is not None and source.layout is not None:
            same_length = (
                saved.layout is not None and saved.layout.duration == source.layout.duration
            )
            return same_length and self._has_same_cuts(self._edit, choices)
        if saved.layout is not None:
            return False
        if (known := choices.fingerprints.get(saved.path)) == self._fingerprints[source.path]:
            return True
        if (media := self._media) is None:
            # Subtitles stay the same recording when a word in them is corrected.
            is_moved = saved.path.name == source.path.name and not network_shares.exists(saved.path)
            return saved.path == source.path or (known is None and is_moved)
        # Version 1 of the format has no fingerprints. Its file is named after these facts.
        facts = media.path.stat().st_size, str(media.duration), media.captured_unix_seconds
        return known is None and file == choices_path(
            StoryChoices, ascii((saved.path.name, *facts))
        )

    @cached_property
    def _fingerprints(self) -> dict[Path, str | None]:
        paths = self._edit.files if self._edit else [self._source.path]
        return {path: fingerprint(path) for path in paths}

    def _has_same_cuts(self, edit: Edit, choices: StoryChoices) -> bool:
        """Whether the edit still plays every saved clip. Levels and overlays may have changed."""
        layout: FlatTimeline | None = choices.source.layout
        assert layout is not None
        by_file, by_start = defaultdict(list), defaultdict(list)
        for clip in edit.clips:
            by_file[edit.path_of(clip)].append(clip)
            by_start[edit.path_of(clip), clip.position.start].append(clip)
        saved = (*layout.pictures, *layout.sounds)
        current_paths = {
            path: [current for current in by_file if self._is_same_file(path, current, choices)]
            for path in {placed.range.path for placed in saved}
        }
        return bool(saved) and all(
            any(
                _plays_same_frames(edit, clip, placed)
                for current in current_paths[placed.range.path]
                # Nearly always it starts where it did, which spares a search of the rest.
                for clip in chain(by_start[current, placed.position.start], by_file[current])
            )
            for placed in saved
        )

    def _is_same_file(self, saved: Path, path: Path, choices: StoryChoices) -> bool:
        """Whether `path` is the file that the choices know as `saved`."""
        known, current = choices.fingerprints.get(saved), self._fingerprints[path]
        if known and current:
            return known == current or saved == path
        # Without fingerprints, a missing file may have been renamed to anything.
        return saved.name == path.name or (known is None and not network_shares.exists(saved))


def _plays_same_frames(edit: Edit, clip: Placement, saved: PlacedClip) -> bool:
    """Whether a clip shows the same part of its file as a saved clip, where the two overlap."""
    if (part := clip.position.overlap(saved.position)) is None:
        return False
    info, is_retimed = edit.info_of(clip), saved.range.span.duration != saved.position.duration
    if info is None or info.is_photo or is_retimed or clip.speed != 1:
        return True
    saved_start = saved.range.span.start + part.start - saved.position.start
    return abs(media_span(clip.with_position(part), info).start - saved_start) < 1 / edit.rate
