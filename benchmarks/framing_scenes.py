"""Composes scenes with exact labels from three clips of one presenter.

The clips are `presenter_android.mp4`, `presenter_apple.mp4` and `presenter_windows.mp4`. Each
function writes a video and returns its labels. Boxes are fractions of the frame.
"""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image
from PIL import ImageDraw, ImageFont

from nextcut_engine.arrays import Floats, Image
from nextcut_proto.framing import Rect

RATE, WIDTH, HEIGHT = 30, 1280, 720
_SOUND_RATE = 48_000
# Where his face is in every clip, from the brows to the chin and from cheek to cheek.
_FACE = Rect(0.47, 0.19, 0.61, 0.47)
# In seconds: when he talks in each clip.
_TALKING = {"android": (3.5, 22.4), "apple": (1.2, 23.3), "windows": (4.5, 20.3)}
# His one silent moment that is neither faded nor spent eating.
_SILENT_CLIP, _SILENT = "android", (22.55, 23.3)
_DISSOLVE_FRAMES = 9
_WORDS = "render queue frame budget shader cache thread signal buffer latency profile deploy"


@dataclass
class Scene:
    """A video, and what must be seen in each of its frames."""

    path: Path
    # The face of whoever speaks, or None in a pause.
    speaker: list[Rect | None] = field(default_factory=list)
    text: list[list[Rect]] = field(default_factory=list)
    # The frames at which another person starts to speak.
    switches: list[int] = field(default_factory=list)


class Presenter:
    """The frames and the sound of one clip. The silent moment's frames follow its own."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / f"presenter_{name}.mp4"
        own = _read_jpegs(self.path, range(10**6))
        silent = _read_jpegs(folder / f"presenter_{_SILENT_CLIP}.mp4", _frame_range(*_SILENT))
        self._jpegs = own + silent
        with av.open(self.path) as container:
            resampler = av.AudioResampler("flt", "mono", _SOUND_RATE)
            blocks = (b for frame in container.decode(audio=0) for b in resampler.resample(frame))
            self._sound = np.concatenate([block.to_ndarray()[0] for block in blocks])
        self.talking = _frame_range(*_TALKING[name])
        self.silent = range(len(own), len(self._jpegs))

    def image(self, frame: int) -> Image:
        """Returns one frame."""
        return np.asarray(cv2.imdecode(self._jpegs[frame], cv2.IMREAD_COLOR), np.uint8)

    def sound(self, frame: int) -> Floats:
        """Returns the samples of one frame."""
        length = _SOUND_RATE // RATE
        return self._sound[frame * length : (frame + 1) * length]

    def passage(self, length: int, chance: random.Random) -> range:
        """Returns some frames in which he talks."""
        first = chance.randrange(self.talking.start, self.talking.stop - length)
        return range(first, first + length)


def conversation(
    path: Path, people: Sequence[Presenter], listener: str, is_wide: bool, seconds: int, seed: int
) -> Scene:
    """Two people take turns of 2.5 to 6 seconds, in a wide shot or in two halves of the frame.

    Both nod and sway throughout. A "silent" listener does no more. A "reacting" one also moves his
    lips for 0.6 s every few seconds, and a "talking" one talks all the time without being heard.
    """
    chance, scene = random.Random(seed), Scene(path)
    # For each seat, the passages that it plays one after another. For each frame, who is heard.
    passages: list[list[Sequence[int]]] = [[], []]
    heard: list[int | None] = []
    seat = seed % 2
    while len(heard) < seconds * RATE:
        pause, length = (round(RATE * chance.uniform(*r)) for r in ((0.1, 0.5), (2.5, 6)))
        scene.switches += [len(heard) + pause] if heard else []
        heard += [None] * pause + [seat] * length
        passages[seat] += _listening(people[seat], "silent", pause, chance)
        passages[seat].append(people[seat].passage(length, chance))
        seat = 1 - seat
        passages[seat] += _listening(people[seat], listener, pause + length, chance)
    size = (320, 360) if is_wide else (640, 720)
    corners = ((170, 250), (790, 250)) if is_wide else ((0, 0), (640, 0))
    room = cv2.blur(cv2.resize(people[0].image(60)[:, :400], (WIDTH, HEIGHT)), (9, 9))
    # In the wide shot, each seat fades into the room, so that it has no straight edge.
    inner = np.pad(np.ones((size[1] - 60, size[0] - 60), np.float32), 30)
    opacity = cv2.blur(inner, (59, 59)) if is_wide else np.ones(size[::-1], np.float32)
    seats = [_seat(people[n], passages[n], size, n == 1, chance) for n in (0, 1)]

    def frames() -> Iterator[tuple[Image, Floats]]:
        for speaker, *views in zip(heard, *seats, strict=True):
            image, sound = np.array(room, np.uint8), 0 * people[0].sound(0)
            scene.speaker.append(None)
            for number, ((x, y), (view, frame)) in enumerate(zip(corners, views, strict=True)):
                below = image[y : y + size[1], x : x + size[0]]
                below[:] = cv2.blendLinear(view, below, opacity, 1 - opacity)
                if number == speaker:
                    sound = people[number].sound(frame)
                    face = Rect(0.36, _FACE.top, 0.64, _FACE.bottom)
                    scene.speaker[-1] = _within(face, x, y, *size)
            yield image, sound

    _write(path, frames())
    return scene


def _listening(
    person: Presenter, manner: str, length: int, chance: random.Random
) -> list[Sequence[int]]:
    """Returns passages of this length in all. His silent moment plays to and fro."""
    if manner == "talking":
        return [person.passage(length, chance)]
    passages: list[Sequence[int]] = []
    while (left := length - sum(map(len, passages))) > 0:
        loop = ([*person.silent, *person.silent[-2:0:-1]] * 4)[chance.randrange(40) :]
        passages.append(loop[: min(left, chance.randrange(40, 90))])
        if manner == "reacting" and left - len(passages[-1]) > 30:
            passages.append(person.passage(18, chance))
    return passages


def _seat(
    person: Presenter,
    passages: Sequence[Sequence[int]],
    size: tuple[int, int],
    is_mirrored: bool,
    chance: random.Random,
) -> Iterator[tuple[Image, int]]:
    """Yields a seat's picture, and the clip's frame in it. Passages dissolve into each other.

    A jump between them would give away when the turn changes.
    """
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
    head = np.exp(-(((x / size[0] - 0.5) / 0.38) ** 4) - ((y / size[1] - 0.3) / 0.38) ** 4)
    phases = [chance.uniform(0, 7) for _ in range(3)]
    shown, time = None, 0.0
    for passage in passages:
        for index, frame in enumerate(passage):
            view = cv2.resize(person.image(frame)[:, 371:1011], size, interpolation=cv2.INTER_AREA)
            if shown is not None and index < _DISSOLVE_FRAMES:
                weight = 1 / (_DISSOLVE_FRAMES - index)
                view = cv2.addWeighted(view, weight, shown, 1 - weight, 0)
            shown, time = view, time + 1 / RATE
            sway = 0.03 * size[0] * math.sin(1.7 * time + phases[0])
            nod = 0.018 * size[1] * math.sin(11 * time) * max(0, math.sin(1.3 * time + phases[1]))
            tilt = 0.08 * math.sin(2.3 * time + phases[2])
            across = x + head * (sway + tilt * (y - 0.5 * size[1]))
            down = y + head * (nod - tilt * (x - 0.5 * size[0]))
            moved = cv2.remap(view, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            yield np.asarray(cv2.flip(moved, 1) if is_mirrored else moved, np.uint8), frame


def lecture(
    path: Path, person: Presenter, slide: Rect, webcam: Rect | None, is_round: bool, seed: int
) -> Scene:
    """He talks for 12 seconds over four slides: bullets, a bare title, code and a chart."""
    chance, scene = random.Random(seed), Scene(path)
    passage = person.passage(12 * RATE, chance)
    slides = [_slide(kind, slide, webcam, chance) for kind in ("bullets", "title", "code", "chart")]
    chance.shuffle(slides)

    def frames() -> Iterator[tuple[Image, Floats]]:
        for index, frame in enumerate(passage):
            picture, text = slides[index // (3 * RATE)]
            image, face = picture.copy(), None
            if webcam:
                x, y, x_end, y_end = _pixels(webcam)
                width, height = x_end - x, y_end - y
                shown = min(WIDTH, round(HEIGHT * width / height))
                left = min(WIDTH - shown, max(0, 691 - shown // 2))
                view = person.image(frame)[:, left : left + shown]
                mask = np.full((height, width), not is_round, np.uint8)
                cv2.circle(mask, (width // 2, height // 2), min(width, height) // 2, (1,), -1)
                view = np.asarray(cv2.resize(view, (width, height), interpolation=cv2.INTER_AREA))
                image[y:y_end, x:x_end][mask > 0] = view[mask > 0]
                scale = width / shown
                face = _within(_FACE, x - left * scale, y, WIDTH * scale, height)
            scene.speaker.append(face)
            scene.text.append(text)
            yield image, person.sound(frame)

    _write(path, frames())
    return scene


def _slide(
    kind: str, place: Rect, webcam: Rect | None, chance: random.Random
) -> tuple[Image, list[Rect]]:
    """Returns a frame with a slide in it, and the boxes of its text that no webcam hides."""
    paper, ink = chance.choice([("white", "#222"), ("#14213d", "#eee"), ("#f4ecd8", "#654")])
    image = PIL.Image.new("RGB", (WIDTH, HEIGHT), "#181818")
    draw, boxes = ImageDraw.Draw(image), []
    left, top, right, bottom = _pixels(place)
    draw.rectangle((left, top, right, bottom), "#1e1e1e" if kind == "code" else paper)

    def write(x: float, y: float, size: float, words: int, colour: str = ink) -> None:
        font = ImageFont.load_default(size * (right - left))
        text = " ".join(chance.choices(_WORDS.split(), k=words)).capitalize()
        corner = left + x * (right - left), top + y * (bottom - top)
        draw.text(corner, text, colour, font)
        box = Rect(*np.divide(draw.textbbox(corner, text, font), (WIDTH, HEIGHT) * 2).tolist())
        if not webcam or not _overlap(box, webcam):
            boxes.append(box)

    if kind == "title":
        write(0.08, 0.42, 0.06, 3)
    elif kind == "code":
        for row in range(26):
            colour = chance.choice(["#9cdcfe", "#ce9178", "#6a9955"])
            write(
                chance.choice([0.02, 0.05]), 0.03 + row / 28, 0.012, chance.randint(2, 12), colour
            )
    else:
        write(0.05, 0.06, 0.042, 3)
        write(0.9, 0.94, 0.012, 1)
    for row in range(5 * (kind == "bullets")):
        write(0.08, 0.26 + 0.11 * row, 0.026, chance.randint(3, 7))
    for bar in range(6 * (kind == "chart")):
        x, base = left + (0.08 + 0.14 * bar) * (right - left), top + 0.8 * (bottom - top)
        peak = base - chance.uniform(0.1, 0.55) * (bottom - top)
        draw.rectangle((x, peak, x + 0.08 * (right - left), base), "#e07a5f")
        write(0.08 + 0.14 * bar, 0.82, 0.016, 1)
    return np.array(image), boxes


def moving_camera(path: Path, person: Presenter, pan: Callable[[float], float]) -> Scene:
    """He talks for 16 seconds while the camera turns. `pan` gives its angle, in frame widths."""
    scene = Scene(path)

    def frames() -> Iterator[tuple[Image, Floats]]:
        for index, frame in enumerate(person.talking[: 16 * RATE]):
            x, y = WIDTH * (0.15 - pan(index / RATE)), 100 + 6 * math.sin(index / 5)
            matrix = np.array([[0.65, 0, x], [0, 0.65, y]])
            image = cv2.warpAffine(
                person.image(frame), matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE
            )
            scene.speaker.append(_within(_FACE, x, y, 0.65 * WIDTH, 0.65 * HEIGHT))
            yield np.asarray(image, np.uint8), person.sound(frame)

    _write(path, frames())
    return scene


def _read_jpegs(path: Path, numbers: range) -> list[np.ndarray]:
    with av.open(path) as container:
        frames = islice(container.decode(video=0), numbers.start, numbers.stop)
        return [cv2.imencode(".jpg", frame.to_ndarray(format="rgb24"))[1] for frame in frames]


def _frame_range(start: float, end: float) -> range:
    return range(round(start * RATE), round(end * RATE))


def _pixels(box: Rect) -> list[int]:
    sides = box.left * WIDTH, box.top * HEIGHT, box.right * WIDTH, box.bottom * HEIGHT
    return [round(side) for side in sides]


def _within(box: Rect, x: float, y: float, width: float, height: float) -> Rect:
    """Returns where a box of a picture lies, once the picture is placed at these pixels."""
    left, right = ((x + side * width) / WIDTH for side in (box.left, box.right))
    top, bottom = ((y + side * height) / HEIGHT for side in (box.top, box.bottom))
    return Rect(left, top, right, bottom)


def _overlap(a: Rect, b: Rect) -> bool:
    return a.left < b.right and b.left < a.right and a.top < b.bottom and b.top < a.bottom


def _write(path: Path, frames: Iterator[tuple[Image, Floats]]) -> None:
    """Encodes frames, each with its samples, adding a camera's noise to the sound."""
    noise = np.random.default_rng(0)
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", RATE, {"preset": "superfast", "crf": "23"})
        audio = container.add_stream("aac", _SOUND_RATE, layout="mono")
        video.width, video.height = WIDTH, HEIGHT
        for image, samples in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
            heard = (samples + noise.normal(0, 3e-4, len(samples))).astype(np.float32)
            sound = av.AudioFrame.from_ndarray(heard[None], "fltp", "mono")
            sound.sample_rate = _SOUND_RATE
            container.mux(audio.encode(sound))
        container.mux(video.encode())
        container.mux(audio.encode())
