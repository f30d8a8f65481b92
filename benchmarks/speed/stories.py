"""Times `stories` without transcription."""

from collections.abc import Iterator

from benchmarks import footage
from benchmarks.footage import DOWNLOAD, LONG_GOP, encode_film
from benchmarks.speed.bench import STORIES, Bench
from benchmarks.speed.rows import SpeedRow
from benchmarks.stopwatch import decoding_seconds, empty_the_cache, time_nextcut

_TALK_MINUTES = 12


def measure(bench: Bench) -> Iterator[SpeedRow]:
    """Times `stories` against decoding the same file."""
    excerpts = [film for film in bench.films if film.path.stem.startswith("tears_of_steel")]
    live_action = footage.make_live_action(excerpts, bench.film, bench.work)
    long_gop = encode_film(bench.longest, LONG_GOP, bench.work)
    minutes = {
        "a download": encode_film(bench.films[-1], DOWNLOAD, bench.work),
        "an edited talk": bench.call,
        "a call without cuts": footage.make_steady_call(bench.data / "presenter", bench.work),
        "slides": bench.screen,
    }

    def row(name: str, theirs: float, target: float, *arguments: object) -> SpeedRow:
        empty_the_cache()
        ours, _ = time_nextcut(*STORIES, *arguments)
        return SpeedRow(f"`stories`, {name}", ours, "ffmpeg", theirs, target)

    with bench.engine():
        theirs, subtitles = decoding_seconds(bench.film), ("--transcript", bench.subtitles)
        yield row("no speech", theirs, 0.35, bench.film)
        yield row("subtitles", theirs, 0.35, bench.film, *subtitles)
        yield row("fast-cut live action", decoding_seconds(live_action), 0.25, live_action)
        yield row("subtitles, 10 s GOP", decoding_seconds(long_gop), 0.15, long_gop, *subtitles)
        for name, minute in minutes.items():
            talk, words = bench.talk(minute, 60 * _TALK_MINUTES)
            # The packets repeat, so one minute tells how long all of them take.
            theirs = _TALK_MINUTES * decoding_seconds(talk, "-t", 60)
            yield row(f"subtitles, {name}", theirs, 0.15, talk, "--transcript", words)
