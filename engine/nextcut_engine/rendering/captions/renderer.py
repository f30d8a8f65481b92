"""Gives the overlays that show the captions and the title card at any time of a video."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw

from nextcut_engine.rendering.captions.overlay import Overlay
from nextcut_engine.text.captions import captions_of
from nextcut_engine.text.fonts import Fonts
from nextcut_engine.text.words import Word
from nextcut_proto.framing import Rect
from nextcut_proto.rendering import CaptionOptions


class CaptionRenderer:
    """Draws the words of a video, a few at a time. `notes` holds remarks for the user."""

    def __init__(
        self,
        words: Sequence[Word],
        size: tuple[int, int],
        options: CaptionOptions,
        keep_clear: Sequence[tuple[float, float, tuple[Rect, ...]]] = (),
        title: str = "",
    ) -> None:
        self._cues = captions_of(words, 0, words[-1].end + 1, 18) if words else []
        self._size, self._fonts = size, Fonts(options.font)
        self._fonts.prepare(text := "".join(word.text for word in words) + title)
        missing = " ".join(sorted(self._fonts.missing.intersection(text)))
        self.notes = [f"No font here has {missing}, which the captions leave out."] * bool(missing)
        self._shown: dict[int, Overlay] = {}

    def overlays_at(self, seconds: float) -> tuple[Overlay, ...]:
        """Returns the overlays from the bottom up: the same objects while they do not change."""
        index = bisect_right(self._cues, seconds, key=lambda cue: cue.start) - 1
        if index < 0 or seconds >= self._cues[index].end:
            return ()
        if index not in self._shown:
            self._shown = {index: self._draw(self._cues[index].text)}
        return (self._shown[index],)

    def _draw(self, text: str) -> Overlay:
        points = max(4, min(self._size) // 15)
        runs = self._fonts.split_runs(text, points)
        width = min(self._size[0], round(sum(font.getlength(run) for run, font in runs)) + points)
        image = Pillow.new("RGBA", (width // 2 * 2, 2 * points))
        x = points / 2
        for run, font in runs:
            ImageDraw.Draw(image).text(
                (x, points),
                run,
                "white",
                font,
                "lm",
                stroke_width=points // 10,
                stroke_fill="black",
            )
            x += font.getlength(run)
        return Overlay((self._size[0] - width) // 4 * 2, self._size[1] // 3 * 2, np.asarray(image))
