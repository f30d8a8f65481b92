"""Scores the chapters and shorts of `nextcut stories` on podcast subtitles, beside baselines.

For each metric, each untrained baseline gets the setting that does best on other shows.
"""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pysubs2
import typer

from benchmarks.command import run_json, scratch_folder
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Floats
from nextcut_engine.models.trunet.inputs import Streams
from nextcut_engine.models.trunet.intervals import iou
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.task import Task
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_proto.values import SHIPPED_MODEL, StorySource
from nextcut_training.stories.baselines import BaselineSegmenter
from nextcut_training.stories.metrics import f1
from nextcut_training.stories.podcasts import TEST_SHOWS, Episode, read_show

TUNING_SHOWS = (
    "bitcoin-explained",
    "bitcoin-talks",
    "changelog-friends",
    "devtools-fm",
    "engineering-kiosk",
    "js-party",
    "syntax",
    "youtube-interviews",
    "zh-coffeeplus",
    "zh-siwen-bailei",
    "zh-tianzhen",
    "zh-wenti-qingnian",
)
_TEST_EPISODES_PER_SHOW, _TUNING_EPISODES_PER_SHOW = 16, 4
_MIN_SHORT_SECONDS, _MAX_SHORT_SECONDS, _TOP = 20, 90, 5
BEST_SHORTS = "--length", f"{_MIN_SHORT_SECONDS}-{_MAX_SHORT_SECONDS}", "--top", _TOP
_SHORT_LENGTHS = (30, 40, 50, 60, 70, 80)
_CHAPTER_LENGTHS = (90, 120, 150, 180, 210, 240, 300, 360, 480)
_PENALTIES = (0.01, 0.025, 0.06, 0.15, 0.4)
_MATCHING_IOU = 0.7
_CAPTION_WORDS = 7
_OURS = "nextcut"

# By method: the spans that each of its settings gives.
SpansByMethod = dict[str, list[np.ndarray]]
# By method: a row for each of its settings, and a column for each metric.
ScoresByMethod = dict[str, Floats]


@dataclass(frozen=True)
class EpisodeScores:
    """The scores of all methods on one episode."""

    episode: Episode
    chapters: ScoresByMethod
    shorts: ScoresByMethod


def sample(folder: Path, shows: Sequence[str], count: int) -> list[Episode]:
    """Returns up to `count` episodes of each show, of those with both chapters and shorts."""
    episodes = []
    for show in shows:
        labelled = [e for e in read_show(folder, show) if e.chapter_starts and e.graded_shorts]
        episodes += random.Random(show).sample(labelled, min(count, len(labelled)))
    return episodes


def chapter_scores(episode: Episode, predicted: Floats) -> list[float]:
    """Returns the F1 against the publisher's chapters at an IoU of 0.5, and the mean F1."""
    scores = f1(episode.snap_to_sentences(predicted), episode.chapters())
    return [scores[0], scores.mean()]


def short_scores(episode: Episode, predicted: Floats) -> list[float]:
    """Returns the fraction of spans that match a labelled short: of any grade, and of 2 or 3.

    With fewer than five spans, the missing ones count as misses. A baseline does not rank, so it is
    scored on all of its spans, which is what a random five would score on average.
    """
    overlaps = (iou(predicted, episode.shorts(grade)).max(1, initial=0) for grade in (1, 2))
    return [np.sum(best + 1e-9 >= _MATCHING_IOU) / max(_TOP, len(predicted)) for best in overlaps]


def partition_baselines(segmenter: BaselineSegmenter, lengths: Sequence[int]) -> SpansByMethod:
    """Returns the baselines that split the whole episode, for each typical length in seconds."""
    return {
        "dynamic programme": [
            segmenter.dynamic_programme(pair) for pair in product(lengths, _PENALTIES)
        ],
        "equal pieces": [segmenter.equal_pieces(length) for length in lengths],
    }


def short_baselines(episode: Episode, segmenter: BaselineSegmenter) -> SpansByMethod:
    """Returns each baseline's shorts, on sentence boundaries and within the allowed lengths."""
    starts = episode.sentence_boundaries[:-1]
    is_question = np.array([sentence.is_question for sentence in episode.sentences])
    # Whoever answers a question often makes a whole point.
    answers = starts[1:][is_question[:-1] & ~is_question[1:]]

    def windows(window_starts: Floats) -> list[Floats]:
        return [np.stack([window_starts, window_starts + length], 1) for length in _SHORT_LENGTHS]

    spans_by_method: SpansByMethod = {
        "from a question on": windows(starts[is_question]),
        "from an answer on": windows(answers),
        **partition_baselines(segmenter, _SHORT_LENGTHS),
        "chance": windows(starts),
    }

    def keep_valid_lengths(spans: np.ndarray) -> Floats:
        spans = episode.snap_to_sentences(spans)
        lengths = spans[:, 1] - spans[:, 0]
        return spans[(lengths >= _MIN_SHORT_SECONDS) & (lengths <= _MAX_SHORT_SECONDS)]

    return {
        name: list(map(keep_valid_lengths, settings)) for name, settings in spans_by_method.items()
    }


def score(episode: Episode, folder: Path, store: AnalysisStore, model: str | None) -> EpisodeScores:
    """Scores every method on one episode. If `model` is None, only the baselines run."""
    path = folder / "episode.srt"
    episode.write_subtitles(path)
    recording = open_composition(store, StorySource(path), Task())
    inputs = StoryInputs.of(store, recording, Task(), with_markers=False)
    # The baselines get the episode with its dead air, so that their times match the labels'.
    segmenter = BaselineSegmenter(Streams(inputs.seconds, words=inputs.text_stream))
    chapters = partition_baselines(segmenter, _CHAPTER_LENGTHS)
    shorts = short_baselines(episode, segmenter)
    if model is not None:
        stories = partial(run_stories, path, "--model", model)
        write_rough_captions(episode, rough := folder / "rough.srt")
        chapters = {
            _OURS: [stories()],
            f"{_OURS}, from captions without punctuation": [run_stories(rough, "--model", model)],
            f"{_OURS}, told the count": [stories("--count", len(episode.chapters()))],
        } | chapters
        shorts = {
            _OURS: [stories(*BEST_SHORTS)],
            f"{_OURS}, from captions without punctuation": [
                run_stories(rough, "--model", model, *BEST_SHORTS)
            ],
        } | shorts
    return EpisodeScores(
        episode,
        {n: np.array([chapter_scores(episode, s) for s in spans]) for n, spans in chapters.items()},
        {n: np.array([short_scores(episode, s) for s in spans]) for n, spans in shorts.items()},
    )


def write_rough_captions(episode: Episode, path: Path) -> None:
    """Writes the words as automatic captions have them.

    They have no case or punctuation, cues ignore sentences, and one word in ten is wrong or lost.
    """
    rng = random.Random(episode.id)
    words = [word for sentence in episode.sentences for word in sentence.words]
    texts = [re.sub(r"[^\w\s']", "", word.text.lower()) for word in words]
    heard = [text if rng.random() > 0.1 else rng.choice(["", rng.choice(texts)]) for text in texts]
    captions = pysubs2.SSAFile()
    for first in range(0, len(words), _CAPTION_WORDS):
        cue = slice(first, first + _CAPTION_WORDS)
        start, end = round(1000 * words[first].start), round(1000 * words[cue][-1].end)
        captions.append(pysubs2.SSAEvent(start, end, "".join(heard[cue]).strip()))
    captions.save(str(path))


def run_stories(*arguments: object) -> Floats:
    """Returns the start and end of each story that the command finds."""
    stories = run_json("stories", *arguments, "--titles", "none")["stories"]
    return np.array([(story["start"], story["end"]) for story in stories])


def scores_at_tuned_settings(
    tuning: Sequence[ScoresByMethod], test: Sequence[ScoresByMethod]
) -> dict[str, Floats]:
    """Returns each method's metrics on the test episodes, one row per episode.

    Each metric is taken at the setting that is best for it on the tuning episodes.
    """
    by_method = {}
    for name in test[0]:
        scores = np.array([episode[name] for episode in test])
        best = np.mean([e[name] for e in tuning], 0).argmax(0) if name in tuning[0] else 0
        by_method[name] = scores[:, best, np.arange(scores.shape[2])]
    return by_method


def _format_mean(values: Floats) -> str:
    """Formats a mean in percent, with its 95% bootstrap interval."""
    draws = np.random.default_rng(0).choice(values, (2000, len(values))).mean(1)
    low, high = 100 * np.percentile(draws, [2.5, 97.5])
    return f"{100 * values.mean():.1f} ({low:.1f} to {high:.1f})"


def _print_table(
    columns: Sequence[str],
    scores_of: Callable[[EpisodeScores], ScoresByMethod],
    tuning: Sequence[EpisodeScores],
    test: Sequence[EpisodeScores],
) -> None:
    """Prints all methods' scores, nextcut's lead over the best baseline, and both by show."""
    by_method = scores_at_tuned_settings(list(map(scores_of, tuning)), list(map(scores_of, test)))
    print(f"\n| Method | {' | '.join(columns)} |\n|---|---|---|")
    for name, values in by_method.items():
        print(f"| {name} | {' | '.join(map(_format_mean, values.T))} |")
    ours = by_method[_OURS]
    by_method = {name: rows for name, rows in by_method.items() if not name.startswith(_OURS)}
    best_baselines = [
        max(by_method, key=lambda name: by_method[name][:, column].mean()) for column in (0, 1)
    ]
    leads = [
        f"{_format_mean(ours[:, column] - by_method[name][:, column])}, over {name}"
        for column, name in enumerate(best_baselines)
    ]
    print(f"| lead | {' | '.join(leads)} |")
    print(f"\n| {columns[0]} | Episodes | {_OURS} | {best_baselines[0]} |\n|---|---|---|---|")
    groups = np.array(
        [r.episode.show if r.episode.language == "en" else r.episode.language for r in test]
    )
    for group in dict.fromkeys(groups):
        rows = groups == group
        means = (
            f"{100 * values[rows, 0].mean():.1f}" for values in (ours, by_method[best_baselines[0]])
        )
        print(f"| {group} | {rows.sum()} | {' | '.join(means)} |")


def main(podcasts: Path, model: str = SHIPPED_MODEL) -> None:
    """Prints the scores for chapters and for shorts. PODCASTS is the folder of the shows' files."""
    with scratch_folder() as folder:
        store = AnalysisStore.for_user()
        tuning = [
            score(episode, folder, store, None)
            for episode in sample(podcasts, TUNING_SHOWS, _TUNING_EPISODES_PER_SHOW)
        ]
        test = [
            score(episode, folder, store, model)
            for episode in sample(podcasts, TEST_SHOWS, _TEST_EPISODES_PER_SHOW)
        ]
    episodes = [result.episode for result in test]
    print(
        f"{len(episodes)} episodes, {sum(e.duration for e in episodes) / 3600:.0f} hours, "
        f"{sum(len(e.chapters()) for e in episodes)} chapters, "
        f"{sum(len(e.shorts()) for e in episodes)} shorts. Settings from {len(tuning)} others."
    )
    _print_table(("F1 0.5", "Mean F1"), lambda result: result.chapters, tuning, test)
    _print_table(("Any grade", "Grade 2 or 3"), lambda result: result.shorts, tuning, test)


if __name__ == "__main__":
    typer.run(main)
