"""Measures how often the best shorts hold a passage that the producer put into the teaser."""

from pathlib import Path

import numpy as np
import typer

from benchmarks.command import scratch_folder
from benchmarks.podcasts import BEST_SHORTS, run_stories
from nextcut_engine.arrays import Floats
from nextcut_training.stories.podcasts import TEST_SHOWS, Episode, read_show


def share_with_highlight(spans: Floats, highlights: Floats) -> float:
    """Returns the share of spans that overlap a highlight by half of the shorter of the two."""
    starts, ends = spans[:, :1], spans[:, 1:]
    overlaps = np.minimum(ends, highlights[:, 1]) - np.maximum(starts, highlights[:, 0])
    shorter = np.minimum(ends - starts, highlights[:, 1] - highlights[:, 0])
    return float((overlaps >= shorter / 2).any(1).mean())


def score(episode: Episode, shorts: Floats) -> tuple[float, float]:
    """Returns that share for the shorts, and for spans of their lengths from any sentence on."""
    highlights, starts = np.array(episode.highlights), episode.sentence_boundaries[:-1]
    by_chance = [np.stack([starts, starts + end - start], 1) for start, end in shorts]
    return share_with_highlight(shorts, highlights), share_with_highlight(
        np.vstack(by_chance), highlights
    )


def main(podcasts: Path) -> None:
    """Prints both shares and their ratio. PODCASTS is the folder of the shows' files."""
    rows = []
    with scratch_folder() as folder:
        for episode in (
            e for show in TEST_SHOWS for e in read_show(podcasts, show) if e.highlights
        ):
            episode.write_subtitles(path := folder / "episode.srt")
            rows.append(score(episode, run_stories(path, *BEST_SHORTS)))
    ours, chance = np.mean(rows, 0)
    draws = np.random.default_rng(0).choice(rows, (2000, len(rows))).mean(1)
    low, high = np.percentile(draws[:, 0] / draws[:, 1], [2.5, 97.5])
    print(
        f"{len(rows)} episodes: {ours:.1%} hold a highlight, against {chance:.1%} by chance. "
        f"That is {ours / chance:.2f} times as many ({low:.2f} to {high:.2f})."
    )


if __name__ == "__main__":
    typer.run(main)
