"""Measures the word errors of the speech models on real speech.

    python -m benchmarks.transcription SPEECH WORK [--prompts ROOT] [--models NAMES]

SPEECH holds FLAC files, each with a JSON file of its `words` or its `text`. ROOT is where Debian's
packages `asterisk-core-sounds-LANGUAGE` and `asterisk-core-sounds-LANGUAGE-g722` are unpacked.
"""

import gzip
import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import typer

from benchmarks.word_times import read_labels, without_sidecars
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.filler_words import is_filler_word
from nextcut_engine.text.words import Word, join_words
from nextcut_proto.values import StorySource

_PROMPTS_PER_LANGUAGE, _MIN_PROMPT_WORDS, _MAX_PROMPT_WORDS = 20, 8, 30


def tokens_of(text: str) -> list[str]:
    """Returns a text's words without their case, their punctuation and the fillers."""
    words = re.findall(r"\w+", text.casefold().replace("\u0451", "\u0435"))
    return [word for word in words if not is_filler_word(word, is_english=True)]


def word_errors(heard: Sequence[str], said: Sequence[str]) -> int:
    """Returns the fewest words to change, add or drop, which is the Levenshtein distance."""
    row = steps = np.arange(len(said) + 1)
    for word in heard:
        changed = row[:-1] + [word != other for other in said]
        row = np.append(row[0] + 1, np.minimum(changed, row[1:] + 1))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def transcript_of(store: AnalysisStore, source: StorySource) -> list[Word]:
    """Returns the words that nextcut has for a recording."""
    return AudioAnalysis.of(store, open_composition(store, source, Task()), Task()).transcript.words


def _recordings(speech: Path, work: Path) -> Iterator[tuple[str, Path, str]]:
    """Yields the kind, the file and the text of each recording."""
    for path in sorted(speech.glob("*.flac")):
        labels = path.with_suffix(".json")
        text = json.loads(labels.read_bytes()).get("text") or join_words(read_labels(labels))
        kind = "meetings" if path.name.startswith("ami_") else "one speaker"
        yield kind, without_sidecars(path, work), text


def _prompts(root: Path, work: Path) -> Iterator[tuple[str, Path, str]]:
    """Joins prompts from all over each language's list into one recording."""
    for voice in sorted(root.glob("usr/share/asterisk/sounds/*_*")):
        language = voice.name[:2]
        (script,) = root.glob(f"usr/share/doc/*/core-sounds-{language}.txt.gz")
        lines = gzip.decompress(script.read_bytes()).decode().splitlines()
        # Digits and notes in brackets are not written as they are said.
        texts = {
            voice / f"{match[1]}.g722": match[2]
            for line in lines
            if (match := re.fullmatch(r"([\w-]+): ([^\d(<\[]+)", line))
            and _MIN_PROMPT_WORDS <= len(match[2].split()) <= _MAX_PROMPT_WORDS
        }
        files = list(filter(Path.exists, texts))
        files = files[:: len(files) // _PROMPTS_PER_LANGUAGE][:_PROMPTS_PER_LANGUAGE]
        inputs = [word for file in files for word in ("-i", str(file))]
        joining = "-filter_complex", f"concat={len(files)}:v=0:a=1"
        path = work / f"prompts_{language}.flac"
        subprocess.run(["ffmpeg", "-v", "error", "-y", *inputs, *joining, path], check=True)
        yield f"prompts, {language}", path, " ".join(texts[file] for file in files)


def main(
    speech: Path, work: Path, prompts: Path | None = None, models: str = "default,small"
) -> None:
    """Prints each model's word error rate on each kind of recording."""
    work.mkdir(parents=True, exist_ok=True)
    recordings = [*_recordings(speech, work), *(_prompts(prompts, work) if prompts else ())]
    store = AnalysisStore(Cache(work / "cache", 10**9))
    for model in models.split(","):
        totals = {kind: np.zeros(2, int) for kind, _, _ in recordings}
        for kind, path, text in recordings:
            source = StorySource(path, speech_model=model.removeprefix("default"))
            heard, said = tokens_of(join_words(transcript_of(store, source))), tokens_of(text)
            totals[kind] += word_errors(heard, said), len(said)
        for kind, (errors, words) in totals.items():
            print(f"{model}, {kind}: {errors} errors in {words} words, {errors / words:.1%}")


if __name__ == "__main__":
    typer.run(main)
