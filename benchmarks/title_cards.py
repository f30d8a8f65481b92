"""Measures how often a title over a photo is recognised as a card, and a plain photo wrongly so.

    python -m benchmarks.title_cards PHOTOS

PHOTOS is the folder that scripts/gather_scale_photos.py fills. Every other photo is used, because
the thresholds were set on the rest.
"""

import random
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from nextcut_engine.draft.title_cards import is_title_card

_TITLES = "Lisbon in May", "PORTUGAL", "Thanks for watching", "Part 2", "Mia & Jon\nThe wedding"
_SIZE, _THUMBNAIL = (896, 512), (224, 128)


def _is_card(image: Image.Image) -> bool:
    small = cv2.resize(np.array(image), _THUMBNAIL, interpolation=cv2.INTER_AREA)
    jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    return is_title_card(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.uint8))


def main() -> None:
    """Tries each photo as it is, and with a centred title in black or white."""
    choose, plain, titled = random.Random(0), [], []
    files = sorted(Path(sys.argv[1]).iterdir())
    photos = [path for path in files if path.suffix.lower() in Image.registered_extensions()]
    for path in photos[1::2]:
        with Image.open(path) as photo:
            photo.draft("L", _SIZE)
            image = ImageOps.fit(photo.convert("L"), _SIZE)
        plain += [path.name] * _is_card(image)
        ink = 255 * int(np.array(image)[160:360, 160:720].mean() < 150)
        font, at = ImageFont.load_default(choose.randint(45, 90)), (448, choose.randint(190, 320))
        ImageDraw.Draw(image).text(at, choose.choice(_TITLES), ink, font, "mm", align="center")
        titled.append(_is_card(image))
    print(f"With a title: {sum(titled)} of {len(titled)}. Without: {len(plain)}, {plain}")


if __name__ == "__main__":
    main()
