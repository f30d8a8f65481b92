"""Tests drafts that are cut to synthesised music."""

from fractions import Fraction as F

import av
import numpy as np
import pytest

from clips import NTSC, SOUND_RATE, take, tone, write
from levelled_drafts import gain_at
from nextcut_engine.draft import pipeline, script, speech
from nextcut_engine.draft.pipeline import make_draft
from nextcut_engine.next_shot.query import QueryScores
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import Sentence
from nextcut_engine.text.words import Word
from nextcut_proto.drafts import BedKind, DraftRequest
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.values import Scale, StorySource
from songs import free_notes, song
from studio import film, studio_store


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with studio_store(tmp_path_factory.mktemp("cache")) as store:
        yield store


@pytest.fixture(scope="module")
def trip(tmp_path_factory):
    folder, scales = tmp_path_factory.mktemp("trip"), [Scale.LONG, Scale.MEDIUM, Scale.CLOSE] * 2
    return [film(folder, p, view, scale, 7) for p in range(2) for view, scale in enumerate(scales)]


@pytest.fixture(scope="module")
def rock(tmp_path_factory):
    """A file with 3 s of silence, two calm phrases of 8.6 s and two loud ones, and its bars."""
    samples, bars = song(16, 112, silence=3, levels=(0.3, 0.3, 1, 1), rate=SOUND_RATE)
    return write(tmp_path_factory.mktemp("music") / "rock.wav", sounds=[samples]), bars


@pytest.fixture
def draft(studio, trip):
    def drafted(music, seconds=None, bin=trip, rate=F(25), **options):
        request = DraftRequest(
            tuple(bin), seconds and F(seconds), music=music, rate=rate, **options
        )
        return make_draft(studio, request, Task())

    return drafted


def errors(result, times):
    """Returns how far each cut is from the nearest of some times in the music's file."""
    beds = [bed for bed in result.beds if bed.kind is BedKind.MUSIC]
    heard = np.concatenate([np.ravel(times) + float(bed.at - bed.span.start) for bed in beds])
    return np.array([np.abs(heard - float(shot.at)).min() for shot in result.shots[1:]])


def fade_seconds(bed):
    return bed.gain[-1].seconds - bed.gain[-2].seconds if bed.gain[-1].gain == 0 else 0


def sentence(start, end, text):
    return Sentence((Word(start, end, text),), is_complete=True)


@pytest.mark.parametrize("rate", [F(24), NTSC, F(60)])
def test_cuts_fall_on_strong_beats_and_come_quicker_in_loud_music(draft, rock, rate):
    result = draft(rock[0], rate=rate)
    (bed,) = result.beds
    # It has the music's length, without the silence, and the music's own ending.
    assert (bed.span.start, bed.span.end) == pytest.approx((3, 37.3), abs=0.1)
    assert (bed.at, bed.span.duration, fade_seconds(bed)) == (0, result.duration, 0)
    assert errors(result, rock[1]).max() < 0.04
    # Half of the beats are strong, and a shot's length may leave no choice.
    assert np.mean(errors(result, rock[1][:, ::2]) < 0.04) > 2 / 3
    calm = [float(shot.span.duration) for shot in result.shots if shot.at < 14]
    loud = [float(shot.span.duration) for shot in result.shots if shot.at > 16]
    assert np.mean(calm) > 1.3 * np.mean(loud)
    assert result.notes == ()


def test_it_ends_on_a_phrase_if_one_is_near_and_otherwise_fades(draft, rock):
    near, far = draft(rock[0], 25), draft(rock[0], 21)
    assert near.duration == pytest.approx(rock[1][12, 0] - 3, abs=0.04)
    assert abs(far.duration - 21) < 1
    assert [fade_seconds(r.beds[0]) for r in (near, far)] == pytest.approx([0.5, 2.5], abs=0.05)
    assert far.beds[0].gain[-1].seconds == float(far.duration)


def test_with_too_little_footage_the_cuts_are_still_on_beats(draft, rock, trip):
    result = draft(rock[0], 34, trip[:4])
    assert errors(result, rock[1]).max() < 0.04
    assert result.beds[0].span.duration == result.duration < 28
    assert "no more footage" in result.notes[0]


def test_short_music_starts_again_unless_little_time_is_left(draft, tmp_path):
    samples, bars = song(6, 120, rate=SOUND_RATE)
    path = write(tmp_path / "short.wav", sounds=[samples])
    again, once = draft(path, 32), draft(path, 15)
    assert [bed.at for bed in again.beds] == pytest.approx([0, 12, 24], abs=0.1)
    assert errors(again, bars).max() < 0.04
    assert again.notes == ("short.wav is too short, so it starts again at 0:12.",)
    assert (len(once.beds), once.notes) == (1, ("The music ends 3 seconds before the draft does.",))
    assert (again.duration, once.duration) == pytest.approx((32, 15), abs=1)


def test_without_a_pulse_cuts_fall_on_notes(draft, tmp_path):
    samples, starts = free_notes(30, SOUND_RATE)
    result = draft(write(tmp_path / "free.wav", sounds=[samples]), 20)
    assert errors(result, starts).max() < 0.05
    assert "no steady pulse" in result.notes[0]
    drone = draft(write(tmp_path / "drone.wav", sounds=[tone(30)]), 20)
    assert (drone.duration, fade_seconds(drone.beds[0])) == pytest.approx((20, 2.5), abs=0.05)


def test_a_file_without_enough_sound_is_refused(draft, tmp_path):
    files = {
        write(tmp_path / "silent.wav", sounds=[0 * tone(5)]): "no sound",
        write(tmp_path / "mute.mp4", take(1, 25)): "no sound",
        write(tmp_path / "blip.wav", sounds=[tone(1)]): "under 2 seconds",
    }
    for path, reason in files.items():
        with pytest.raises(NothingFoundError, match=reason):
            draft(path)


def test_an_mp3_with_cover_art_is_music_and_not_footage(draft, trip, tmp_path):
    samples, bars = song(8, 120, silence=1, rate=SOUND_RATE)
    with av.open(str(path := tmp_path / "song.mp3"), "w") as container:
        sound = container.add_stream("mp3", SOUND_RATE, layout="mono")
        cover = container.add_stream("png", width=320, height=180, pix_fmt="rgb24")
        cover.disposition = av.stream.Disposition.attached_pic.value
        container.mux(cover.encode(av.VideoFrame.from_ndarray(take(1, 1)[0], format="rgb24")))
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.sample_rate, frame.pts = SOUND_RATE, 0
        container.mux([*cover.encode(), *sound.encode(frame), *sound.encode()])
    result = draft(path, 12, [*trip, path])
    assert (result.beds[0].media.video, result.skipped) == (None, ())
    assert errors(result, bars).max() < 0.04


def test_a_sentence_is_never_cut_short_for_a_beat(draft, rock, trip, tmp_path, monkeypatch):
    presenter = film(tmp_path, 0, 7, Scale.MEDIUM, 17, sounds=[tone(17)])
    said = [sentence(0.1, 9.2, "We are off to the coast."), sentence(9.3, 16.9, "It will rain.")]
    monkeypatch.setattr(speech.SpeechFinder, "faces_camera", lambda *_: True)
    monkeypatch.setattr(speech, "transcribe_sentences", lambda *_: said)
    result = draft(rock[0], 25, [*trip[:6], presenter])
    shot = next(shot for shot in result.shots if shot.speaks)
    assert shot.span.start <= 0.1
    assert 9.2 <= shot.span.end <= 9.3
    assert np.sum(errors(result, rock[1]) > 0.04) <= 1
    (music,) = result.beds
    assert gain_at(music.gain, float(shot.position.middle)) < max(k.gain for k in music.gain) / 1.9


def test_a_voice_over_keeps_its_lines_and_its_end(draft, rock, tmp_path, monkeypatch):
    said = [sentence(0.5, 3, "One."), sentence(3.6, 10, "Two."), sentence(10.6, 13.9, "Three.")]
    monkeypatch.setattr(pipeline, "transcribe_sentences", lambda *_: said)
    monkeypatch.setattr(
        script,
        "score_by_query",
        lambda _, index, *__: (QueryScores.neutral(len(index.candidates)), []),
    )
    voice = write(tmp_path / "voice.wav", sounds=[tone(14)])
    result = draft(rock[0], voice_over=StorySource(voice))
    starts = [next(float(s.at) for s in result.shots if s.line == own.text) for own in said]
    assert starts == pytest.approx([0, 3.3, 10.3], abs=0.5)
    assert errors(result, rock[1]).max() < 0.04
    assert result.beds[1].span == Span(F(0), F(14))
    assert 14 <= result.duration < 15
