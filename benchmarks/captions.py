"""Measures the CPU time that each style of captions takes for a minute of vertical video."""

import sys
import time
from pathlib import Path

from nextcut_engine.rendering.captions import CaptionRenderer
from nextcut_engine.text.subtitles import words_of
from nextcut_engine.text.transcripts import read_cues
from nextcut_proto.rendering import CaptionOptions, CaptionStyle

_MINUTES, _RATE, _SIZE = 5, 30, (1080, 1920)


def main(folder: Path) -> None:
    """Prints the times for the first minutes of the first subtitle file in a folder."""
    file = min(folder.glob("*.srt"))
    words = [word for word in words_of(read_cues(file)) if word.end < 60 * _MINUTES]
    print(f"{file.name}: {len(words) / _MINUTES:.0f} words a minute")
    print("| Style | CPU seconds a minute |\n|---|---|")
    for style in CaptionStyle:
        start = time.process_time()
        renderer = CaptionRenderer(words, _SIZE, CaptionOptions(style))
        for frame in range(60 * _MINUTES * _RATE):
            renderer.overlays_at(frame / _RATE)
        print(f"| `{style.name.lower()}` | {(time.process_time() - start) / _MINUTES:.2f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
