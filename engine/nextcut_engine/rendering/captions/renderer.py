"""Gives the overlays that show the captions and the title card at any time of a video."""

from bisect import bisect_right
from collections.abc import Sequence

from nextcut_engine.rendering.captions.drawing import Drawing
from nextcut_engine.rendering.captions.grouping import Caption, group_words
from nextcut_engine.rendering.captions.overlay import Overlay, centred_overlay
from nextcut_engine.rendering.captions.phrases import phrases_of, printable
from nextcut_engine.rendering.captions.placement import ShotRegions, caption_bands, shape_of
from nextcut_engine.rendering.captions.styles import caption_look, title_look
from nextcut_engine.rendering.captions.title_card import TitleCard
from nextcut_engine.rendering.captions.typesetting import Typesetter
from nextcut_engine.text.fonts import Fonts
from nextcut_engine.text.words import Word
from nextcut_proto.rendering import CaptionOptions

_ROUNDING_SECONDS = 0.001
# A caption that pops in has each of these sizes in turn, for this long.
_POP_SCALES, _POP_SECONDS = (0.88, 0.96), 0.04


class CaptionRenderer:
    """Draws a video's words a few at a time, with the spoken one highlighted, and its title.

    Times are seconds of that video. `keep_clear` gives the faces and slides of each shot. It can
    be pickled until it first draws. `notes` tells the user of any characters that no font has.
    """

    def __init__(
        self,
        words: Sequence[Word],
        size: tuple[int, int],
        options: CaptionOptions,
        keep_clear: Sequence[ShotRegions] = (),
        title: str = "",
    ) -> None:
        look, shape = caption_look(options), shape_of(size)
        phrases, title = phrases_of(words, look.in_capitals), printable(title).strip()
        texts = [word.text for phrase in phrases for word, _ in phrase.words]
        fonts = Fonts(options.font, look.weight)
        # The full stop is for a title's ellipsis.
        fonts.prepare(text := "".join(texts), title, ".")
        missing = " ".join(sorted(fonts.missing.intersection(text + title)))
        self.notes = [f"No font here has {missing}, which the captions leave out."] * bool(missing)

        em = look.size * shape.text_scale * min(size)
        typesetter = Typesetter(texts, fonts, look, em, shape.safe_area.width * size[0])
        heights = [
            typesetter.height(lines + 1) * typesetter.em / size[1]
            for lines in range(shape.max_lines)
        ]
        bands = caption_bands(shape, heights, options.position, keep_clear) if phrases else []
        self._captions = group_words(phrases, typesetter, look, bands)
        self._title = (
            TitleCard(title, fonts, title_look(options), size, keep_clear, bands) if title else None
        )
        self._look, self._size, self._typesetter = look, size, typesetter
        # Only what is on the screen is kept.
        self._drawings: dict[int, Drawing] = {}
        self._overlays: dict[tuple[int, int, int], Overlay | None] = {}

    def overlays_at(self, seconds: float) -> tuple[Overlay, ...]:
        """Returns the overlays from the bottom up: the same objects while they do not change."""
        seconds += _ROUNDING_SECONDS
        title = self._title.overlay_at(seconds) if self._title else None
        return tuple(overlay for overlay in (title, self._caption_at(seconds)) if overlay)

    def _caption_at(self, seconds: float) -> Overlay | None:
        index = bisect_right(self._captions, seconds, key=lambda caption: caption.start) - 1
        if index < 0 or seconds >= (caption := self._captions[index]).end:
            return None
        spoken = bisect_right(caption.word_starts, seconds) - 1
        # The first frame may become the video's thumbnail, so nothing pops in there.
        scales = _POP_SCALES if self._look.pops_in and caption.start > 0 else ()
        step = min(len(scales), int((seconds - caption.start) / _POP_SECONDS))
        if (state := (index, spoken, step)) not in self._overlays:
            if index not in self._drawings:
                block = self._typesetter.set(caption.lines, caption.right_to_left)
                self._drawings = {index: Drawing(block, self._look)}
            canvas = self._drawings[index].image(spoken if spoken >= 0 else None)
            overlay = centred_overlay(
                canvas, self._middle_of(caption), self._size, (*scales, 1)[step]
            )
            self._overlays = {state: overlay}
        return self._overlays[state]

    def _middle_of(self, caption: Caption) -> float:
        """Returns the row of a caption's middle. First lines are level, however many follow."""
        height = self._typesetter.height(len(caption.lines)) * self._typesetter.em
        return caption.band.top * self._size[1] + height / 2
