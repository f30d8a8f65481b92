"""Tests whole drafts, and sequences of next shots, on footage that says what it shows."""

from collections import Counter
from fractions import Fraction as F
from itertools import groupby, pairwise

import cv2
import numpy as np
import pytest
from PIL import Image

from clips import NTSC, solid_frames, tone, write
from nextcut_engine.analysis.searched_frames import SearchedFrames
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.draft import pipeline, script, speech
from nextcut_engine.draft.pipeline import make_draft
from nextcut_engine.next_shot.pipeline import suggest_next
from nextcut_engine.next_shot.query import QueryScores
from nextcut_engine.next_shot.shot_features import QueryMatch
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import Sentence
from nextcut_engine.text.words import Word
from nextcut_proto.drafts import BedKind, DraftRequest
from nextcut_proto.errors import BadRequestError, ModelUnavailableError, NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, NextRequest, Scale, StorySource
from studio import RATE, film, frames_of, read_label, studio_store

SCALES = [Scale.LONG] * 4 + [Scale.MEDIUM, Scale.CLOSE]


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with studio_store(tmp_path_factory.mktemp("cache")) as store:
        yield store


@pytest.fixture(scope="module")
def trip(tmp_path_factory):
    """Three places with six views each."""
    folder = tmp_path_factory.mktemp("trip")
    return [film(folder, p, view, scale) for p in range(3) for view, scale in enumerate(SCALES)]


@pytest.fixture
def draft(studio):
    def drafted(bin, seconds=None, **options):
        return make_draft(
            studio, DraftRequest(tuple(bin), seconds and F(seconds), **options), Task()
        )

    return drafted


def places(shots):
    return [place for place, _ in groupby(read_label(shot)[0] for shot in shots)]


def longest_run(shots):
    return max(len(list(run)) for _, run in groupby(shot.scale for shot in shots))


def sentence(start, end, text):
    return Sentence((Word(start, end, text),), is_complete=True)


@pytest.mark.parametrize("seconds", [9, 25, 48, 70])
def test_a_draft_visits_each_place_once_and_has_the_wanted_length(draft, trip, seconds):
    result = draft(trip, seconds)
    assert (result.duration, result.notes) == (seconds, ())
    assert sorted(places(result.shots)) == [0, 1, 2]
    assert len({read_label(shot) for shot in result.shots}) == len(result.shots)
    assert all(shot.span.duration >= 1 and shot.span.end <= 5 for shot in result.shots)
    assert longest_run(result.shots) <= 3


def test_shots_lie_end_to_end_on_the_frames_of_the_given_rate(draft, trip):
    result = draft(trip, 20, rate=NTSC)
    assert (result.rate, result.shots[0].at) == (NTSC, 0)
    assert all(a.position.end == b.at for a, b in pairwise(result.shots))
    assert all(
        (s.at * NTSC).denominator == (s.span.start * RATE).denominator == 1 for s in result.shots
    )


def test_each_scene_is_established_and_the_draft_closes_wide(draft, trip):
    shots = draft(trip, 36).shots
    assert [next(scene).scale for _, scene in groupby(shots, lambda s: s.scene)] == [Scale.LONG] * 3
    assert (shots[-1].scale, shots[-1].reasons[0]) == (Scale.LONG, "closes the draft")
    assert min(Counter(shot.scene for shot in shots).values()) >= 2


def dated(folder, scales_by_place):
    """Films each place's views in order, an hour after the place before."""
    return [
        film(folder, place, view, scale, created=f"2024-05-01T1{place}:{view:02}:00Z")
        for place, scales in enumerate(scales_by_place)
        for view, scale in enumerate(scales)
    ]


def test_a_scene_of_one_scale_keeps_its_share_and_the_other_scales_go_beside_it(draft, tmp_path):
    wide = [Scale.LONG] * 3
    shots = draft(dated(tmp_path, [[*wide, Scale.CLOSE], wide, [*wide, Scale.FULL]]), 36).shots
    assert longest_run(shots) <= 3
    assert min(Counter(shot.scene for shot in shots).values()) >= 2


def test_the_only_wide_shot_of_the_last_scene_is_kept_to_close(draft, tmp_path):
    shots = draft(
        dated(tmp_path, [[Scale.LONG, Scale.MEDIUM, Scale.CLOSE, Scale.MEDIUM]]), 10
    ).shots
    assert (shots[-1].scale, len(shots) > 1) == (Scale.LONG, True)


@pytest.mark.parametrize("close_place", range(3))
def test_an_undated_scene_without_a_wide_shot_is_not_the_last(draft, tmp_path, close_place):
    scales = [Scale.CLOSE if place == close_place else Scale.LONG for place in range(3)]
    shots = draft([film(tmp_path, p, 0, scale) for p, scale in enumerate(scales)], 10).shots
    assert (shots[-1].scale, len(shots)) == (Scale.LONG, 3)


def test_a_long_scene_moves_through_all_of_its_takes(draft, tmp_path, monkeypatch):
    monkeypatch.setattr("nextcut_engine.draft.filling._SHOTS_PER_PART", 2)
    shots = draft(dated(tmp_path, [[Scale.LONG, Scale.MEDIUM] * 6]), 24).shots
    thirds = [read_label(shot)[1] // 4 for shot in shots]
    assert (thirds, set(thirds)) == (sorted(thirds), {0, 1, 2})


def test_upright_takes_among_wide_ones_come_last(draft, tmp_path):
    bin = [film(tmp_path, 0, view, SCALES[view + 2]) for view in range(4)]
    Image.fromarray(frames_of(0, 5, 5, [0])[0]).resize((320, 480)).save(tmp_path / "p_0_5.png")
    assert not any(s.media.is_photo for s in draft([*bin, tmp_path / "p_0_5.png"], 12).shots)


def test_the_order_of_the_bin_does_not_matter(draft, trip):
    assert draft(trip, 25) == draft([*trip[::-1], trip[0]], 25)


def test_scenes_are_told_in_the_order_of_filming(draft, tmp_path):
    bin = [
        film(tmp_path, place, view, created=f"2024-05-01T{hour}:0{view}:00Z")
        for hour, place, views in ((10, 1, (0, 1)), (12, 2, (0, 1)), (14, 0, (0,)), (16, 1, (2, 3)))
        for view in views
    ]
    assert places(draft(bin, 22).shots) == [1, 2, 0, 1]


def test_the_dates_of_an_export_are_not_those_of_filming(draft, tmp_path):
    bin = [film(tmp_path, n % 2, n, created=f"2024-05-01T10:00:0{n}Z") for n in range(6)]
    assert len(places(draft(bin, 20).shots)) == 2


def test_too_little_footage_gives_a_shorter_cut_without_a_retake(draft, tmp_path):
    bin = [film(tmp_path, 0, view, seconds=seconds) for view, seconds in ((0, 4), (0, 4.5), (1, 4))]
    result = draft([*bin, film(tmp_path, 0, 2, seconds=0.6)])
    assert sorted(map(read_label, result.shots)) == [(0, 0), (0, 1)]
    assert result.duration >= 8
    assert "and not 1:00" in result.notes[0]


def test_the_frame_is_that_of_most_of_the_video(draft, tmp_path):
    bin = [film(tmp_path, 0, view, rate=12, rotation=90) for view in (0, 1)]
    result = draft([*bin, film(tmp_path, 1, 0, seconds=2)], 12)
    assert (result.rate, result.width, result.height) == (12, 180, 320)


def test_photos_alone_make_a_draft(draft, tmp_path):
    for view in range(3):
        Image.fromarray(frames_of(0, view, 3, [0])[0]).save(tmp_path / f"p_0_{view}.png")
    result = draft(tmp_path.iterdir(), 11)
    assert (result.duration, result.rate, result.width, len(result.shots)) == (11, 25, 1920, 3)


def test_a_move_is_shown_whole(draft, tmp_path):
    offsets = np.interp(np.arange(120), [60, 110], [0, 300])
    path = write(tmp_path / "pan.mp4", frames_of(0, 0, 5, offsets), RATE)
    (shot,) = draft([path], 6).shots
    assert shot.span.start <= 6 < 11 <= shot.span.end
    assert "a whole move" in shot.reasons


def test_an_action_before_a_still_camera_is_shown_whole(draft, tmp_path):
    frames = frames_of(0, 0, 5, [0] * 60)
    subject = frames_of(1, 1, 5, [0])[0][60:150, 100:190]
    for frame, left in zip(frames, np.interp(range(60), [35, 55], [0, 220]), strict=True):
        frame[60:150, round(left) : round(left) + 90] = subject
    (shot,) = draft([write(tmp_path / "run.mp4", frames, RATE)], 3).shots
    assert shot.span.start <= 3.5 < 5.5 <= shot.span.end


def test_no_shot_holds_a_cut(draft, tmp_path):
    frames = [frame for view in range(3) for frame in frames_of(view, view, 3, [0] * 33)]
    result = draft([write(tmp_path / "edited.mp4", frames, RATE, keyframe_every=20)], 9)
    assert [shot.span.start * 10 // 33 for shot in result.shots] == [0, 1, 2]
    assert all(s.span.end * 10 <= 33 * (n + 1) for n, s in enumerate(result.shots))


def card(path, text):
    (image,) = solid_frames(0, 1)
    cv2.putText(image, text, (70, 100), cv2.FONT_HERSHEY_DUPLEX, 1.2, (255, 255, 255), 2)
    Image.fromarray(image).save(path)
    return path


def test_one_title_card_opens_and_several_are_left_out(draft, trip, tmp_path):
    title, end = card(tmp_path / "title.png", "Our trip"), card(tmp_path / "end.png", "The End")
    shots = draft([*trip, title], 20).shots
    assert [shot.media.path == title for shot in shots] == [True] + [False] * (len(shots) - 1)
    result = draft([*trip, title, end], 20)
    assert not any(shot.media.is_photo for shot in result.shots)
    assert result.notes == ("Title cards were left out. They are in end.png, title.png.",)


def test_a_title_over_a_picture_is_a_card(draft, trip, tmp_path):
    (image,) = frames_of(3, 1, 5, [0])
    image = image // 2
    (width, _), _ = cv2.getTextSize("Summer 2024", cv2.FONT_HERSHEY_DUPLEX, 0.9, 2)
    corner = (image.shape[1] - width) // 2, 100
    cv2.putText(image, "Summer 2024", corner, cv2.FONT_HERSHEY_DUPLEX, 0.9, (255, 255, 255), 2)
    Image.fromarray(image).save(title := tmp_path / "title.png")
    first = draft([*trip, title], 20).shots[0]
    assert (first.media.path, first.reasons) == (title, ("a title card",))
    assert first.span.duration < 4


@pytest.fixture
def presenter(tmp_path, monkeypatch):
    monkeypatch.setattr(speech.SpeechFinder, "faces_camera", lambda *_: True)
    return film(tmp_path, 3, 0, Scale.CLOSE, seconds=10, sounds=[tone(10)])


def test_a_piece_to_the_camera_is_cut_between_sentences(draft, trip, presenter, monkeypatch):
    said = [sentence(1, 6.2, "We are off to the coast."), sentence(6.6, 9.8, "It will rain.")]
    monkeypatch.setattr(speech, "transcribe_sentences", lambda *_: said)
    result = draft([*trip[:6], presenter], 14)
    (shot,) = (shot for shot in result.shots if shot.speaks)
    assert 0.4 <= shot.span.start <= 1
    assert 6.2 <= shot.span.end <= 6.4
    assert 'says "We are off to the coast."' in shot.reasons
    assert result.duration == 14
    # A sentence that is longer than the draft is left out, and not cut short.
    assert [s.span.start > 6 for s in draft([presenter], 4).shots] == [True]


def test_sentences_in_a_row_are_one_shot(draft, presenter, monkeypatch):
    texts = "We are off to the coast.", "It will rain.", "So bring a coat!"
    said = [sentence(0.3 + 3.2 * n, 3.1 + 3.2 * n, text) for n, text in enumerate(texts)]
    monkeypatch.setattr(speech, "transcribe_sentences", lambda *_: said)
    # With the usual length, one passage would hold them all.
    monkeypatch.setattr("nextcut_engine.draft.passages._MAX_SECONDS", 4)
    monkeypatch.setattr("nextcut_engine.draft.footage.TAKE_SECONDS", F(3))
    (shot,) = draft([presenter], 10).shots
    assert shot.span.start <= 0.3 < 9.5 <= shot.span.end


def test_without_whisper_a_speaker_is_still_shown(draft, presenter, monkeypatch):
    def fail(_, source, task):
        assert source.speech_model == "base"
        raise ModelUnavailableError("Whisper cannot be downloaded.")

    monkeypatch.setattr(speech, "transcribe_sentences", fail)
    result = draft([presenter], 4, speech_model="base")
    assert (result.duration, result.shots[0].speaks) == (4, True)
    assert "Whisper cannot be downloaded" in result.notes[0]


@pytest.fixture
def lines_name_views(monkeypatch):
    """Makes a line such as "2 1" match the second view of the third place."""

    def score(store, index, request, task):
        shows = [
            " ".join(c.media.path.stem.split("_")[1:3]) == request.about for c in index.candidates
        ]
        matches = [QueryMatch(0, np.inf, True) if hit else None for hit in shows]
        return QueryScores(12.0 * np.array(shows), [""] * len(shows), matches), []

    for module in (script, pipeline):
        monkeypatch.setattr(module, "score_by_query", score)

    def score_said(store, takes, text, task):
        term = [6.0 * (text == "Ein Hafen" and "_1_5_" in take.media.path.name) for take in takes]
        return QueryScores(np.array(term), [""] * len(takes), [None] * len(takes))

    monkeypatch.setattr(script, "score_by_speech", score_said)


def test_about_keeps_to_the_scenes_that_show_it(draft, trip, lines_name_views):
    shots = draft(trip, 12, about="1 4").shots
    assert (read_label(shots[0]), places(shots)) == ((1, 4), [1])


def test_a_script_gets_its_shots_in_order(draft, trip, lines_name_views):
    result = draft(trip, 21, script=("2 5", "I was nervous", " ", "Ein Hafen", "2 0"))
    firsts = [next(shots) for _, shots in groupby(result.shots, lambda shot: shot.line)]
    assert list(map(read_label, firsts)) == [(2, 5), (1, 5), (2, 0)]
    assert (result.duration, result.notes) == (21, ('No shot shows "I was nervous".',))


def test_a_sentence_is_not_searched_for_as_a_description(
    draft, trip, lines_name_views, monkeypatch
):
    monkeypatch.setattr(script, "_MAX_DESCRIPTION_WORDS", 1)
    assert draft(trip, 9, script=("2 5", "Ein Hafen")).notes == ('No shot shows "2 5".',)


def test_a_line_without_time_is_not_said_to_have_no_shot(draft, trip, lines_name_views):
    (note,) = draft(trip, 2, script=("2 5", "1 1", "0 3")).notes
    assert note.startswith("There is no time")


def test_a_script_in_one_paragraph_has_a_line_for_each_sentence():
    lines = ["We land. It is late", "The sea"]
    assert [line.text for line in script.written_lines(lines)] == lines
    assert [line.text for line in script.written_lines(lines[:1])] == ["We land.", "It is late"]


def test_shots_change_with_the_sentences_of_a_voice_over(
    draft, trip, tmp_path, lines_name_views, monkeypatch
):
    said = [sentence(0.5, 3, "1 2"), sentence(3.6, 10, "I was nervous"), sentence(10.6, 13, "0 5")]
    monkeypatch.setattr(pipeline, "transcribe_sentences", lambda *_: said)
    voice = write(tmp_path / "voice.wav", sounds=[tone(14)])
    result = draft([*trip, voice], voice_over=StorySource(voice))
    firsts = [next(shots) for _, shots in groupby(result.shots, lambda shot: shot.line)]
    assert [(float(s.at), read_label(s)[0]) for s in firsts] == [(0, 1), (3.4, 1), (10.4, 0)]
    assert (read_label(firsts[0]), read_label(firsts[2])) == ((1, 2), (0, 5))
    (bed,) = result.beds
    assert (bed.kind, bed.span, result.duration) == (BedKind.VOICE_OVER, Span(F(0), F(14)), 14)
    assert (result.notes, result.skipped) == (('No shot shows "I was nervous".',), ())


def test_a_broken_file_is_skipped(draft, trip, tmp_path):
    (broken := tmp_path / "broken.mp4").write_bytes(b"\0" * 999)
    assert [entry.path for entry in draft([*trip, broken], 9).skipped] == [broken]
    with pytest.raises(NothingFoundError, match=r"broken\.mp4"):
        draft([broken])


@pytest.mark.parametrize(
    "options",
    [
        {"seconds": 0.5},
        {"seconds": 10**6},
        {"rate": F(0)},
        {"script": ("a",), "voice_over": StorySource(None)},
    ],
)
def test_a_request_that_cannot_be_met_is_refused(draft, trip, options):
    with pytest.raises(BadRequestError):
        draft(trip, **options)


def test_results_are_the_same_whatever_the_cache_holds(tmp_path):
    frames = [f for view in range(4) for f in frames_of(0, view, 2 + view, [0] * (33 + 9 * view))]
    bin = (write(tmp_path / "edited.mp4", frames, RATE, keyframe_every=20),)

    def ask(store, seconds):
        offers = suggest_next(store, NextRequest((), (), bin, 3, F(seconds, 4)), Task())
        return make_draft(store, DraftRequest(bin, F(seconds)), Task()), offers

    with studio_store(tmp_path / "cache") as store:
        ask(store, 14)
        after_others = ask(store, 9)
        assert ask(store, 9) == after_others
        for step in (2, 1):
            for entry in sorted(store.cache.folder.iterdir())[::step]:
                entry.unlink()
            assert ask(AnalysisStore(store.cache, encoders=store.encoders), 9) == after_others


def fill(studio, bin, count):
    """Returns the shots that follow the bin's first file."""
    context = (MediaRange(bin[0], Span(F(0), F(5))),)
    request = NextRequest(context, context, tuple(bin), count, F(3), as_sequence=True)
    return suggest_next(studio, request, Task())


def test_a_fill_ends_a_scene_on_another_scale_before_a_scene_of_one_scale(studio, tmp_path):
    wide = [Scale.LONG] * 3
    result = fill(studio, dated(tmp_path, [[Scale.LONG, Scale.CLOSE, *wide[:2]], wide]), 6)
    assert (places(result.suggestions), result.notes) == ([0, 1], ())
    assert longest_run(result.suggestions) <= 3


@pytest.mark.parametrize(("wide_shots", "expected"), [(5, [0, 1]), (6, [0])])
def test_a_fill_gives_up_two_shots_of_a_scene_to_end_a_run(studio, tmp_path, wide_shots, expected):
    bin = dated(tmp_path, [[Scale.LONG] * wide_shots, [Scale.CLOSE, Scale.LONG, Scale.MEDIUM]])
    assert places(fill(studio, bin, 5).suggestions) == expected


def test_a_scene_of_scraps_is_given_up_while_others_have_footage(
    draft, trip, tmp_path, monkeypatch
):
    # Each view lasts too briefly to be a shot, and is sampled once.
    frames = [f for view in range(9) for f in frames_of(3, view, 5, [0] * 7) + solid_frames(0, 13)]
    scraps = write(tmp_path / "s_3_0.mp4", frames, RATE, keyframe_every=20)
    tried, search = set(), SearchedFrames.of

    def record(self, media, wanted, task):
        tried.update([wanted.anchor] * (media.path == scraps))
        return search(self, media, wanted, task)

    monkeypatch.setattr(SearchedFrames, "of", record)
    assert draft([*trip, scraps], 45).duration == 45
    assert len(tried) == 4


def test_a_sequence_of_next_shots_stays_in_its_place_and_varies(studio, trip, tmp_path):
    sliver = film(tmp_path, 1, 7, Scale.CLOSE, seconds=0.7)
    context = (MediaRange(trip[6], Span(F(0), F(5))),)
    request = NextRequest(context, context, (*trip, sliver), 9, F(3), as_sequence=True)
    shots = suggest_next(studio, request, Task()).suggestions
    assert [read_label(shot)[0] == 1 for shot in shots] == [True] * 5 + [False] * 4
    assert len(places(shots)) == 2
    assert longest_run(shots) <= 3
    assert min(shot.span.duration for shot in shots) >= 1
