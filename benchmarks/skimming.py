"""Measures how much skimming the video of talk changes its stories, against decoding every frame.

python -m benchmarks.skimming DATA WORK
"""

import sys
import tempfile
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from benchmarks import footage
from benchmarks.films import read_films
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.media.container import open_media
from nextcut_engine.media.packet_hints import NotingReader
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.pipeline import find_stories
from nextcut_proto.time import Span
from nextcut_proto.values import StoriesRequest, StorySource, TitleKind

_SECONDS = 480


def compare(stores: list[AnalysisStore], source: StorySource) -> None:
    """Prints how many of the second store's in and out points the first one has too."""
    chapters = StoriesRequest(source, titles=TitleKind.NONE)
    shorts = replace(chapters, top=10, shortest_seconds=Fraction(20), longest_seconds=Fraction(60))
    for name, request in (("chapters", chapters), ("shorts", shorts)):
        ours, full = (
            [
                t
                for s in find_stories(store, request, Task()).stories
                for t in (s.span.start, s.span.end)
            ]
            for store in stores
        )
        errors = sorted(float(min(abs(time - other) for other in ours)) for time in full)
        print(
            f"{source.path.stem}, {name}: {errors.count(0)} of {len(full)} on the very same frame,",
            f"{len(ours) - len(full)} extra; the others are off by",
            [round(error, 2) for error in errors if error],
            flush=True,
        )


def check_packet_hints(store: AnalysisStore, video: Path) -> None:
    """Prints how many of the detector's transitions the packets rule out, and how much time."""
    media = store.open(video, Task())
    with open_media(video) as container:
        reader = NotingReader(media.source, container)
        for _ in reader.packets():
            pass
        hints = reader.hints()
    shots = store.unrounded_exact_analysis(media, media.info.span, Task()).shots
    lost = sum(
        any(hints.rules_out_transitions(Span(time, time)) for time in (before.end, after.start))
        for before, after in pairwise(shots)
    )
    seconds = [Span(Fraction(n), Fraction(n + 1)) for n in range(int(media.info.duration))]
    print(
        f"{video.stem}: the packets rule out {lost} of {len(shots) - 1} transitions,",
        f"and {sum(map(hints.rules_out_transitions, seconds))} of {len(seconds)} seconds",
        flush=True,
    )


def main(data: Path, work: Path) -> None:
    """Compares talk over a film as it was published, and over a call. It then checks the hints."""
    films = read_films(data / "footage")
    film = max(films, key=lambda film: film.valid_until)
    call = footage.make_call(data / "presenter", work, footage.SMALL_RECORDING)
    with tempfile.TemporaryDirectory() as scratch:
        cache = Cache(Path(scratch), 10**10)
        stores = [AnalysisStore(cache), AnalysisStore(cache, decodes_all=True)]
        for video in (film.path, call):
            talk, subtitles = footage.make_talk(video, data / "talks", _SECONDS, work)
            compare(stores, StorySource(talk, transcript=subtitles))
        recordings = (footage.encode_film(one, footage.SMALL_RECORDING, work) for one in films)
        for video in (*recordings, call, footage.add_jump_cuts(call)):
            check_packet_hints(stores[0], video)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
