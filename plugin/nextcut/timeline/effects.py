"""Describes an item's audio, video and speed effects in one form that all formats share.

Keyframe times are seconds from the item's first frame.
"""

import json
import re
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from opentimelineio.core import Item

from nextcut.timeline.keyframes import Curve, shift_curve
from nextcut.timeline.otio_access import lookup

# Readers of other formats attach `Effects` to OTIO items under this key. It is never saved.
METADATA_KEY = "nextcut_effects"
# Matches the name of an adjustment clip, in several languages.
ADJUSTMENT_NAME = re.compile(r"adjust|einstellung|r\u00e9glage|ajuste", re.I)
# Matches the names of effects that are used to hide something, such as a face.
_BLUR_NAME = re.compile(
    r"(?<!smart)(?<!motion )blur|gauss|pixel[ail]|mosai|[cz]ens[ou]r|obscure|flou|weichzeich", re.I
)
# Matches the names of effects that make part of the image transparent, or that position it in a
# way that nextcut does not read.
_KEYING_NAME = re.compile(
    r"key(?!frame)|(?<!sharp )mask|matte|rotoscop|blend mode|select0r|bluescreen|alpha|^chroma$|"
    r"^shape$|crop|scale0tilt|transparen|opacity|c[o0]rners|corner ?pin|geometry|\bdve\b|"
    r"(?<!space )transform|picture.in.picture|split screen|collage",
    re.I,
)

_ENCODER = json.JSONEncoder(allow_nan=False, check_circular=False, default=vars)

SIDES = ("left", "top", "right", "bottom")
Fit = Literal["fit", "fill", "stretch", "none"]


@dataclass(frozen=True)
class Transform:
    """Crops an image, fits it into a box, then scales, rotates and moves it.

    | Keys of `curves` | Unit |
    |---|---|
    | `left`, `top`, `right`, `bottom` | fractions of the image that are cropped off |
    | `width`, `height` | the box, as fractions of the frame |
    | `scale_x`, `scale_y` | factors; negative to flip |
    | `rotation` | degrees anticlockwise |
    | `x`, `y` | offset from the frame's centre, right and down |
    | `anchor_x`, `anchor_y` | offset from the image's centre of the point put at `x`, `y` |
    """

    curves: Mapping[str, Curve] = field(default_factory=dict)
    fit: Fit = "fit"
    # What `x` and `y` are fractions of: the frame, the fitted image or the frame's height. With
    # "height", the anchor and the left and right crop are measured in heights too.
    unit: Literal["frame", "picture", "height"] = "frame"
    # Whether the cropped image is fitted into the box, rather than the whole image.
    zooms_to_crop: bool = False
    # Whether `x` and `y` count from the anchor's original place, as in Resolve.
    keeps_anchor: bool = False


@dataclass
class Effects:
    """The effects on one clip, track or stack."""

    # Linear factors. The curves in each list are multiplied together.
    gains: list[Curve] = field(default_factory=list)
    opacities: list[Curve] = field(default_factory=list)
    # Applied in order, each to the frame that the previous one produced.
    transforms: list[Transform] = field(default_factory=list)
    # A speed ramp. It maps a time in the item's source range to a time in its media.
    time_map: Curve = ()
    # The audio channels that play, numbered from 0 across all the file's tracks. Empty means all.
    channels: list[int] = field(default_factory=list)
    # The colour of a solid colour generator, as 0xRRGGBB. None for any other item.
    colour: int | None = None
    # The names of the effects that nextcut cannot apply.
    unapplied: list[str] = field(default_factory=list)

    @property
    def is_plain(self) -> bool:
        """Whether there is no effect, other than a choice of channels."""
        curves = self.gains or self.opacities or self.transforms or self.time_map
        return not (curves or self.unapplied) and self.colour is None

    @property
    def is_blurred(self) -> bool:
        """Whether an effect that nextcut cannot apply hides something, as a blur or mosaic does."""
        return any(map(is_blur, self.unapplied))

    @property
    def is_keyed(self) -> bool:
        """Whether an effect that nextcut cannot apply makes parts of the image transparent.

        It is False for a blurred item, whose mask may only limit the blur.
        """
        return any(map(_KEYING_NAME.search, self.unapplied)) and not self.is_blurred

    def with_start_trimmed(self, seconds: float) -> "Effects":
        """Returns a copy with its keyframes moved, for an item that loses its first `seconds`."""
        transforms = [
            replace(old, curves={name: shift_curve(c, -seconds) for name, c in old.curves.items()})
            for old in self.transforms
        ]
        gains, opacities = (
            [shift_curve(curve, -seconds) for curve in curves]
            for curves in (self.gains, self.opacities)
        )
        return replace(self, gains=gains, opacities=opacities, transforms=transforms)

    def attach_to(self, item: Item) -> None:
        """Stores the effects, if any, in an item's metadata for `attached_effects` to read."""
        detach_effects(item)
        if self != NO_EFFECTS:
            item.metadata[METADATA_KEY] = _ENCODER.encode(self)


NO_EFFECTS = Effects()


@lru_cache
def is_blur(name: str) -> bool:
    """Whether an effect of this name hides something, as a blur or mosaic does."""
    return _BLUR_NAME.search(name) is not None


def effect_name(name: str, id: str) -> str:
    """Returns an effect's name, adding its id if only the id reveals a blur or a key.

    The name is in the user's language, while the id is in English.
    """
    needs_id = any(
        pattern.search(id) and not pattern.search(name) for pattern in (_BLUR_NAME, _KEYING_NAME)
    )
    return f"{name} ({id})" if needs_id else name


def detach_effects(item: Item) -> None:
    """Removes what `Effects.attach_to` stored on an item, if anything."""
    if lookup(item.metadata, METADATA_KEY, NO_EFFECTS) is not NO_EFFECTS:
        del item.metadata[METADATA_KEY]


def attached_effects(item: Item) -> Effects:
    """Returns the effects that `Effects.attach_to` stored on an item, or empty ones."""
    if (text := lookup(item.metadata, METADATA_KEY)) is None:
        return Effects()
    fields = _decode(text)
    return Effects(**{name: copy(value) for name, value in fields.items()})


@lru_cache
def _decode(text: str) -> dict[str, Any]:
    """Returns the fields that are not empty. Callers share the result, so they must copy it."""
    fields = json.loads(text)
    fields["transforms"] = [Transform(**entry) for entry in fields["transforms"]]
    return {name: value for name, value in fields.items() if value not in ([], None)}
