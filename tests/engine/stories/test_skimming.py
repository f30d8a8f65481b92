"""Tests that talk over a busy picture is skimmed, and gives the stories that its samples would."""

from dataclasses import replace
from fractions import Fraction as F
from itertools import pairwise

import numpy as np
import pytest

from clips import solid_frames, take, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.media.packet_hints import PacketHints
from nextcut_engine.models.trunet.intervals import ScoredIntervals
from nextcut_engine.recording import video_features
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Clip, Composition, open_composition
from nextcut_engine.recording.video_features import VideoFeatures
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_engine.stories.inputs import StoryInputs
from nextcut_engine.stories.pipeline import find_stories
from nextcut_engine.stories.snapping import BoundarySnapper, snap_stories
from nextcut_proto.time import Span
from nextcut_proto.values import StoriesRequest, StorySource, TitleKind
from stub_encoders import StubEncoders, embed
from talks import LINES, write_srt

RATE, SECONDS = 5, 150
# Each lies between two keyframes. The first is too short to be dropped, and the second is not.
SHORT_BLACK, LONG_BLACK = (63, 65), (92, 98)
# The picture changes every four seconds, so there is a cut in this pause.
PAUSE_WITH_CUT = (43.4, 44.9)


def cues_around(*pauses):
    """Returns subtitles that fill the video but for some pauses."""
    lines = iter(2 * LINES)
    cues = []
    for start, end in np.reshape([0, *np.ravel(pauses), SECONDS], (-1, 2)):
        edges = np.linspace(start, end, 2 + int((end - start) // 5)).tolist()
        cues += [(a, b, next(lines).replace("?", ".")) for a, b in pairwise(edges)]
    return cues


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    shots = [take(seed, 4 * RATE, speed=1) for seed in range(7)]
    frames = [frame for shot in 6 * shots for frame in shot][: SECONDS * RATE]
    for start, end in (SHORT_BLACK, LONG_BLACK):
        frames[start * RATE : end * RATE] = solid_frames(0, (end - start) * RATE)
    path = tmp_path_factory.mktemp("skimming") / "talk.mp4"
    return write(path, frames, RATE, keyframe_every=10 * RATE)


@pytest.fixture
def source(video, tmp_path):
    cues = cues_around(PAUSE_WITH_CUT, SHORT_BLACK, LONG_BLACK)
    return StorySource(video, transcript=write_srt(tmp_path / "talk.srt", cues))


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(video_features, "text_probability", lambda rows, _: 0 * rows[:, 0])
    return AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=StubEncoders())


def analyse(store, source, skims_talk=True):
    """Returns a recording's inputs, and how many frames were decoded for them."""
    recording, before = open_composition(store, source, Task()), decode_counters.frames
    inputs = StoryInputs.of(store, recording, Task(), skims_talk=skims_talk)
    return inputs, decode_counters.frames - before


def snapped(store, inputs, edges):
    found = ScoredIntervals(np.array(list(pairwise(edges))), np.ones(len(edges) - 1))
    inputs = inputs.with_edges_seen(store, found.spans, Task())
    snapper = BoundarySnapper(store, inputs.recording, inputs.duration, F(0), F(999), inputs.video)
    return sorted(span for span, _ in snap_stories(inputs, snapper, found, None, Task()))


def test_a_skim_decodes_little_but_finds_dead_air_and_cuts(store, source):
    (skimmed, few), (_, many) = (analyse(store, source, skims) for skims in (True, False))
    assert few < 0.5 * many
    assert np.flatnonzero(skimmed.dead_air.dropped).tolist() == list(range(*LONG_BLACK))
    assert not skimmed.dead_air.idle[slice(*SHORT_BLACK)].any()

    first, second, _ = snapped(store, skimmed, [0, 45, 65, 92])
    assert first.end == second.start == 44
    # It ends just after its last word, and not at the end of the black.
    assert second.end == F("63.4")


def test_the_samples_and_stories_do_not_depend_on_what_is_cached(store, source, tmp_path):
    request = StoriesRequest(source, None, F(8), F(20), titles=TitleKind.NONE)

    def answer():
        # Another store has nothing in memory.
        fresh = AnalysisStore(store.cache, encoders=StubEncoders())
        return analyse(fresh, source)[0].video.times.tolist(), find_stories(fresh, request, Task())

    cold = answer()
    store.frame_features(store.open(source.path, Task()), Task())
    other = write_srt(tmp_path / "other.srt", cues_around((20, 35), (90, 105)))
    analyse(store, StorySource(source.path, transcript=other))
    assert answer() == cold
    for entry in sorted((tmp_path / "cache").glob("*.npz"))[::2]:
        entry.unlink()
    assert answer() == cold


def test_a_subject_is_found_in_skimmed_talk(store, source):
    request = StoriesRequest(source, 1, F(8), F(20), about="goalkeeper", titles=TitleKind.NONE)
    assert "goalkeeper" in find_stories(store, request, Task()).stories[0].text


def test_a_recording_with_little_talk_is_not_skimmed(store, video, tmp_path):
    subtitles = write_srt(tmp_path / "few.srt", cues_around((20, 130)))
    assert not analyse(store, StorySource(video, transcript=subtitles))[0].video.unseen


def test_a_long_stretch_without_talk_is_sampled_closely(store, video, tmp_path):
    subtitles = write_srt(tmp_path / "mixed.srt", cues_around((103, 127)))
    times = analyse(store, StorySource(video, transcript=subtitles))[0].video.times
    gaps, ends = np.diff(times), times[1:]
    assert gaps[(ends > 104) & (ends < 128)].max() <= 3 < gaps[(ends > 40) & (ends < 100)].min()


@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_clip_between_two_keyframes_is_sampled_once_it_is_needed(store, video, is_reversed):
    media = store.open(video, Task())
    clips = [
        Clip(media, Span(F(20), F(25)), Span(F(0), F(5))),
        Clip(media, Span(F(93), F(97)), Span(F(5), F(9)), is_reversed),
    ]
    recording = Composition(StorySource(video), F(9), F(RATE), clips)
    skimmed = VideoFeatures.of(store, recording, 9, Task(), needed=[])
    assert skimmed.unseen == tuple(clip.position for clip in clips)
    assert 5 <= skimmed.times[-1] <= 9 and not skimmed.is_blank.any()

    seen = skimmed.with_spans_seen(store, recording, [clips[1].position], Task())
    assert seen.unseen == (clips[0].position,)
    assert seen.is_blank.tolist() == 5 * [False] + 4 * [True]


def test_a_new_slide_gets_its_time_and_a_still_one_is_not_decoded(store, tmp_path):
    store.encoders.resnet.encode_with_textures = lambda images, _: tuple(
        embed([image[..., 1].mean() > 128 for image in images], size) for size in (2048, 512)
    )
    dark, light = take(1, 1)[0] // 2, 128 + take(2, 1)[0] // 2
    frames = [dark] * (32 * RATE) + [light] * (28 * RATE + 1)
    path = write(tmp_path / "slides.mp4", frames, RATE, keyframe_every=10 * RATE)
    subtitles = write_srt(tmp_path / "all.srt", cues_around((13, 19)))
    inputs, decoded = analyse(store, StorySource(path, transcript=subtitles))
    assert inputs.streams.picture.new_shot_starts == pytest.approx([32], abs=1)
    assert decoded < 0.25 * len(frames)


@pytest.mark.parametrize(
    ("pause", "moving", "has_text", "is_decoded"),
    [
        ((32, 38), (30, 40), False, False),
        ((32, 38), (35, 40), False, True),
        # Long enough for a card, which would show in the keyframe.
        ((113, 127), (0, SECONDS), False, False),
        ((113, 127), (0, SECONDS), True, True),
    ],
)
def test_a_pause_is_decoded_only_if_it_may_be_black_or_a_card(
    store, video, tmp_path, pause, moving, has_text, is_decoded
):
    source = StorySource(video, transcript=write_srt(tmp_path / "a.srt", cues_around(pause)))
    recording = open_composition(store, source, Task())
    speech = StoryInputs.of_speech(recording, AudioAnalysis.of(store, recording, Task())).speech
    skim = VideoFeatures.of(store, recording, SECONDS, Task(), needed=[])
    hints = dict.fromkeys(skim.hints, PacketHints(moving=np.array([moving])))
    skim = replace(skim, hints=hints, text_probability=skim.text_probability + has_text)
    assert (Span(*map(F, pause)) in speech.possibly_dropped(recording, skim)) == is_decoded


def test_only_the_edges_of_the_best_stories_are_seen_closely(store, source, monkeypatch):
    counts, see = [], StoryInputs.with_edges_seen

    def counting(inputs, store, spans, task):
        counts.append(len(spans))
        return see(inputs, store, spans, task)

    monkeypatch.setattr(StoryInputs, "with_edges_seen", counting)
    request = StoriesRequest(source, 1, F(8), F(20), titles=TitleKind.NONE)
    one, three = (find_stories(store, replace(request, top=top), Task()) for top in (1, 3))
    assert counts == [1, 3]
    assert one.stories[0].span == three.stories[0].span


@pytest.mark.parametrize(("steady", "boundary"), [((41, 47), "44.6"), ((44.5, 47), "44")])
def test_an_edge_is_searched_unless_the_packets_rule_out_a_cut(store, source, steady, boundary):
    inputs, _ = analyse(store, source)
    hints = dict.fromkeys(inputs.video.hints, PacketHints(np.array([steady])))
    # Without `needed`, no more is sampled, which would read the hints again.
    inputs = replace(inputs, video=replace(inputs.video, hints=hints, needed=None))
    assert snapped(store, inputs, [45, 65])[0].start == F(boundary)
