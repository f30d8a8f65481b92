"""Writes samples of titled chapters and of shorts from the test shows, for a blind reading."""

import json
import random
from pathlib import Path

import typer

from benchmarks.command import run_json, scratch_folder
from benchmarks.podcasts import BEST_SHORTS, sample
from nextcut_training.stories.podcasts import TEST_SHOWS

_ENGLISH_EPISODES, _CHAPTERS_EACH, _SHORTS_EACH = 4, 3, 2


def main(podcasts: Path, sheet: Path) -> None:
    """Writes SHEET, with a line of JSON for each sampled story. PODCASTS holds the shows' files."""
    lines = []
    with scratch_folder() as folder:
        for show in TEST_SHOWS:
            for episode in sample(
                podcasts, [show], 1 if show.startswith("zh-") else _ENGLISH_EPISODES
            ):
                episode.write_subtitles(path := folder / "episode.srt")
                rng = random.Random(episode.id)
                for kind, options, count in (
                    ("chapter", (), _CHAPTERS_EACH),
                    ("short", BEST_SHORTS, _SHORTS_EACH),
                ):
                    stories = run_json("stories", path, *options)["stories"]
                    source = {"kind": kind, "show": show, "episode": episode.id}
                    lines += [source | s for s in rng.sample(stories, min(count, len(stories)))]
    sheet.write_text(
        "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines), "utf-8"
    )


if __name__ == "__main__":
    typer.run(main)
