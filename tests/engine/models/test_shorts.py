"""Tests TruNet's steps for shorts, on generated scores."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

from locations import STORED
from nextcut_engine.checkpoints import load_stories_model
from nextcut_engine.models.trunet.inputs import Streams
from nextcut_engine.models.trunet.intervals import crosses, iou
from nextcut_engine.models.trunet.shorts.ban import BEST, END, GOOD, HIGHLIGHT, INSIDE, START
from nextcut_engine.models.trunet.shorts.proposals import CutPoints, LengthRange, propose
from nextcut_engine.models.trunet.shorts.selection import select
from nextcut_engine.models.trunet.shorts.sentences import SentenceScores
from nextcut_engine.models.trunet.shorts_ranking import rank_spoken, rank_unspoken, score_sentences
from nextcut_engine.models.trunet.talk import TalkDetector, detector_for
from nextcut_engine.stories.verdicts import verdict_on
from nextcut_engine.text.terms import hash_tokens
from programmes import scene_example, text_stream
from talks import LINES

SHIPPED = load_stories_model("shipped").network
SHORTS = LengthRange(20, 90)


def random_points(seed, count=60):
    random = np.random.default_rng(seed)
    closes_at = np.cumsum(random.uniform(1, 8, count))
    rates = np.log(random.random((2, count)) / 5)
    opens_at, breaks = closes_at + random.random(count), np.array([70, 200])
    return CutPoints(closes_at, opens_at, *rates, random.random(count) / 9, 100, breaks)


def scores_with(shorts=(), chapters=(), questions=(), count=240):
    """Returns sentences of 5 s. The BANs are sure of these shorts and chapters, and of no more."""
    text = text_stream([(5 * n, 5 * n + 4.5) for n in range(count)])
    text = replace(text, is_question=np.isin(np.arange(count), questions))
    logits, log_rates = np.full((count, 6), -5, np.float32), np.full(count, -7.0)
    logits[:, [GOOD, BEST]], log_rates[list(chapters)] = 0, -0.3
    for first, end in shorts:
        logits[first, START] = logits[end - 1, END] = logits[first:end, INSIDE] = 1
    return SentenceScores(Streams(5 * count, words=text), logits, log_rates)


def best(sentences, lengths, count, judge=SHIPPED.shorts.judge):
    """Returns the first sentence and the end of each of the best passages."""
    ranked = rank_spoken(judge, sentences, lengths)
    rows, _ = select(ranked.edges, ranked.scores, None, 0)
    return sentences.gaps.next_sentence[ranked.edges[rows[:count]]].tolist()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("lengths", [LengthRange(1, 3), LengthRange(15, 30), LengthRange(5, 900)])
def test_proposals_agree_with_weighing_every_passage(seed, lengths):
    points, weights, seconds = random_points(seed), {}, {}
    for first, end in combinations(range(len(points.opens_at)), 2):
        start, stop = points.opens_at[first], points.closes_at[end]
        is_broken = any(start < time < stop for time in points.breaks)
        if lengths.shortest <= stop - start <= lengths.longest and not is_broken:
            seconds[first, end] = stop - start
            weights[first, end] = (
                np.exp(0.9 * (points.log_start_rates[first] + points.log_end_rates[end]))
                * np.prod(1 - points.boundaries[first + 1 : end])
                * np.exp(-((np.log((stop - start) / lengths.usual) / 0.7) ** 2) / 2)
            )
    kept = {min(pair for pair in weights if pair[0] == first) for first, _ in weights}
    for side, point in {(side, pair[side]) for pair in weights for side in (0, 1)}:
        kept.update(sorted((pair for pair in weights if pair[side] == point), key=weights.get)[-4:])
    scale = (points.short_seconds + 1) / sum(w * (seconds[pair] + 1) for pair, w in weights.items())
    chances = np.array([scale * weights[pair] for pair in sorted(kept)])

    proposals = propose(points, lengths)
    assert list(map(tuple, proposals.edges.tolist())) == sorted(kept)
    assert np.exp(proposals.log_probabilities) == pytest.approx(chances, rel=1e-3)
    spans = points.times(proposals.edges)
    assert proposals.matches == pytest.approx((iou(spans, spans) >= 0.7) @ chances, rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_selection_gives_any_count_that_fits(seed):
    points, lengths = random_points(seed), LengthRange(12, 60)
    most, first = 0, 0
    for end in range(len(points.opens_at)):
        spans = points.times(np.array([(start, end) for start in range(first, end + 1)]))
        if np.any((np.diff(spans)[:, 0] >= 12) & ~crosses(spans, points.breaks)):
            most, first = most + 1, end
    proposals = propose(points, lengths)
    for count in range(most + 2):
        rows, scores = select(proposals.edges, proposals.matches, None, count)
        assert len(rows) >= min(count, most) and scores.tolist() == sorted(scores, reverse=True)
        assert scores.tolist() == proposals.matches[rows].tolist()
        assert all(a[1] <= b[0] for a, b in pairwise(sorted(proposals.edges[rows].tolist())))


def test_the_best_passage_is_given_up_only_to_make_room():
    edges, scores = np.array([[0, 2], [1, 3], [2, 4]]), np.array([0.6, 0.9, 0.7])
    assert select(edges, scores, np.eye(3), 1)[0].tolist() == [1]
    assert select(edges, scores, np.eye(3), 2)[0].tolist() == [2, 0]


def test_a_passage_that_repeats_a_better_one_comes_after_one_on_another_subject():
    edges, scores = np.array([[0, 1], [1, 2], [2, 3]]), np.array([0.9, 0.8, 0.6])
    rows, lowered = select(edges, scores, np.eye(2)[[0, 0, 1]], 0)
    assert rows.tolist() == [0, 2, 1]
    assert lowered[:2].tolist() == [0.9, 0.6] and 0 < lowered[2] < 0.6


@pytest.mark.parametrize("judge", [None, SHIPPED.shorts.judge], ids=["BAN", "FF-LSTM"])
def test_the_shorts_that_the_ban_is_sure_of_come_first_by_their_interest(judge):
    sentences = scores_with([(10, 22), (50, 62), (100, 112)])
    sentences.logits[50:62, [GOOD, BEST]], sentences.logits[10:22, HIGHLIGHT] = 3, -4.5
    assert best(sentences, SHORTS, 3, judge) == [[50, 62], [10, 22], [100, 112]]


def test_the_second_look_decides_between_shorts_that_are_otherwise_alike():
    sentences = scores_with([(150, 162), (200, 212)])
    assert {150, 200} <= set(sentences.likely_starts()) and len(sentences.likely_starts()) < 100
    for good, bad in ((150, 200), (200, 150)):
        judged = replace(sentences, opening_logits={good: 2, bad: -2})
        assert best(judged, SHORTS, 2) == [[good, good + 12], [bad, bad + 12]]


def test_a_short_that_would_start_with_an_answer_starts_with_the_question():
    assert best(scores_with([(50, 62)], questions=[49]), SHORTS, 1) == [[49, 62]]


def test_long_ranges_turn_from_shorts_to_chapters_without_a_jump():
    sentences = scores_with([(10, 22), (130, 142)], chapters=[60, 120, 180])
    assert sorted(best(sentences, SHORTS, 2)) == [[10, 22], [130, 142]]
    for lengths in (LengthRange(120, 480), LengthRange(60, 600)):
        assert sorted(best(sentences, lengths, 4)) == [[n, n + 60] for n in range(0, 240, 60)]
    ranges = [LengthRange(longest / 4, longest) for longest in np.geomspace(30, 900, 120)]
    shares = [lengths.story_share for lengths in ranges]
    assert (shares[0], shares[-1]) == (0, 1) and min(np.diff(shares)) >= 0
    rates = [sentences.cut_points(lengths).log_start_rates for lengths in ranges]
    assert np.abs(np.diff(rates, axis=0)).max() < np.abs(rates[-1] - rates[0]).max() / 20


def test_a_short_takes_in_a_brief_pause_but_not_past_a_break_or_the_longest_length():
    text = text_stream([(0, 20), (26, 46), (70, 90), (96, 122), (130, 150)])
    streams = Streams(150, words=text, breaks=(92,))
    sentences = SentenceScores(streams, np.zeros((5, 6), np.float32), np.zeros(5))
    spans = rank_spoken(None, sentences, lengths := LengthRange(15, 30)).spans(lengths)
    assert spans.tolist() == [[0, 26], [26, 46], [70, 92], [96, 122], [130, 150]]


def verdict_of(sentences, first, end):
    ranked = rank_spoken(None, sentences, LengthRange(4, 90))
    row = sentences.gaps.next_sentence[ranked.edges].tolist().index([first, end])
    return verdict_on(ranked, sentences, row)


def reasons_of(sentences, first, end):
    return verdict_of(sentences, first, end).reasons


def test_a_short_stands_alone_only_if_both_its_start_and_its_end_do():
    sentences = replace(scores_with([(10, 20), (50, 60)]), opening_logits={10: 3, 50: -3})
    assert verdict_of(sentences, 10, 20).stands_alone > 0.75
    assert verdict_of(sentences, 50, 60).stands_alone < 0.1
    assert verdict_of(sentences, 10, 11).stands_alone < 0.3


def test_the_reasons_say_what_the_bans_found():
    sentences = scores_with([(10, 20), (50, 60)], chapters=[10, 20], questions=[51])
    sentences.logits[10:20, [GOOD, BEST]] = 3
    sentences = replace(sentences, opening_logits={10: 3, 50: 3, 150: -3})
    applause = np.arange(sentences.streams.seconds) // 5 == 60
    sentences = replace(sentences, streams=replace(sentences.streams, applause=applause))
    assert reasons_of(sentences, 10, 20) == (
        "Starts clearly",
        "Takes up a new topic",
        "Finishes its point",
        "Ends before the topic changes",
        "Among the most interesting parts",
    )
    assert reasons_of(sentences, 50, 60) == (
        "Opens with a question",
        "Finishes its point",
        "Ends on applause",
    )
    checks = [reason.partition(":")[0] for reason in reasons_of(sentences, 150, 151)]
    assert checks == ["Check the start", "Check the end"]


def test_a_question_after_a_short_does_not_open_it():
    sentences = replace(scores_with([(10, 11)], questions=[11]), opening_logits={10: 3})
    assert reasons_of(sentences, 10, 11)[0] == "Starts clearly"


@pytest.mark.parametrize("seed", range(2))
def test_without_speech_the_best_shorts_are_whole_scenes(seed):
    example, lengths = scene_example(seed), LengthRange(30, 90)
    ranked = rank_unspoken(detector_for(SHIPPED, example.streams), lengths)
    spans = ranked.spans(lengths)
    assert np.all((np.diff(spans) >= 30) & (np.diff(spans) <= 90))
    rows, _ = select(ranked.edges, ranked.scores, None, 5)
    assert iou(spans[rows[:5]], example.stories).max(1).min() > 0.9


def stored_models_figures():
    waves = np.sin(np.arange(36) ** 2.0)
    text = text_stream([(5 * n, 5 * n + 4 + waves[n]) for n in range(36)])
    streams = Streams(180, words=replace(text, tokens=hash_tokens(LINES)))
    model = load_stories_model(str(STORED / "stories_v3.safetensors")).network
    sentences = score_sentences(model.shorts, TalkDetector(model, streams), 4 * text.embeddings)
    # The second look is no part of a stored model.
    sentences = replace(sentences, opening_logits=dict.fromkeys(range(36), 30))
    ranked = rank_spoken(model.shorts.judge, sentences, SHORTS)
    row = ranked.match_probabilities.argmax()
    return [
        *sentences.logits[12],
        *ranked.edges[row],
        ranked.match_probabilities[row],
        ranked.interest[row],
    ]


def test_a_model_stored_in_format_3_still_gives_its_scores():
    """Never regenerate this file: users' models depend on the same definitions."""
    assert stored_models_figures() == pytest.approx(
        [-3.524, -3.277, 0.7819, 0.4572, -2.52, -3.692, 2.0, 17.0, 0.1072, 0.2764], rel=2e-3
    )
