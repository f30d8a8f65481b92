"""Tests framing on real files: the cache, timelines and errors, and faces in real footage."""

from fractions import Fraction as F

import pytest

from benchmarks import framing as scores
from benchmarks.framing_scenes import Presenter, conversation, lecture
from clips import take, tone, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders.haar import HAAR_CASCADES
from nextcut_engine.framing.pipeline import find_framing
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import WHOLE_FRAME, FramingRequest, Layout
from nextcut_proto.values import Layer, LayerKeyframe, StorySource
from renders import edit_of, placed, span

VERTICAL = F(9, 16)


def frame(store, source, *spans, aspect=VERTICAL, layout=Layout.AUTO):
    source = source if isinstance(source, StorySource) else StorySource(source)
    request = FramingRequest(source, tuple(span(*edges) for edges in spans), aspect, layout)
    return find_framing(store, request, Task())


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Twelve silent seconds without a face, with a cut where two chunks meet and one inside."""
    frames = [*take(1, 100), *take(2, 63), *take(3, 137)]
    return write(tmp_path_factory.mktemp("framing") / "a.mp4", frames)


def test_each_shot_without_a_face_is_shown_whole(store, video):
    shots = frame(store, video, (1, 11)).framing.shots
    assert [shot.span for shot in shots] == [span(1, 4), span(4, 6.52), span(6.52, 11)]
    for shot in shots:
        background, picture = shot.panes
        assert (shot.layout, background.is_blurred) == (Layout.FIT, True)
        assert picture.crop_at(5) == WHOLE_FRAME


def test_only_new_chunks_are_decoded_and_their_order_changes_nothing(store, video, tmp_path):
    fresh = AnalysisStore(Cache(tmp_path, 10**9))
    frame(fresh, video, (4.5, 7))
    before = decode_counters.frames
    frame(fresh, video, (4.2, 7.9), aspect=F(1), layout=Layout.FOLLOW)
    frame(fresh, video, (5, 6), aspect=None)
    assert decode_counters.frames == before
    whole = frame(fresh, video, (0, 12), layout=Layout.FOLLOW)
    assert decode_counters.frames > before
    assert whole == frame(store, video, (0, 12), layout=Layout.FOLLOW)


def test_a_timeline_is_framed_across_a_gap_a_reversed_clip_and_a_turned_one(store, video, tmp_path):
    upright = write(tmp_path / "upright.mp4", take(4, 50), rotation=90)
    clips = [
        placed(video, 0, 2, at=0),
        placed(video, 7, 9, at=3, is_reversed=True),
        placed(upright, 0, 2, at=5),
    ]
    shots = frame(store, edit_of(tmp_path, clips), (0, 7)).framing.shots
    assert [shot.span for shot in shots] == [span(0, 2), span(2, 3), span(3, 5), span(5, 7)]
    # The upright clip loses its bars, and fills the frame's width.
    assert shots[-1].panes[-1].crop_at(6).width == pytest.approx(81 / 256, abs=0.02)


@pytest.mark.parametrize(("count", "rate"), [(1, 25), (3, 1), (9, 240)])
def test_the_shortest_and_slowest_videos_are_framed(store, tmp_path, count, rate):
    path = write(tmp_path / "a.mp4", take(1, count), rate)
    request = FramingRequest(StorySource(path), (store.probe(path, Task()).info.span,), VERTICAL)
    (shot,) = find_framing(store, request, Task()).framing.shots
    assert shot.span.duration == F(count, rate)


def test_bad_requests_are_refused(store, video, tmp_path):
    with pytest.raises(BadRequestError, match="has no picture"):
        frame(store, write(tmp_path / "a.wav", sounds=[tone(2)]), (0, 1))
    with pytest.raises(BadRequestError, match="has no video to frame from 0:30 to 0:40"):
        frame(store, video, (30, 40))
    with pytest.raises(BadRequestError, match="between 1:4 and 4:1"):
        frame(store, video, (0, 1), aspect=F(0))


def test_an_opencv_without_cascades_is_reported(store, video, monkeypatch):
    monkeypatch.setitem(vars(HAAR_CASCADES), "are_installed", False)
    (note,) = frame(store, video, (0, 1)).notes
    assert "cannot find faces" in note


@pytest.fixture(scope="module")
def presenter(data):
    return Presenter(data / "presenter", "android")


def test_a_seated_presenter_is_followed_without_a_move(store, presenter):
    (shot,) = frame(store, presenter.path, (4, 12)).framing.shots
    (keyframe,) = shot.panes[0].keyframes
    assert keyframe.crop.left < 0.45 and keyframe.crop.right > 0.63


def test_a_face_is_found_where_a_timeline_has_moved_it(store, presenter, tmp_path):
    clip = placed(presenter.path, 4, 7, at=0)
    moved = Layer(
        clip.position, clip, None, (LayerKeyframe(0, 1, (0, 0, 1, 1), (1, 0, -0.3, 0, 1, 0)),)
    )
    (shot,) = frame(store, edit_of(tmp_path, [clip], layers=(moved,)), (0, 3)).framing.shots
    crop = shot.panes[0].crop_at(1)
    assert (crop.left + crop.right) / 2 == pytest.approx(0.24, abs=0.03)


def test_the_speaker_is_told_from_a_listener_who_moves(store, presenter, tmp_path):
    scene = conversation(tmp_path / "a.mp4", [presenter] * 2, "reacting", True, seconds=8, seed=3)
    framing = scores.frame(store, scene.path, VERTICAL, Layout.AUTO)
    assert {shot.layout for shot in framing.shots} == {Layout.FOLLOW}
    assert scores.speaker_share(scene, framing) > 0.95
    assert max(map(abs, scores.switch_errors(scene, framing))) <= 0.5


def test_a_lectures_text_is_whole_above_its_speaker(store, presenter, tmp_path):
    scene = lecture(tmp_path / "a.mp4", presenter, *scores.LECTURES["side by side"], seed=3)
    framing = scores.frame(store, scene.path, VERTICAL, Layout.AUTO)
    assert {shot.layout for shot in framing.shots} == {Layout.SLIDE}
    assert all(
        scores.is_shown(framing, n, box) for n, text in enumerate(scene.text) for box in text
    )
    assert scores.speaker_share(scene, framing, in_own_pane=True) == 1


def test_turned_heads_are_found_and_foliage_is_not(store, data):
    film, cartoon = (
        data / "footage" / f"{n}.mp4" for n in ("tears_of_steel_opening", "big_buck_bunny")
    )
    assert [shot.layout for shot in frame(store, film, (26, 31)).framing.shots] == [Layout.SPLIT]
    assert {shot.layout for shot in frame(store, cartoon, (96, 100)).framing.shots} == {Layout.FIT}
