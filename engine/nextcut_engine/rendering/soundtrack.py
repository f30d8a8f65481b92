"""Makes the sound of a render, as a file of AAC."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np

from nextcut_engine.arrays import Floats
from nextcut_engine.media.audio_filters import audio_frames
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.rendering.joins import joined_blocks
from nextcut_engine.rendering.kept_ranges import KeptRange
from nextcut_engine.rendering.loudness import TARGET_LOUDNESS, Sound, normalise
from nextcut_engine.runtime.task import Task

OUTPUT_SAMPLE_RATE = 48_000
AUDIO_BIT_RATE = 192_000


def write_soundtrack(
    path: Path, mix: AudioMix, ranges: Sequence[KeptRange], sets_loudness: bool, task: Task
) -> list[str]:
    """Writes the sound of the ranges to an MP4 file, and returns notes for the user."""

    def sound() -> Iterator[Floats]:
        done = 0
        for block in joined_blocks(mix, ranges, OUTPUT_SAMPLE_RATE, task):
            # It is not known how many passes the loudness takes.
            fraction = None if sets_loudness else done / OUTPUT_SAMPLE_RATE / float(ranges[-1].end)
            task.progress("Mixing the sound", fraction)
            done += len(block)
            yield block

    if not sets_loudness:
        _encode(path, task, sound())
        return []
    heard = normalise(sound, OUTPUT_SAMPLE_RATE, partial(_encode, path, task))
    if heard.is_on_target or heard.is_silent:
        return []
    return [
        f"The sound is at {heard.integrated:.0f} LUFS and not {TARGET_LOUDNESS:.0f}, because "
        "making it louder would bring up noise or distort it."
    ]


def _encode(path: Path, task: Task, blocks: Iterable[Floats]) -> Sound:
    """Writes stereo blocks as AAC, and returns a function that decodes them again."""
    with av.open(str(path), "w", "mp4") as container:
        stream = container.add_stream("aac", OUTPUT_SAMPLE_RATE, layout="stereo")
        stream.bit_rate = AUDIO_BIT_RATE
        clipped = (block.clip(-1, 1) for block in blocks)
        for frame in audio_frames(clipped, OUTPUT_SAMPLE_RATE, "stereo"):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())

    def decode() -> Iterator[Floats]:
        with av.open(str(path), "r", "mp4") as container:
            for frame in container.decode(audio=0):
                task.check()
                yield np.asarray(frame.to_ndarray().T, np.float32)

    return decode
