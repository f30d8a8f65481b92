"""Draws cuts as contact sheets, with a frame from the middle of each shot."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import av
from PIL import Image, ImageDraw

_WIDTH, _HEIGHT, _COLUMNS, _HEADING = 176, 99, 9, 18
# A file, and the seconds at which a shot of it starts and ends.
SheetShot = tuple[Path, float, float]


def draw_sheet(cuts: Mapping[str, Sequence[SheetShot]], path: Path) -> None:
    """Writes an image with the shots of each cut under its name."""
    heights = [_HEADING + _HEIGHT * -(-len(shots) // _COLUMNS) for shots in cuts.values()]
    sheet = Image.new("RGB", (_COLUMNS * _WIDTH, sum(heights)))
    draw, top = ImageDraw.Draw(sheet), 0
    for (name, shots), height in zip(cuts.items(), heights, strict=True):
        draw.text((2, top + 3), name)
        for index, (video, start, end) in enumerate(shots):
            x, y = index % _COLUMNS * _WIDTH, top + _HEADING + index // _COLUMNS * _HEIGHT
            sheet.paste(_frame_at(video, (start + end) / 2).resize((_WIDTH, _HEIGHT)), (x, y))
            draw.text((x + 2, y), f"{end - start:.1f} s", "yellow", stroke_width=1, stroke_fill=0)
        top += height
    sheet.save(path)


def _frame_at(video: Path, seconds: float) -> Image.Image:
    with av.open(str(video)) as container:
        container.seek(int(seconds * av.time_base))
        frames: Iterable[av.VideoFrame] = container.decode(video=0)
        for frame in frames:
            if frame.time >= seconds:
                break
        return Image.fromarray(frame.to_ndarray(format="rgb24"))
