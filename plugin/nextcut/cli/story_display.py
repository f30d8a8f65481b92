"""Prints the result of `stories` and `tighten`, as text or as JSON."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nextcut.cli import display
from nextcut.workflows.stories.result import Origin, StorySet
from nextcut.workflows.written import Written
from nextcut_proto.tightening import Removal, RemovalKind
from nextcut_proto.time import format_clock
from nextcut_proto.values import Story


def print_result(found: StorySet, written: Written, as_json: bool, with_text: bool = False) -> None:
    """Prints the warnings and notes to stderr, and the stories and the files to stdout."""
    skipped = found.skipped + written.skipped
    display.print_warnings([found.media] if found.media else [])
    display.print_skipped(skipped)
    notes = display.print_notes(found.notes + written.notes)
    if as_json:
        display.print_json(
            {
                "stories": [_story_json(found, story) for story in found.on_frames()],
                "outputs": [str(path) for path in written.files],
                "notes": notes,
                "skipped": display.skipped_json(skipped),
            }
        )
        return
    for number, story in enumerate(found.on_frames(), 1):
        if found.origin is not Origin.WHOLE:
            _print_story(story, number, found.origin is Origin.FOUND, with_text)
        _print_edits(found, story, indent="" if found.origin is Origin.WHOLE else "    ")
    _print_files(written.files)


def _story_json(found: StorySet, story: Story) -> dict[str, object]:
    verdict = story.verdict
    return display.span_json(story.span) | {
        "score": round(story.score, 4),
        "title": story.title,
        "first_sentence": story.first_sentence,
        "last_sentence": story.last_sentence,
        "text": story.text,
        "stands_alone": verdict and round(verdict.stands_alone, 4),
        "interest": verdict and round(verdict.interest, 4),
        "reasons": list(verdict.reasons if verdict else ()),
        "kept": [display.span_json(span) for span in found.kept(story.span)],
        "removed": [
            display.span_json(removal.span)
            | {"kind": removal.kind.name.lower(), "text": removal.text}
            for removal in found.removed(story.span)
        ],
        "layouts": [
            display.span_json(span) | {"layout": layout.name.lower()}
            for span, layout in found.layouts(story.span)
        ],
    }


def _print_story(story: Story, number: int, with_score: bool, with_text: bool) -> None:
    start, end, length = display.span_cells(story.span)
    score = f", score {story.score:.2f}" if with_score else ""
    display.print_line(f"{number:>2}. {story.title}", "bold")
    display.print_line(f"    {start} to {end}, {length}{score}")
    if verdict := story.verdict:
        summary = f"Stands alone {verdict.stands_alone:.0%}, interest {verdict.interest:.0%}"
        display.print_line(f"    {'. '.join([summary, *verdict.reasons])}.")
    edges = ("Starts", story.first_sentence), ("Ends", story.last_sentence)
    for label, sentence in [("Text", story.text)] if with_text else edges:
        if sentence:
            display.print_line(f"    {label}: {sentence}", "dim")


def _print_edits(found: StorySet, story: Story, indent: str) -> None:
    """Says what was taken out of a story, and which layouts it has."""
    removed = found.removed(story.span)
    left = found.length(story.span)
    if left < story.span.duration:
        taken = f"{float(story.span.duration - left):.1f} s"
        kinds = f": {_count_kinds(removed)}" if removed else ""
        display.print_line(f"{indent}Took out {taken}, which leaves {float(left):.1f} s{kinds}.")
    elif found.is_tightened:
        display.print_line(f"{indent}Found nothing to take out.")
    # A retake is whole sentences, so the user should see each one.
    for removal in removed:
        if removal.kind is RemovalKind.RETAKE:
            at = format_clock(removal.span.start, 2)
            display.print_line(f"{indent}Retake at {at}: {removal.text}", "dim")
    if names := dict.fromkeys(layout.name.lower() for _, layout in found.layouts(story.span)):
        display.print_line(f"{indent}Layout: {', '.join(names)}.")


def _count_kinds(removed: Sequence[Removal]) -> str:
    counts = Counter(removal.kind for removal in removed)
    return ", ".join(
        f"{count} {kind.name.lower()}{'s' if count > 1 else ''}"
        for kind, count in sorted(counts.items())
    )


def _print_files(written: Sequence[Path]) -> None:
    for folder in dict.fromkeys(path.parent for path in written):
        files = [path for path in written if path.parent == folder]
        display.print_line(
            f"Wrote {files[0] if len(files) == 1 else f'{len(files)} files in {folder}'}"
        )
