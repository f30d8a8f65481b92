"""Sets a video's title as a card that covers its first seconds."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextcut_engine.rendering.captions.drawing import Drawing
from nextcut_engine.rendering.captions.overlay import Overlay, centred_overlay
from nextcut_engine.rendering.captions.placement import (
    Band,
    ShotRegions,
    best_strip,
    is_clear,
    shape_of,
)
from nextcut_engine.rendering.captions.styles import Look
from nextcut_engine.rendering.captions.typesetting import Block, Typesetter
from nextcut_engine.text.break_scores import break_scores
from nextcut_engine.text.directions import is_right_to_left
from nextcut_engine.text.fonts import Fonts
from nextcut_engine.text.line_breaks import split_at_break_points
from nextcut_engine.text.words import Word
from nextcut_proto.framing import Rect

_MIN_SECONDS, _MAX_SECONDS, _LETTERS_PER_SECOND = 3, 5, 15
_FADE_SECONDS, _FADE_STEPS = 0.24, 6
_MAX_LINES, _MAX_WORDS = 3, 30
# The sizes to try in turn, until the title fits and covers nothing.
_SCALES = (1, 0.88, 0.76)


class TitleCard:
    """A title on a plate: as high up as it can be while off faces, slides and the captions."""

    def __init__(
        self,
        title: str,
        fonts: Fonts,
        look: Look,
        size: tuple[int, int],
        shots: Sequence[ShotRegions],
        bands: Sequence[Band],
    ) -> None:
        self._end = min(max(len(title) / _LETTERS_PER_SECOND, _MIN_SECONDS), _MAX_SECONDS)
        shape = shape_of(size)
        safe = shape.safe_area
        captions = [
            Rect(0, band.top, 1, band.top + band.height) for band in bands if band.start < self._end
        ]
        # Text over text is the worst, so the captions count several times.
        regions = [rect for start, _, rects in shots if start < self._end for rect in rects]
        regions += 10 * captions
        for scale in _SCALES:
            em = scale * look.size * shape.text_scale * min(size)
            block, is_whole = _set_title(title, fonts, look, em, safe.width * size[0])
            height = block.height * block.em / size[1]
            _, top = best_strip(safe, height, safe.top, regions)
            if is_whole and is_clear(safe, top, height, regions):
                break
        canvas = Drawing(block, look).image()
        self._card = centred_overlay(canvas, (top + height / 2) * size[1], size)
        self._faded: dict[int, Overlay] = {}

    def overlay_at(self, seconds: float) -> Overlay | None:
        """Returns the card, which is whole in the first frame and fades out at its end."""
        step = math.ceil((self._end - seconds) / _FADE_SECONDS * _FADE_STEPS)
        if self._card is None or step <= 0:
            return None
        if step >= _FADE_STEPS:
            return self._card
        if step not in self._faded:
            image = self._card.image.copy()
            image[..., 3] = (image[..., 3] * (step / _FADE_STEPS)).astype(np.uint8)
            self._faded = {step: replace(self._card, image=image)}
        return self._faded[step]


def _set_title(title: str, fonts: Fonts, look: Look, em: float, width: float) -> tuple[Block, bool]:
    """Returns the title's block, and whether it is whole. If not, it ends in an ellipsis."""
    parts = split_at_break_points(title)
    typesetter = Typesetter(parts[:_MAX_WORDS], fonts, look, em, width)
    whole = [piece for part in parts[: _MAX_WORDS + 1] for piece in typesetter.split_wide(part)]
    scores = break_scores([Word(0, 0, text) for text in whole])
    for count in range(min(len(whole), _MAX_WORDS), 0, -1):
        words = [*whole[: count - 1], whole[count - 1] + "..." * (count < len(whole))]
        if lines := typesetter.wrap(words, scores, _MAX_LINES):
            break
    assert lines, "a single word always fits"
    block = typesetter.set([words[first:end] for first, end in lines], is_right_to_left(title))
    return block, count == len(whole)
