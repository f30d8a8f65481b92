"""Tells when a shot shows a slide, a screen or other text, and which part of the frame that is."""

import numpy as np

from nextcut_engine.arrays import Flags, Floats
from nextcut_engine.framing import boxes
from nextcut_engine.framing.shots import Shot

# Text is measured by its lines' total length, in widths of the frame. Logos and name tags lie near
# the top or the bottom, so text that is only there must be much longer to count.
_MIN_TEXT, _MIN_TEXT_AT_EDGES = 0.2, 0.9
_MIDDLE = (0.12, 0.75)
# Beside a webcam's panel, a picture is a slide even without text if this much of it is plain, or
# if the panel is a small inset.
_MIN_PLAIN_SHARE = 0.6
_MAX_INSET_AREA = 0.16


def text_in(shot: Shot, still: int) -> Floats:
    """Returns the boxes of a still's lines of text, other than on clothes or in webcam panels."""
    lines = shot.stills.text_lines[still]
    sample = min(int(np.searchsorted(shot.frames, shot.stills.frames[still])), len(shot) - 1)
    for person in shot.people:
        if person.panel is not None:
            lines = lines[~boxes.holds(person.panel, boxes.centres(lines))]
        elif person.is_present[sample]:
            body = boxes.grown(person.faces[sample], 0.8, 0, 0.8, 3)
            lines = lines[boxes.share_inside(lines, body) < 0.8]
    return lines


def shows_slide(shot: Shot) -> Flags:
    """Returns for each sample whether it shows text or graphics that must be seen whole."""
    stills = shot.stills
    is_slide = [_has_text(shot, n) or _is_screen(shot, n) for n in range(len(stills.frames))]
    # Text may appear at any time between two stills.
    is_near_slide = np.interp(shot.frames[:-1], stills.frames, np.array(is_slide, float)) > 0
    return np.asarray(is_near_slide)


def _has_text(shot: Shot, still: int) -> bool:
    lines, content = text_in(shot, still), shot.stills.content
    width, height = boxes.sizes(content)
    lengths = boxes.sizes(lines)[:, 0] / width
    depths = (boxes.centres(lines)[:, 1] - content[1]) / height
    is_in_middle = (_MIDDLE[0] < depths) & (depths < _MIDDLE[1])
    return bool(lengths[is_in_middle].sum() >= _MIN_TEXT or lengths.sum() >= _MIN_TEXT_AT_EDGES)


def _is_screen(shot: Shot, still: int) -> bool:
    """Whether the people are in panels, and the rest of the frame is given to something else."""
    stills = shot.stills
    panels = [person.panel for person in shot.people if person.panel is not None]
    if not panels or len(panels) < len(shot.people):
        return False
    panel_area = boxes.area(np.array(panels)).sum() / boxes.area(stills.content)
    if panel_area < _MAX_INSET_AREA:
        return True
    rest = stills.pixels_in(stills.content) & ~np.any([*map(stills.pixels_in, panels)], axis=0)
    is_plain = stills.plain_share(still, rest) > _MIN_PLAIN_SHARE
    return is_plain and len(stills.detail(slice(still, still + 1), panels)) > 20


def slide_box(shot: Shot, samples: slice) -> Floats:
    """Returns the part of the frame that the slide takes during some samples.

    That is all of it, less any strip along one side that holds nothing but the speakers.
    """
    stills = shot.stills
    panels = [person.panel for person in shot.people if person.panel is not None]
    during = stills.during(samples)
    lines = [text_in(shot, still) for still in range(during.start, during.stop)]
    ink = np.concatenate(
        [boxes.centres(stills.detail(during, panels)), *(line.reshape(-1, 2) for line in lines)]
    )
    if not panels or not len(ink):
        return stills.content
    speakers = boxes.around(np.array(panels))
    for side in (0, 2, 1, 3):
        rest = stills.content.copy()
        rest[side] = speakers[(side + 2) % 4]
        # An inset on a slide with an empty margin is no reason to cut that margin off.
        along = 1 - side % 2
        is_strip = boxes.sizes(speakers)[along] > 0.3 * boxes.sizes(rest)[along]
        if is_strip and boxes.holds(rest, ink).all():
            return rest
    return stills.content
