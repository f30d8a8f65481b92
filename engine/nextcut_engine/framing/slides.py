"""Tells when a shot shows a slide, a screen or other text, and which part of the frame that is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextcut_engine.arrays import Flags, Floats, Ints
from nextcut_engine.framing import boxes
from nextcut_engine.framing.people import Person
from nextcut_engine.framing.stills import Stills

# Text is measured by its lines' total length, in widths of the frame. A sign on the wall is too
# short to count. Logos and name tags lie near the top or the bottom, where it takes even more.
_MIN_TEXT, _MIN_TEXT_AT_EDGES = 0.45, 0.9
_MIDDLE = (0.12, 0.75)
# A picture is a screen if this much of it is plain, apart from the people, and it has some text.
_MIN_PLAIN_SHARE, _MIN_SCREEN_TEXT = 0.5, 0.25
# Beside a webcam's panel, this many pixels of detail in a still will do instead of text.
_MIN_DETAIL_PIXELS = 30
# Whatever lies behind a panel that is smaller than this fraction of the frame is a screen.
_MAX_INSET_AREA = 0.16
_SLIDE_ASPECT = 16 / 9


@dataclass(frozen=True)
class Slides:
    """The slides of one shot. A screen, or any other text that a crop would lose, counts as one."""

    # For each sample.
    is_shown: Flags
    # For each still, the boxes of the lines of text that do not belong to a person.
    text_lines: list[Floats]
    stills: Stills

    def text_during(self, samples: slice) -> Floats:
        """Returns the boxes of all the lines of text in some samples."""
        return np.concatenate(self.text_lines[self.stills.during(samples)])

    def box(self, samples: slice, panels: list[Floats]) -> Floats:
        """Returns the part of the frame that the slide takes during some samples.

        That is all of it, less any strip along one side that holds only the speakers' panels.
        """
        stills, lines = self.stills, self.text_during(samples)
        detail = stills.detail(stills.during(samples), panels)

        def holds_slide(box: Floats) -> bool:
            has_text = np.all(boxes.share_inside(lines, box) > 0.99)
            return bool(has_text and boxes.holds(box + stills.reach, detail).all())

        for side in range(4) if panels else ():
            speakers = boxes.around(np.array(panels))
            rest, along = stills.content.copy(), 1 - side % 2
            rest[side] = speakers[(side + 2) % 4]
            # An inset on a slide with an empty margin is no reason to cut that margin off.
            is_strip = boxes.sizes(speakers)[along] > 0.3 * boxes.sizes(rest)[along]
            if is_strip and boxes.area(rest) > boxes.area(stills.content) / 3 and holds_slide(rest):
                # Beside a panel, a slide is often letterboxed.
                letterboxed = boxes.centred(np.array([_SLIDE_ASPECT, 1]), rest)
                return letterboxed if holds_slide(letterboxed) else rest
        return stills.content


def find_slides(stills: Stills, people: Sequence[Person], samples: Ints) -> Slides:
    """Finds a shot's slides. `samples` are the frames at which it is sampled."""
    is_slide, text = [], []
    for still, frame in enumerate(stills.frames):
        sample = min(int(np.searchsorted(samples, frame)), len(samples) - 1)
        present = [person for person in people if person.is_present[sample]]
        # Text on clothes, or in the room behind a speaker, is no slide.
        own = [_body(p.faces[sample]) if p.panel is None else p.panel for p in present]
        lines = stills.text_lines[still]
        for box in own:
            lines = lines[boxes.share_inside(lines, box) < 0.8]
        are_panels = bool(present) and all(person.panel is not None for person in present)
        is_slide.append(
            _has_text(lines, stills.content) or _is_screen(stills, still, lines, own, are_panels)
        )
        text.append(lines)
    # Text may appear at any time between two stills.
    is_shown = np.interp(samples, stills.frames, np.array(is_slide, float)) > 0
    return Slides(is_shown, text, stills)


def _body(face: Floats) -> Floats:
    return boxes.grown(face, 0.9, 0.5, 0.9, 4)


def _has_text(lines: Floats, content: Floats) -> bool:
    width, height = boxes.sizes(content)
    lengths = boxes.sizes(lines)[:, 0] / width
    depths = (boxes.centres(lines)[:, 1] - content[1]) / height
    is_in_middle = (_MIDDLE[0] < depths) & (depths < _MIDDLE[1])
    return bool(lengths[is_in_middle].sum() >= _MIN_TEXT or lengths.sum() >= _MIN_TEXT_AT_EDGES)


def _is_screen(
    stills: Stills, still: int, lines: Floats, people: list[Floats], are_panels: bool
) -> bool:
    """Whether graphics fill the frame around the boxes that the people take."""
    is_plain = stills.plain_share(still, people) > _MIN_PLAIN_SHARE
    if is_plain and boxes.sizes(lines)[:, 0].sum() > _MIN_SCREEN_TEXT * stills.whole[2]:
        return True
    if not are_panels or len(stills.detail(slice(still, still + 1), people)) < _MIN_DETAIL_PIXELS:
        return False
    panel_area = boxes.area(np.array(people)).sum()
    return bool(is_plain or panel_area < _MAX_INSET_AREA * boxes.area(stills.content))
