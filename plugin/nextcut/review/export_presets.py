"""The ways to export a review's result: as a file in some format, or back into an editor."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from nextcut.files import output
from nextcut.formats.write import KDENLIVE, OTIO, Editor, Target

Result = TypeVar("Result")

# The key of the export menu's entry that sends the result into an editor.
EDITOR_KEY = "editor"


@dataclass(frozen=True)
class ExportPreset:
    """One entry of the page's export menu. `editor` is the editor to write an OTIO file for."""

    key: str
    label: str
    suffix: str
    editor: Editor | None = None


TIMELINE_PRESETS = (
    ExportPreset("resolve", "Resolve timeline (.otio)", OTIO, Editor.resolve),
    ExportPreset("kdenlive", "Kdenlive project", KDENLIVE),
    ExportPreset("premiere", "Premiere (.xml)", ".xml"),
    ExportPreset("final-cut", "Final Cut (.fcpxml)", ".fcpxml"),
    ExportPreset("edl", "Edit decision list (.edl)", ".edl"),
    ExportPreset("bundle", "Timeline with its media (.otioz)", ".otioz"),
    ExportPreset("kdenlive-otio", "Kdenlive timeline (.otio)", OTIO, Editor.kdenlive),
    ExportPreset("playlist", "Kdenlive playlist clip (.mlt)", ".mlt"),
)


@dataclass(frozen=True)
class EditorCallback(Generic[Result]):
    """Sends a result into the editor whose menu opened the review."""

    name: str
    # Returns a message that tells the user what was done.
    send: Callable[[Result], str]


@dataclass(frozen=True)
class OutputLocation:
    """Names a review, and chooses the paths of the files that it exports."""

    # The review's title on the page.
    name: str
    # Exported files are named after this one, and by default are saved beside it.
    path: Path
    # The file or folder that the user asked for, if any.
    out: str | None = None

    def output_path(self, preset: ExportPreset, label: str) -> Path:
        """Returns the file that `out` names if it has the preset's format, or else a new path."""
        if self.out is not None and Path(self.out).suffix.lower() == preset.suffix:
            return output.choose_output_path(self.out, self.path, label, preset.suffix)
        return self.new_path(label, preset.suffix)

    def new_path(self, label: str, suffix: str) -> Path:
        """Returns an unused path in the output folder, named after the source and `label`."""
        return output.choose_output_path(f"{self._folder}/", self.path, label, suffix)

    def new_folder_path(self, label: str) -> Path:
        return self.new_path(label, "")

    @property
    def _folder(self) -> Path:
        if self.out is None:
            return output.default_output_folder(self.path)
        named = Path(self.out).expanduser().absolute()
        return named if output.is_folder_path(self.out) else named.parent


def sort_default_first(presets: tuple[ExportPreset, ...], target: Target) -> list[ExportPreset]:
    """Returns the presets in their order, but with those that match `target` first."""

    def is_default(preset: ExportPreset) -> bool:
        return preset.suffix == target.suffix and preset.editor in (None, target.editor)

    return sorted(presets, key=lambda preset: not is_default(preset))
