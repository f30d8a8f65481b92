"""Measures whether a list of names and terms mends a transcript, and whether it invents words.

    python -m benchmarks.terms DATA WORK [MODEL ...]

DATA holds `presenter/*.mp4`, each of which says ".NET MAUI" once, and the meetings in `speech/` and
the subtitles in `talks/`, which say none of the terms. MODEL is a value of `--speech-model`.
"""

import sys
from pathlib import Path

from benchmarks.transcription import tokens_of, transcript_of, word_errors
from benchmarks.word_times import read_labels, without_sidecars
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.text.words import Word, join_words
from nextcut_proto.values import FileCorrections, StorySource

_SAID = ".NET MAUI"
_UNSAID = ("Xamarin", "Blazor", "NuGet", "Kubernetes", "Visual Studio Code", "Siobhan", "Marc")
_TERMS = (_SAID, *_UNSAID)


def _words(store: AnalysisStore, path: Path, model: str, terms: tuple[str, ...]) -> list[Word]:
    source = StorySource(
        path, speech_model=model, corrections=(FileCorrections(path, terms=terms),)
    )
    return transcript_of(store, source)


def _count(terms: tuple[str, ...], transcripts: list[list[Word]]) -> int:
    return sum(join_words(words).count(term) for words in transcripts for term in terms)


def main(data: Path, work: Path, models: list[str]) -> None:
    store = AnalysisStore(Cache(work / "cache", 10**9))
    clips, meetings = sorted(data.glob("presenter/*.mp4")), sorted(data.glob("speech/ami_*.flac"))
    truths = [tokens_of(join_words(read_labels(path.with_suffix(".json")))) for path in meetings]
    for model in models:
        for terms in ((), _TERMS):
            said = [_words(store, path, model, terms) for path in clips]
            other = [_words(store, without_sidecars(path, work), model, terms) for path in meetings]
            heard = [tokens_of(join_words(words)) for words in other]
            error_rate = sum(map(word_errors, heard, truths)) / sum(map(len, truths))
            print(
                f"{model}, {len(terms)} terms: {_SAID} is right in {_count((_SAID,), said)} of "
                f"{len(clips)}, {_count(_UNSAID, said) + _count(_TERMS, other)} are invented, "
                f"and the meetings have {error_rate:.1%} errors"
            )
    talks = sorted(data.glob("talks/*.srt"))
    before, after = ([_words(store, path, "", terms) for path in talks] for terms in ((), _TERMS))
    for plain, mended in zip(before, after, strict=True):
        if changed := {word.text for word in plain} ^ {word.text for word in mended}:
            print(f"Changed in subtitles: {sorted(changed)}")
    added = _count(_TERMS, after) - _count(_TERMS, before)
    print(f"{added} terms were put into {sum(map(len, before)):,} words of subtitles")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:] or ["parakeet", "small"])
