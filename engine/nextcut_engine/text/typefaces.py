"""Reads the typefaces in font files, and ranks the system's by how well they suit captions."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path

import uharfbuzz as hb
from PIL import ImageFont

FONT_FOLDERS = (
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "%WINDIR%/Fonts",
    "%LOCALAPPDATA%/Microsoft/Windows/Fonts",
)
# Sans-serif families of macOS, Windows and Linux, best first. A script gets the first that has it.
_FAMILIES = """Montserrat, Avenir Next, Segoe UI, Inter, Inter Variable, Roboto, Adwaita Sans,
    Ubuntu Sans, Ubuntu, Open Sans, Noto Sans, Helvetica Neue, Geeza Pro, Noto Sans Arabic,
    Arial Hebrew, Noto Sans Hebrew, Arial, Liberation Sans, Sukhumvit Set, Thonburi, Leelawadee UI,
    Kohinoor *, Mukta Mahee, * Sangam MN, Nirmala UI, Myanmar Text, Ebrima"""
# The same Han character has another shape in each of these languages.
_HAN_FAMILIES = {
    "zh-Hans": "PingFang SC, Hiragino Sans GB, Microsoft YaHei, Noto Sans CJK SC, Noto Sans SC",
    "zh-Hant": "PingFang TC, Heiti TC, Microsoft JhengHei, Noto Sans CJK TC, Noto Sans TC",
    "ja": "Hiragino Sans, Yu Gothic, Meiryo, Noto Sans CJK JP, Noto Sans JP, IPA*Gothic",
    "ko": "Apple SD Gothic Neo, Malgun Gothic, Noto Sans CJK KR, Noto Sans KR, NanumGothic",
}
_LAST_FAMILIES = "Noto Sans *, DejaVu Sans, Arial Unicode MS"
_SEMIBOLD = 600


@dataclass(frozen=True)
class Typeface:
    """One face of a font file. Weights run from 100 (thin) over 400 (regular) to 900 (black)."""

    # None for the font that comes with Pillow.
    path: Path | None
    index: int
    family: str
    # The two differ in a variable font.
    min_weight: float
    max_weight: float
    # Upright, of normal width, and not monospaced.
    is_plain: bool

    def nearest_weight(self, weight: float) -> float:
        """Returns the weight that it has which is nearest to the one asked for."""
        return min(max(weight, self.min_weight), self.max_weight)

    def load(self, weight: float) -> hb.Font:
        """Opens it at the nearest weight that it has."""
        font = hb.Font(hb.Face(_read(self.path), self.index))
        font.set_variations({"wght": self.nearest_weight(weight)})
        return font


def typefaces_in(path: Path | None) -> tuple[Typeface, ...]:
    """Returns the faces of a file that have outlines. There are none if it is not a font."""
    try:
        return _typefaces_in(path, path.stat().st_mtime_ns if path else 0)
    except OSError:
        return ()


def system_typefaces() -> list[Typeface]:
    """Returns the installed typefaces. The font that comes with Pillow is the last resort."""
    return [face for path in (*sorted(_font_files()), None) for face in typefaces_in(path)]


def rank_typefaces(faces: list[Typeface], weight: float, han_language: str) -> list[Typeface]:
    """Sorts typefaces best first: plain, well known, heavy, and near the weight asked for."""

    def order(face: Typeface) -> tuple[float, ...]:
        rank = _family_rank(face.family, han_language)
        return (
            not face.is_plain,
            rank is None,
            face.max_weight < min(weight, _SEMIBOLD),
            rank or 0,
            abs(face.nearest_weight(weight) - weight),
            -face.max_weight,
        )

    return sorted(faces, key=order)


@cache
def _family_rank(family: str, han_language: str) -> int | None:
    lists = (_FAMILIES, _HAN_FAMILIES[han_language], *_HAN_FAMILIES.values(), _LAST_FAMILIES)
    patterns = enumerate(",".join(lists).split(","))
    return next((rank for rank, name in patterns if fnmatchcase(family, name.strip())), None)


@lru_cache(maxsize=20_000)
def _typefaces_in(path: Path | None, _modified: int) -> tuple[Typeface, ...]:
    blob, found = _read(path), []
    for index in range(hb.Face(blob).count):
        face = hb.Face(blob, index)
        tables, font, names = set(face.table_tags), hb.Font(face), hb.OTNameIdPredefined
        family = face.get_name(names.TYPOGRAPHIC_FAMILY) or face.get_name(names.FONT_FAMILY) or ""
        # Apple's emoji have empty outlines, and its LastResort has a box for every character.
        is_for_text = "sbix" not in tables and "LastResort" not in family.replace(" ", "")
        if "cmap" not in tables or not tables & {"glyf", "CFF ", "CFF2"} or not is_for_text:
            continue
        weight = font.get_style_value(hb.StyleTag.WEIGHT)
        ranges = {axis.tag: (axis.min_value, axis.max_value) for axis in face.axis_infos}
        lightest, heaviest = ranges.get("wght", (weight, weight))
        is_plain = (
            not font.get_style_value(hb.StyleTag.ITALIC)
            and not font.get_style_value(hb.StyleTag.SLANT_ANGLE)
            and font.get_style_value(hb.StyleTag.WIDTH) == 100
            and "Mono" not in family
        )
        found.append(Typeface(path, index, family, lightest, heaviest, is_plain))
    return tuple(found)


def _read(path: Path | None) -> hb.Blob:
    if path is None:
        font = ImageFont.load_default(10)
        assert isinstance(font, ImageFont.FreeTypeFont)
        return hb.Blob(font.font_bytes)
    # Mapping a file is far quicker than reading it, but on Windows may need an ASCII path.
    if os.name == "nt" and not str(path).isascii():
        return hb.Blob(path.read_bytes())
    try:
        return hb.Blob.from_file_path(path)
    except hb.HarfBuzzError as error:
        raise OSError(f"cannot read {path}") from error


def _font_files() -> Iterator[Path]:
    for folder in (Path(os.path.expandvars(name)).expanduser() for name in FONT_FOLDERS):
        found = folder.rglob("*") if folder.is_absolute() else ()
        yield from (file for file in found if file.suffix.lower() in (".ttf", ".otf", ".ttc"))
