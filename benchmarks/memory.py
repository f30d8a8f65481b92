"""The engine's peak memory on a film, and on the same film five times over. Linux only."""

import os
import re
import sys
import tempfile
from pathlib import Path

import av

from nextcut.client import Engine
from nextcut.launcher import ensure_engine, stop_engine
from nextcut_proto.values import StoriesRequest, StorySource

_TIMES = 5


def looped(film: Path, times: int, target: Path) -> Path:
    with av.open(str(film)) as source, av.open(str(target), "w") as output:
        copies = {s.index: output.add_stream_from_template(s) for s in source.streams}
        seconds = (source.duration or 0) / av.time_base + 0.1
        for turn in range(times):
            source.seek(0)
            for packet in source.demux():
                if packet.pts is not None and packet.dts is not None:
                    shift = round(turn * seconds / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = copies[packet.stream_index]
                    output.mux(packet)
    return target


def peak_megabytes(video: Path) -> float:
    """Of a new engine that runs both tiers over the whole video."""
    try:
        Engine().find_stories(StoriesRequest(StorySource(video)))
        Engine().find_shots(video)
        status = Path(f"/proc/{ensure_engine().pid}/status").read_text()
    finally:
        stop_engine()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1000


def main(film: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NEXTCUT_HOME"] = scratch
        once, often = (
            peak_megabytes(looped(film, times, Path(scratch, f"{times}.mp4")))
            for times in (1, _TIMES)
        )
    print(f"once: {once:.0f} MB; {_TIMES} times: {often:.0f} MB; ratio {often / once:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
