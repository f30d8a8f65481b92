"""Tests `train stories` and `eval stories`, with the real training process."""

from fractions import Fraction

from clips import take, write
from nextcut.projects import models as user_models
from nextcut.projects.models import NEXT_SHOT, STORIES
from nextcut.projects.story_choices import ReviewedStory
from nextcut_proto.time import Span
from podcasts import save_show
from programmes import save_scenes
from shorts_reviews import save_review
from talks import timed_cues, write_srt

METHODS = {"equal pieces", "sliding window", "KTS", "dynamic programme", "TAG", "BAN", "TAG + BAN"}
FIGURES = {
    "boundary_ap",
    "f1_at_50",
    "mean_f1",
    "map",
    "map_at_50",
    "map_at_70",
    "map_at_90",
    "ar_at_10",
}


def test_a_model_that_learns_the_users_way_is_adopted_and_can_be_undone(fresh_nextcut, tmp_path):
    folder = save_scenes(tmp_path / "long stories", 8, joined=4)
    result = fresh_nextcut.json("train", "stories", folder)
    assert result["adopted"]
    assert result["f1_at_50"] > result["methods"]["shipped"]["f1_at_50"] + 15
    assert len(result["recordings"]) == 2
    assert user_models.resolve(None, STORIES) == result["model"]
    assert user_models.resolve(None, NEXT_SHOT) == "shipped"
    assert user_models.trained_models(NEXT_SHOT) == {}

    scored = fresh_nextcut.json("eval", "stories", folder)
    assert "trained on 6 of these 8" in scored["notes"][0]
    assert set(scored) >= FIGURES
    assert METHODS | {"picture alone"} <= set(scored["methods"])
    assert fresh_nextcut.json("stories", write(tmp_path / "a.mp4", take(1, 50)))["stories"]
    assert (
        "is no next-shot model"
        in fresh_nextcut("models", "next-shot", "--use", "stories-1", code=2).stderr
    )
    fresh_nextcut("models", "--use", "shipped")
    assert user_models.resolve(None, STORIES) == "shipped"


def test_too_few_stories_are_never_a_win(fresh_nextcut, tmp_path):
    cues = timed_cues()
    for name, lines in (("one", cues[:24]), ("two", cues[12:])):
        write_srt(tmp_path / f"{name}.srt", lines)
        (tmp_path / f"{name}.txt").write_text(f"0:00 A\n0:{int(lines[0][0]) % 30 + 20} B\n1:40 C\n")
    result = fresh_nextcut.json("train", "stories", tmp_path)
    assert not result["adopted"]
    assert "too few" in result["notes"][-1]
    assert user_models.resolve(None, STORIES) == "shipped"


def test_cross_validation_has_the_rows_that_need_training(fresh_nextcut, tmp_path):
    result = fresh_nextcut.json("eval", "stories", save_scenes(tmp_path / "data", 2), "--folds", 2)
    assert METHODS | {"new LSTM", "new FF-LSTM", "raw"} <= set(result["methods"])
    assert result["boundary_ap"] > 80
    assert result["mean_f1"] > result["methods"]["equal pieces"]["mean_f1"] + 20
    assert "from the shipped weights" in result["notes"][0]


def test_data_that_the_shipped_model_saw_is_not_validated_from_it(fresh_nextcut, data):
    talks = [data / "talks" / f"talk-{number}.json" for number in ("04", "06")]
    result = fresh_nextcut.json("eval", "stories", *talks, "--folds", 2)
    assert "from weights that know only meetings" in result["notes"][0]
    assert result["stories"] == 6


def test_podcast_files_are_scored_and_are_held_out_by_show(fresh_nextcut, tmp_path):
    save_show(tmp_path / "one.jsonl.gz", [(0, 1, 2), (1, 2, 0)])
    save_show(tmp_path / "two.jsonl.gz", [(2, 1, 0), (0, 2, 1)])
    (tmp_path / "broken.jsonl.gz").write_text("no archive")
    scored = fresh_nextcut.json("eval", "stories", tmp_path)
    assert (scored["stories"], scored["f1_at_50"] > 80) == (12, True)
    assert METHODS | {"strongest boundaries", "told the count"} <= set(scored["methods"])
    assert [entry["reason"] for entry in scored["skipped"]] == [
        "is not a file of podcast episodes."
    ]
    held_out = fresh_nextcut.json("train", "stories", tmp_path)["recordings"]
    assert len({name.partition("#")[0] for name in held_out}) == 1 and len(held_out) == 2


def test_reviews_of_shorts_are_trained_on_and_scored(fresh_nextcut, tmp_path):
    cues = timed_cues()
    spans = [Span(Fraction(start), Fraction(start + 30)) for start in (1, 35, 70)]
    stories = [ReviewedStory(n, span, "", 0.5, n == 2, False) for n, span in enumerate(spans)]
    save_review(write_srt(tmp_path / "one.srt", cues), stories)
    assert "at least two recordings" in fresh_nextcut("train", "stories", code=2).stderr
    save_review(write_srt(tmp_path / "two.srt", cues[:-2]), stories)
    save_review(tmp_path / "gone.srt", stories)
    result = fresh_nextcut.json("train", "stories")
    assert (result["shorts"], result["stories"], result["adopted"]) == (3, 0, False)
    assert set(result["shorts_methods"]["shipped"]) == {"kept_above_dropped", "kept_iou"}
    assert len(result["skipped"]) == 1
    table = fresh_nextcut("eval", "stories", "--folds", 2).stdout
    assert "Kept above dropped" in table and "fine-tuned" in table and "over 6 shorts" in table


def test_the_shorts_of_podcast_files_are_scored_beside_their_rivals(fresh_nextcut, tmp_path):
    shorts = [[0, 60, 3, "One"], [60, 120, 1, "Two"], [120, 180, 2, "Three"]]
    one = save_show(tmp_path / "one.jsonl.gz", [(0, 1, 2)], chapters=False, shorts=shorts)
    save_show(tmp_path / "two.jsonl.gz", [(2, 1, 0)], shorts=shorts)
    save_show(tmp_path / "three.jsonl.gz", [(1, 2, 0)])
    alone = fresh_nextcut.json("eval", "stories", one)
    assert (alone["shorts"], alone["skipped"]) == (3, [])
    assert {"top_5_any", "top_5_good", "map_at_70", "ar_at_10"} <= set(alone)
    assert alone["ar_at_100"] > 50
    folded = fresh_nextcut.json("eval", "stories", tmp_path, "--shorts", "--folds", 2)
    rivals = set(folded["shorts_methods"]) - set(alone["shorts_methods"])
    assert rivals == {"new FF-LSTM", "new LSTM", "vsLSTM", "HD-VS"}
    assert [entry["reason"] for entry in folded["skipped"]] == ["has no episode with shorts."]
