"""What an item's effects do to its level, picture and speed, in one form for every format.

Keyframes count seconds from the item's first frame.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from opentimelineio.core import Item

from nextcut.timeline.keyframes import Curve, shifted

# Where an item of another format carries them through OTIO. It is never written to a file.
METADATA_KEY = "nextcut_effects"
ADJUSTMENT = re.compile(r"adjust|einstellung|r\u00e9glage|ajuste", re.I)
_HIDING = re.compile(
    r"(?<!smart)(?<!motion )blur|gauss|pixel[ail]|mosai|[cz]ens[ou]r|obscure|flou|weichzeich", re.I
)
# These make a part of the picture see-through, or place it in a way that nextcut does not read.
_KEYING = re.compile(
    r"key(?!frame)|(?<!sharp )mask|matte|rotoscop|blend mode|select0r|bluescreen|alpha|^chroma$|"
    r"^shape$|crop|scale0tilt|transparen|opacity|c[o0]rners|corner ?pin|geometry|\bdve\b|"
    r"(?<!space )transform|picture.in.picture|split screen|collage",
    re.I,
)

SIDES = ("left", "top", "right", "bottom")
Fit = Literal["fit", "fill", "stretch", "none"]


@dataclass(frozen=True)
class Transform:
    """Crops a picture, fits it into a box, then scales, turns and moves it.

    | Curves | Unit |
    |---|---|
    | `left`, `top`, `right`, `bottom` | shares of the picture that are cut off |
    | `width`, `height` | the box, as shares of the frame |
    | `scale_x`, `scale_y` | factors; negative to flip |
    | `rotation` | degrees anticlockwise |
    | `x`, `y` | from the frame's middle, right and down |
    | `anchor_x`, `anchor_y` | from the picture's middle: the point that is put at `x`, `y` |
    """

    curves: Mapping[str, Curve] = field(default_factory=dict)
    fit: Fit = "fit"
    # What `x` and `y` are shares of. With "height", so are the anchor and the crop at the sides.
    unit: Literal["frame", "picture", "height"] = "frame"
    # Whether what is left after the crop is fitted, and not the whole picture.
    zooms_to_crop: bool = False
    # In Resolve, the anchor stays where it is, and `x` and `y` move it on from there.
    keeps_anchor: bool = False


@dataclass
class Effects:
    # Factors, which multiply.
    gains: list[Curve] = field(default_factory=list)
    opacities: list[Curve] = field(default_factory=list)
    # Each works on the frame that the one before has made.
    transforms: list[Transform] = field(default_factory=list)
    # A speed ramp: from the clock of the item's source range to that of its media.
    time_map: Curve = ()
    # The channels that play, counted from 0 through all the file's tracks. Empty for all.
    channels: list[int] = field(default_factory=list)
    # Of a plain colour that a generator makes, as 0xRRGGBB.
    colour: int | None = None
    # The names of the effects that nextcut cannot apply.
    unapplied: list[str] = field(default_factory=list)

    @property
    def is_blurred(self) -> bool:
        return any(map(_HIDING.search, self.unapplied))

    @property
    def is_keyed(self) -> bool:
        """Whether parts of the picture that we cannot tell are meant to be see-through."""
        return any(map(_KEYING.search, self.unapplied)) and not self.is_blurred

    def trimmed(self, seconds: float) -> "Effects":
        """For the same item, once so much is cut from its head."""
        transforms = [
            replace(own, curves={name: shifted(c, -seconds) for name, c in own.curves.items()})
            for own in self.transforms
        ]
        gains, opacities = (
            [shifted(curve, -seconds) for curve in own] for own in (self.gains, self.opacities)
        )
        return replace(self, gains=gains, opacities=opacities, transforms=transforms)

    def attach_to(self, item: Item) -> None:
        if self != NO_EFFECTS:
            item.metadata[METADATA_KEY] = json.dumps(asdict(self), allow_nan=False)


NO_EFFECTS = Effects()


def effect_name(name: str, id: str) -> str:
    """With its English id, if only that tells what it does. Its name is in the user's language."""
    tells = any(kind.search(id) and not kind.search(name) for kind in (_HIDING, _KEYING))
    return f"{name} ({id})" if tells else name


def attached_effects(item: Item) -> Effects:
    if (text := item.metadata.get(METADATA_KEY)) is None:
        return Effects()
    fields = json.loads(text)
    return Effects(**fields | {"transforms": [Transform(**own) for own in fields["transforms"]]})
