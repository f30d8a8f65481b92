"""Finds a font for each character of a caption, among the user's font and the system's."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import uharfbuzz as hb

from nextcut_engine.text.typefaces import Typeface, rank_typefaces, system_typefaces, typefaces_in
from nextcut_engine.text.writing_systems import han_language, script_of
from nextcut_proto.codes import Code
from nextcut_proto.errors import BadRequestError, UnreadableFileError

# If at most this fraction of the letters has no font, they are a stray name or symbol, and not the
# text's own script.
_MAX_MISSING_FRACTION = 0.1
# How much the strokes of a system font that is too light are thickened, in ems: for each unit of
# weight that it lacks, and at most. Han characters are so dense that they would close up sooner.
_THICKENING, _MAX_THICKENING, _MAX_HAN_THICKENING = 0.00011, 0.03, 0.01


class Fonts:
    """Assigns a font to each character, trying the user's font first and then the system's.

    `missing` holds the characters seen so far that no font has.
    """

    def __init__(self, user_font: Path | None, weight: int = 700) -> None:
        self._weight = weight
        self._user_faces = list(typefaces_in(user_font)) if user_font else []
        if user_font and not self._user_faces:
            raise UnreadableFileError("is no font. Name a .ttf or .otf file.", path=user_font)
        self._chosen: dict[str, Typeface] = {}
        self._loaded: dict[Typeface, hb.Font] = {}
        self.missing: set[str] = set()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_loaded": {}}

    def prepare(self, *texts: str) -> None:
        """Chooses fonts for texts. Raises `BadRequestError` if one's script cannot be drawn."""
        self._choose_fonts("".join(texts))
        for text in texts:
            letters = [letter for letter in text if letter.isalpha()]
            lacking = [letter for letter in letters if letter in self.missing]
            if len(lacking) > _MAX_MISSING_FRACTION * len(letters):
                raise BadRequestError(
                    f"no font here has '{lacking[0]}'.", code=Code.FONT_MISSING, option="captions"
                )

    def fonts_of(self, text: str) -> list[hb.Font | None]:
        """Returns the font for each character of a prepared text, or None where none has it."""
        fonts: list[hb.Font | None] = []
        current = next((self._font_of(char) for char in text if script_of(char)), None)
        for char in text:
            # Spaces, punctuation and accents match the letters around them, if that font has them.
            is_shared = not script_of(char) and not self._is_from_user(char) and not char.isdigit()
            if current and (_is_invisible(char) or (is_shared and _has_glyph(current, char))):
                fonts.append(current)
            else:
                fonts.append(self._font_of(char))
                current = fonts[-1] or current
        return fonts

    def _is_from_user(self, char: str) -> bool:
        return self._chosen.get(char) in self._user_faces and not unicodedata.combining(char)

    def _font_of(self, char: str) -> hb.Font | None:
        if (face := self._chosen.get(char)) is None:
            return None
        if face not in self._loaded:
            font = self._loaded[face] = face.load(self._weight)
            if face not in self._user_faces and face.max_weight < self._weight:
                limit = _MAX_HAN_THICKENING if _has_glyph(font, "\u4e00") else _MAX_THICKENING
                ems = min(limit, _THICKENING * (self._weight - face.max_weight))
                font.synthetic_bold = (ems, ems, False)
        return self._loaded[face]

    def _choose_fonts(self, text: str) -> None:
        """Gives all letters of a script one font where it can, so that no word mixes two."""
        new = {char for char in set(text) - self._chosen.keys() if not _is_invisible(char)}
        if not (new := new - self.missing):
            return
        language = han_language(text)
        self._assign(new, rank_typefaces(self._user_faces, self._weight, language)[:1])
        groups: dict[str, set[str]] = defaultdict(set)
        for char in new - self._chosen.keys():
            groups[script_of(char) or char].add(char)
        faces = rank_typefaces(system_typefaces(), self._weight, language) if groups else []
        for chars in groups.values():
            self._assign(chars, faces)
        self.missing |= new - self._chosen.keys()

    def _assign(self, chars: set[str], faces: Sequence[Typeface]) -> None:
        """Gives characters to the first face that has them all, or else to those that have most."""
        covered: dict[Typeface, set[str]] = {}
        for face in faces:
            font = face.load(self._weight)
            covered[face] = {char for char in chars if _has_glyph(font, char)}
            if covered[face] == chars:
                break
        for face in sorted(covered, key=lambda face: -len(covered[face])):
            self._chosen = dict.fromkeys(covered[face], face) | self._chosen


def _has_glyph(font: hb.Font, char: str) -> bool:
    # HarfBuzz makes a space of any width from the plain one.
    return bool(font.get_nominal_glyph(ord(" " if char.isspace() else char)))


def _is_invisible(char: str) -> bool:
    """Returns whether a character only steers the layout, as joiners and variation selectors do."""
    return unicodedata.category(char) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(char, "")
