"""How each style of captions looks. Lengths are in ems, which are the font's size."""

from dataclasses import dataclass, replace

from nextcut_proto.errors import BadRequestError
from nextcut_proto.rendering import CaptionOptions, CaptionStyle

BLACK, WHITE = 0x000000, 0xFFFFFF
# The least contrast ratio for text. WCAG asks 3 of large text.
_MIN_CONTRAST = 3.5
_HIGHLIGHT_ON_WHITE = 0xD91E18


@dataclass(frozen=True)
class Look:
    """Everything that decides how a block of text is drawn. Colours are 0xRRGGBB."""

    # The font's size, as a fraction of the width of a vertical video.
    size: float
    weight: int
    # The space between the letters of two lines.
    leading: float
    # The most words in one caption.
    max_words: int = 0
    colour: int = WHITE
    # Of the spoken word, or of the box behind it.
    highlight: int = WHITE
    # Of the outline and of the plate.
    backing: int = BLACK
    outline: float = 0
    shadow_opacity: float = 0
    plate_opacity: float = 0
    word_spacing: float = 0
    has_box: bool = False
    in_capitals: bool = False
    # Whether a full stop or a comma stays at the end of a caption.
    keeps_stops: bool = True
    # Whether a caption grows to its size as it appears.
    pops_in: bool = False


_LOOKS = {
    CaptionStyle.BOLD: Look(
        size=0.084,
        weight=900,
        leading=0.34,
        max_words=4,
        highlight=0xFFE014,
        outline=0.1,
        shadow_opacity=0.6,
        word_spacing=0.06,
        in_capitals=True,
        keeps_stops=False,
        pops_in=True,
    ),
    CaptionStyle.BOX: Look(
        size=0.078,
        weight=800,
        leading=0.3,
        max_words=5,
        highlight=0x7435F5,
        outline=0.045,
        shadow_opacity=0.7,
        word_spacing=0.08,
        has_box=True,
        keeps_stops=False,
    ),
    CaptionStyle.CLEAN: Look(
        size=0.058, weight=600, leading=0.32, max_words=7, highlight=0x7FD6FF, plate_opacity=0.68
    ),
}


def caption_look(options: CaptionOptions) -> Look:
    """Returns a style with the user's changes. Dark text gets a white outline or plate."""
    if not options.scale > 0:
        raise BadRequestError("must be more than 0.", option="caption_size")
    look = _LOOKS[options.style]
    colour = look.colour if options.colour is None else options.colour
    backing = legible_on(colour, BLACK)
    if (highlight := options.highlight_colour) is None:
        highlight = look.highlight if look.has_box or backing == BLACK else _HIGHLIGHT_ON_WHITE
    return replace(
        look, size=look.size * options.scale, colour=colour, highlight=highlight, backing=backing
    )


def title_look(options: CaptionOptions) -> Look:
    """Returns the look of the title card that goes with a style of captions."""
    captions = caption_look(options)
    plate = captions.highlight if captions.has_box else WHITE
    return Look(
        size=0.06,
        weight=captions.weight,
        leading=0.34,
        colour=legible_on(plate, captions.colour if captions.has_box else BLACK),
        backing=plate,
        plate_opacity=1,
    )


def legible_on(background: int, colour: int) -> int:
    """Returns the colour if it stands out against the background, or else black or white."""
    if _contrast(background, colour) >= _MIN_CONTRAST:
        return colour
    return max(BLACK, WHITE, key=lambda other: _contrast(background, other))


def _contrast(first: int, second: int) -> float:
    darker, lighter = sorted((_luminance(first), _luminance(second)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: int) -> float:
    channels = zip((0.2126, 0.7152, 0.0722), colour.to_bytes(3), strict=True)
    return float(sum(share * (value / 255) ** 2.2 for share, value in channels))
