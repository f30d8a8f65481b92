"""Checks the options that say which text goes into a rendered video, and beside it."""

import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from nextcut.files.bins import absolute_path
from nextcut.workflows.options import named_member
from nextcut_proto.errors import BadRequestError
from nextcut_proto.rendering import CaptionOptions, CaptionPosition, CaptionStyle

MIN_CAPTION_PERCENT, MAX_CAPTION_PERCENT = 50, 200


@dataclass(frozen=True)
class RenderOptions:
    """The text that the videos get."""

    captions: CaptionOptions | None = None
    # Open each video with its story's title, if it has one.
    title_card: bool = False
    # Write the subtitles of each video beside it.
    srt: bool = True

    @property
    def has_text(self) -> bool:
        """Whether anything is drawn into the picture."""
        return self.captions is not None or self.title_card


def caption_options(
    captions: bool = False,
    style: str | None = None,
    colour: str | None = None,
    highlight_colour: str | None = None,
    size: float | str | None = None,
    position: str | None = None,
    font: Path | None = None,
) -> CaptionOptions | None:
    """Checks the options as a user gives them. Any of them asks for captions."""
    settings = style, colour, highlight_colour, size, position, font
    if not captions and all(setting is None for setting in settings):
        return None
    font = font and absolute_path(font)
    if font is not None and not font.is_file():
        reason = "not found. Name a .ttf or .otf file."
        raise BadRequestError(reason, option="font", value=str(font))
    return CaptionOptions(
        named_member("caption_style", style or "bold", CaptionStyle),
        font,
        None if colour is None else _parse_colour("caption_colour", colour),
        None if highlight_colour is None else _parse_colour("highlight_colour", highlight_colour),
        1 if size is None else _parse_percent(size) / 100,
        named_member("caption_position", position or "auto", CaptionPosition),
    )


def _parse_colour(option: str, text: str) -> int:
    """Parses a CSS colour name or hex digits into 0xRRGGBB. A shell makes the # hard to type."""
    # Imported here, because most commands have no use for Pillow.
    from PIL import ImageColor

    name = "".join(str(text).lower().split())
    if digits := re.fullmatch(r"(?:#|0x)?([0-9a-f]{6}|[0-9a-f]{3})", name):
        name = f"#{digits[1]}"
    if not isinstance(text, str) or not (digits or name in ImageColor.colormap):
        reason = "give a name such as yellow, or hex digits such as FFD400."
        raise BadRequestError(reason, option=option, value=str(text))
    return int.from_bytes(ImageColor.getrgb(name))


def _parse_percent(size: float | str) -> float:
    if isinstance(size, str):
        match = re.fullmatch(r"\s*(\d{1,3}(?:[.,]\d+)?)\s*%?\s*", size)
        percent = float(match[1].replace(",", ".")) if match else 0
    else:
        percent = float(size) if isinstance(size, Real) else 0
    if not MIN_CAPTION_PERCENT <= percent <= MAX_CAPTION_PERCENT:
        reason = (
            f"give a percentage of the style's size, from {MIN_CAPTION_PERCENT} to "
            f"{MAX_CAPTION_PERCENT}."
        )
        raise BadRequestError(reason, option="caption_size", value=str(size))
    return percent
