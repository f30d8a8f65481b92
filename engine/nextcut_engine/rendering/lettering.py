"""Draws captions into frames."""

import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont, features

from nextcut_engine.arrays import Image
from nextcut_engine.text.subtitles import Cue
from nextcut_engine.text.words import split_words
from nextcut_proto.errors import BadRequestError, UnreadableFileError

# Pillow looks these up in the font folders of macOS, Windows and Linux.
_SYSTEM_FONTS = """Arial Bold.ttf, arialbd.ttf, NotoSans-Bold.ttf, DejaVuSans-Bold.ttf,
    LiberationSans-Bold.ttf, Hiragino Sans GB.ttc, AppleSDGothicNeo.ttc, msyhbd.ttc, YuGothB.ttc,
    malgunbd.ttf, NotoSansCJK-Bold.ttc, Arial Unicode.ttf, NirmalaB.ttf, LeelaUIb.ttf,
    NotoSansDevanagari-Bold.ttf, NotoSansThai-Bold.ttf, FreeSerifBold.ttf"""
_SIZE_SHARE = {"upright": 0.068, "wide": 0.055}
# Phone apps cover the lowest fifth of an upright picture with their own controls.
_BASELINE_SHARE = {"upright": 0.76, "wide": 0.93}
_WIDTH_SHARE = 0.86
_ROUNDING_SECONDS = 0.001

Font = ImageFont.FreeTypeFont


class Captioner:
    def __init__(self, cues: Sequence[Cue], size: tuple[int, int], font: Path | None) -> None:
        self._cues, self._size = cues, size
        self._starts = [cue.start for cue in cues]
        self._shape = "upright" if size[1] > size[0] else "wide"
        points = max(8, round(min(size) * _SIZE_SHARE[self._shape]))
        self._font = _font_for("".join(cue.text for cue in cues), points, font)
        self._drawn: tuple[int, Pillow.Image] | None = None

    def over(self, frame: Image, seconds: float) -> Image:
        seconds += _ROUNDING_SECONDS
        index = bisect_right(self._starts, seconds) - 1
        if index < 0 or seconds >= self._cues[index].end:
            return frame
        if self._drawn is None or self._drawn[0] != index:
            self._drawn = index, self._draw(self._cues[index].text)
        picture, caption = Pillow.fromarray(frame), self._drawn[1]
        top = round(self._size[1] * _BASELINE_SHARE[self._shape]) - caption.height
        picture.paste(caption, (0, top), caption)
        return np.asarray(picture)

    def _draw(self, text: str) -> Pillow.Image:
        width, points = self._size[0], self._font.size
        # The narrowest of the wrappings with the fewest lines leaves no word alone on the last.
        widths = np.linspace(0.4, 1, 13) * _WIDTH_SHARE * width
        lines = min((self._wrapped(text, most) for most in widths), key=len)
        caption = Pillow.new("RGBA", (width, round(1.25 * points * (len(lines) + 0.3))))
        for number, line in enumerate(lines):
            ImageDraw.Draw(caption).text(
                (width / 2, 1.25 * points * (number + 0.85)),
                line,
                "white",
                self._font,
                "ms",
                stroke_width=max(1, round(points / 10)),
                stroke_fill="black",
            )
        return caption

    def _wrapped(self, text: str, width: float) -> list[str]:
        lines = [""]
        for word in split_words(text):
            if lines[-1] and self._font.getlength(lines[-1] + word) > width:
                lines.append("")
            lines[-1] = (lines[-1] + word).lstrip()
        return lines


def _font_for(text: str, points: int, named: Path | None) -> Font:
    letters = {letter for letter in text if letter.isalnum()}
    needs_shaping = any(
        unicodedata.bidirectional(c) in ("R", "AL") or "\u0900" <= c < "\u0e00" for c in letters
    )
    if needs_shaping and not features.check("raqm"):
        raise BadRequestError(
            "--captions: this script cannot be drawn without the FriBiDi library. Install it, or "
            "use the SRT files."
        )
    fonts = []
    if named is not None:
        try:
            with named.open("rb") as file:
                fonts.append(ImageFont.truetype(file, points))
        except OSError as error:
            raise UnreadableFileError.about(
                named, "is no font. Name a .ttf or .otf file."
            ) from error
    else:
        for name in _SYSTEM_FONTS.split(","):
            with suppress(OSError):
                if not _missing(font := ImageFont.truetype(name.strip(), points), letters):
                    return font
        fallback = ImageFont.load_default(points)
        assert isinstance(fallback, Font)
        fonts.append(fallback)
    if missing := _missing(fonts[0], letters):
        raise BadRequestError(
            f"--captions: no font here has '{min(missing)}'. Name one with --font."
        )
    return fonts[0]


def _missing(font: Font, letters: set[str]) -> set[str]:
    no_glyph = bytes(font.getmask("\U0010ffff"))
    return {letter for letter in letters if bytes(font.getmask(letter)) == no_glyph}
