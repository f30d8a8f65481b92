"""Tests that an .otioz bundle holds only the media that its edit uses, and plays the same."""

import zipfile
from fractions import Fraction as F
from pathlib import Path

import av
import numpy as np
import pytest
from opentimelineio import schema
from opentimelineio.opentime import RationalTime

from clips import NTSC, SOUND_RATE, number_in, numbered, take, tone, write, write_channels
from exports import resolve_effect
from nextcut.client.engine import Engine
from nextcut.formats.write import Target
from nextcut.workflows.stories.job import StoryJob
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.rendering import RenderRequest
from nextcut_proto.time import Span
from nextcut_proto.values import StorySource
from timelines import audio, clip, frames, save, timeline, video


def shown_and_heard(engine, path, folder):
    source = StoryJob(StorySource(path), engine).source
    with (folder / "render.mp4").open("wb") as file:
        engine.render(
            RenderRequest(source, (Span(F(0), source.layout.duration),), without_words=True),
            file.write,
        )
    with av.open(str(folder / "render.mp4")) as container:
        found = list(container.decode())
    sound = np.concatenate([f.to_ndarray()[0] for f in found if isinstance(f, av.AudioFrame)])
    numbers = [
        number_in(f.to_ndarray(format="rgb24")) for f in found if isinstance(f, av.VideoFrame)
    ]
    return numbers, np.flatnonzero(np.abs(sound) > 0.15)[0] / SOUND_RATE


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("camera.mov", NTSC, {"keyframe_every": 30, "timecode": "01:00:00;00"}),
        ("download.mp4", F(25), {"keyframe_every": 2000}),
        ("screen.mkv", F(25), {}),
    ],
)
def test_a_bundle_holds_what_is_used_with_handles_and_plays_the_same(
    nextcut, tmp_path, monkeypatch, name, rate, options
):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    beep = tone(60) / 4
    beep[11 * SOUND_RATE : 11 * SOUND_RATE + 480] *= 4
    path = write(
        tmp_path / name, numbered(take(1, 1) * round(60 * rate)), rate, sounds=[beep], **options
    )
    zero, ten = 107_892 * ("timecode" in options), round(10 * rate)

    def items():
        nested = schema.Stack(children=[video(clip(path, zero, 6 * ten, rate))])
        nested.source_range = frames(4 * ten + 7, 50, rate)
        return clip(path, zero + ten + 3, 50, rate), nested

    edit = save(timeline(video(*items()), audio(*items())), tmp_path / "edit.otio")
    source = SourceTimeline.read(edit, engine := Engine())
    bundle = tmp_path / "out/edit.otioz"
    Target.of(str(bundle), None, None, engine.trim).write(
        source.timeline, source.edit.media_index, bundle
    )
    held = []
    with zipfile.ZipFile(bundle) as packed:
        for member in (own for own in packed.namelist() if own.startswith("media/")):
            with av.open(packed.extract(member, tmp_path / "unpacked")) as container:
                held += [number_in(f.to_ndarray(format="rgb24")) for f in container.decode(video=0)]
    used = [*range(ten + 3, ten + 53), *range(4 * ten + 7, 4 * ten + 57)]
    away = [min(abs(number - own) for own in used) / rate for number in held]
    assert {number + step for number in used for step in (-45, 45)} <= set(held) and max(away) < 5
    numbers, onset = shown_and_heard(engine, bundle, tmp_path)
    assert numbers == used
    assert onset == pytest.approx(11 - (ten + 3) / rate, abs=0.003)


def test_a_bundle_keeps_every_channel_of_a_sound_file(nextcut, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    path = write_channels(tmp_path / "recorder.wav", [tone(30) * (n == 3) for n in range(8)])
    edit = save(timeline(audio(clip(path, 250, 50))), tmp_path / "edit.otio")
    source, bundle = SourceTimeline.read(edit, engine := Engine()), tmp_path / "edit.otioz"
    Target.of(str(bundle), None, None, engine.trim).write(
        source.timeline, source.edit.media_index, bundle
    )
    with (
        zipfile.ZipFile(bundle) as packed,
        av.open(packed.extract("media/recorder.wav", tmp_path)) as part,
    ):
        samples = np.concatenate([frame.to_ndarray().reshape(-1, 8) for frame in part.decode()])
    assert len(samples) == 6 * SOUND_RATE
    assert np.flatnonzero(samples.any(0)).tolist() == [3]


def bundled(edit, engine):
    """The bundle, its notes, and the facts of each file in it."""
    source, bundle = SourceTimeline.read(edit, engine), edit.parent / "out/edit.otioz"
    target = Target.of(str(bundle), None, None, engine.trim)
    notes = target.write(source.timeline, source.edit.media_index, bundle)
    with zipfile.ZipFile(bundle) as packed:
        names = [name for name in packed.namelist() if name.startswith("media/")]
        files = [Path(packed.extract(name, edit.parent / "unpacked")) for name in names]
    return bundle, notes, engine.probe(files).files


def test_a_bundle_holds_nothing_that_is_muted_or_switched_off(nextcut, tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    seen, hidden = (write(tmp_path / f"{n}.mov", take(n, 50), sounds=[tone(2)]) for n in (1, 2))
    muted, off = clip(seen, 0, 50), clip(hidden, 0, 50)
    muted.effects.append(resolve_effect("Volume", volume=-100))
    off.enabled = False
    edit = timeline(video(clip(seen, 0, 50)), video(off), audio(muted))
    _, notes, files = bundled(save(edit, tmp_path / "edit.otio"), Engine())
    assert [(own.path.name, own.audio_tracks) for own in files] == [("1.mov", ())]
    assert "muted or disabled clips: 1.mov, 2.mov" in notes[-1]


def test_a_bundle_keeps_a_ramp_and_premieres_keyframes_on_their_frames(
    nextcut, tmp_path, monkeypatch
):
    monkeypatch.setenv("NEXTCUT_HOME", str(nextcut.home))
    path = write(tmp_path / "a.mov", numbered(take(1, 1) * 1000), sounds=[tone(40)])
    ramp, sound = clip(path, 725, 50), clip(path, 725, 50)
    keys = [[0.0, 0.0], [30.0, 30.0], [35.0, 40.0]]
    ramp.effects.append(schema.TimeEffect(metadata={"Resolve_OTIO": {"Key Frames": keys}}))
    mutes = [{"Position": RationalTime(at, 25), "Value": at < 750} for at in (725, 749, 750)]
    volume = {"MatchName": "Internal Volume Mono", "Parameters": [{"ID": 0, "Keyframes": mutes}]}
    sound.effects.append(schema.Effect(metadata={"PremierePro_OTIO": volume}))
    edit = save(timeline(video(ramp), audio(sound)), tmp_path / "edit.otio")
    bundle, _, (file,) = bundled(edit, engine := Engine())
    numbers, onset = shown_and_heard(engine, bundle, tmp_path)
    assert numbers == [*range(725, 750), *range(750, 800, 2)] and file.duration < 11
    assert onset == pytest.approx(1, abs=0.04)
