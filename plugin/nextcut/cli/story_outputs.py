"""What `stories` and `tighten` write: a timeline or a list, videos, or both."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nextcut.client.engine import Engine
from nextcut.files import output
from nextcut.formats.write import Editor
from nextcut.workflows.stories.editing import EditOptions
from nextcut.workflows.stories.export import CHAPTERS, STORY_SUFFIXES, TABLE
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.render import check_render_path
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.stories.result import StorySet
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import StorySource


@dataclass(frozen=True)
class Outputs:
    """The values of `-o`, `--for`, `--render` and `--json`, and how the result is to look."""

    out: str | None
    editor: Editor | None
    render: Path | None
    as_json: bool
    edits: EditOptions
    look: RenderOptions
    # Whether the result is a whole recording, whose video can be given a name.
    is_whole: bool = False

    def __post_init__(self) -> None:
        if self.render is not None:
            return
        if self.look.has_text:
            raise BadRequestError("Captions and title cards are for videos. Add --render DIR.")
        has_timeline = self.out is not None and not self.out.lower().endswith((TABLE, CHAPTERS))
        if self.edits.aspect and not (has_timeline or self.as_json):
            raise BadRequestError(
                "--vertical and --aspect are for videos and timelines. Add --render DIR, or name a "
                "timeline with -o."
            )

    def check_paths(self, source: StorySource, inputs: Sequence[Path]) -> None:
        """Refuses an output that cannot be written, or that would replace one of `inputs`."""
        output.check_output_path(self.out, inputs, STORY_SUFFIXES)
        if self.render is not None:
            check_render_path(self.render, source, inputs, self.is_whole)

    def write(self, job: StoryJob, found: StorySet, engine: Engine) -> Written:
        """Writes what was asked for, or a timeline if nothing was."""
        written = Written()
        if self.out is not None or not (self.as_json or self.render):
            written += job.export(found, self.out, self.editor, engine)
        if self.render is not None:
            written += job.render(found, self.render, self.look, engine)
        return written
