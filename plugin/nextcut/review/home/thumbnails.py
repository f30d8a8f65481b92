"""Makes the picture that stands for a project in the list."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files.bins import VISUAL_SUFFIXES, gather_bin
from nextcut.projects.recent import Project, thumbnail_path
from nextcut.review.home.cards import is_present
from nextcut.review.preview import PreviewSource
from nextcut_proto.atomic import write_atomically
from nextcut_proto.values import PreviewRequest

_HEIGHT = 270
_FILES_TO_TRY = 4


def make_thumbnail(project: Project, engine: Engine) -> bool:
    """Stores a frame of the project's first video or photo, and returns whether it has one."""
    if not (files := list(islice(_visual_files(project), _FILES_TO_TRY))):
        return False
    for media in engine.probe(files).files:
        if media.video:
            # Many recordings open with black or with a logo.
            time = media.duration / 3
            source = PreviewSource.from_media(media).source
            request = PreviewRequest(source, (time,), _HEIGHT, Fraction(time // 2))
            for jpeg in engine.preview(request).images:
                write_atomically(thumbnail_path(project.id), jpeg)
                return True
    return False


def _visual_files(project: Project) -> Iterator[Path]:
    for place in filter(is_present, (*project.media, *project.footage, project.source)):
        files = gather_bin([place], VISUAL_SUFFIXES).files
        yield from (file for file in files if file.suffix.lower() in VISUAL_SUFFIXES)
