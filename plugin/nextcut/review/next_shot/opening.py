"""Opens the next-shot review of a timeline, of a folder of footage, or of a talk's video."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files.bins import VISUAL_SUFFIXES, gather_bin
from nextcut.formats.read import ReadOptions, is_timeline
from nextcut.review.export_presets import OutputLocation
from nextcut.review.next_shot.matching import ShotProject
from nextcut.review.next_shot.session import ShotReview
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.cutaways.job import CutawayJob
from nextcut.workflows.new_edit import is_footage_folder, open_edit, timeline_path_for
from nextcut.workflows.next_shot.export import check_output
from nextcut.workflows.next_shot.job import NextShotOptions
from nextcut_proto.values import StorySource


def open_shot_review(
    source: Path,
    bin: Sequence[Path],
    options: NextShotOptions,
    reading: ReadOptions,
    engine: Engine,
    out: str | None = None,
    part: str = "",
) -> ShotReview:
    """Opens a review that chooses from the files and folders `bin`, or else from the edit's own."""
    scan = partial(gather_bin, bin, VISUAL_SUFFIXES)
    listings = iter(scan, None)
    if bin and is_footage_folder(source):
        document = open_edit(source, engine, reading, gathered := scan())
        # The first search need not scan the folder again.
        listings = chain([gathered], listings)
    elif is_timeline(source) or is_footage_folder(source):
        document = open_edit(source, engine, reading)
    else:
        document = CutawayJob(StorySource(source), engine).talk.document
    edit = OpenEdit(document, options, engine, reading)
    check_output(edit.job, out)
    list_bin = listings.__next__ if bin else edit.job.default_bin
    location = OutputLocation(source.name, timeline_path_for(source), out)
    return ShotReview(location, ShotProject.from_path(source, part), edit, list_bin, engine)
