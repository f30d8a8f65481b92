"""Tests our projects and menu entries in Kdenlive itself."""

import os
import shutil
import time
from bisect import bisect
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import kdenlive_app
from clips import (
    HEIGHT,
    NTSC,
    WIDTH,
    decode_audio,
    decode_video,
    number_in,
    numbered,
    solid_frames,
    take,
    tone,
    write,
    write_channels,
)
from drafting_engine import DraftingEngine
from exports import FRAMES, kdenlive_edit, mlt_filter, resolve_effect
from fake_engine import FakeEngine, read_cuts
from framings import KEPT, framed, panes_at, vertical_framing, wide
from kdenlive_app import Kdenlive, wait_for
from kdenlive_projects import effect, entry, file, project, track
from levelled_drafts import levelled_draft
from nextcut.formats.kdenlive.mlt import MltFile, get_property
from nextcut.formats.kdenlive.project import KdenliveProject
from nextcut.formats.write import Target
from nextcut.formats.xml_text import read_xml
from nextcut.kdenlive.dbus import KdenliveWindow
from nextcut.kdenlive.job import ClipJob
from nextcut.kdenlive.settings import KdenliveFolders
from nextcut.menus.common import LABELS
from nextcut.menus.status_window import StatusWindow
from nextcut.workflows.stories.export import export_stories
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_engine.media.probe import probe
from nextcut_proto.errors import CancelledError
from nextcut_proto.values import Progress
from requirements import skip_or_fail
from review_page import FakeBrowser
from timelines import audio, clip, save, timeline, video


@pytest.fixture
def kdenlive():
    if not (kdenlive_app.ROOT / "ready").exists() or os.geteuid() != 0:
        skip_or_fail("needs root, and the Kdenlive that .ci/install-kdenlive sets up")
    with Kdenlive() as app:
        yield app


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card é #1")
    scenes = take(1, 500) + take(2, 601) + take(9, 483)
    sounds = [tone(len(scenes) / NTSC, pitch) for pitch in (440, 1500)]
    write(folder / "1 long.mov", numbered(scenes), NTSC, sounds=sounds, timecode="04:18:37;25")
    for seed, (name, rate) in enumerate([("a", 25), ("b", 25), ("c", 25), ("d", NTSC)], 4):
        pictures = numbered(take(seed, round(6 * rate)))
        write(folder / f"{name}.mov", pictures, rate, sounds=[tone(6)], timecode="01:00:00:00")
    return folder


def edit(folder, card, bin, **options):
    """Its first clip is turned upside down, which moves the burnt-in number to the top."""
    files = [file(f"f{n}", card / f"{name}.mov", 150) for n, name in enumerate(bin, 2)]
    sound, picture = (entry("f2", 10, 59, effect("avfilter.vflip") * n) for n in (0, 1))
    last = entry("f3", 20, 69)
    tracks = [track(sound, last, sound=True), track(picture, last)]
    return project(folder / "holiday.kdenlive", files, tracks, **options)


def numbers(video, flipped=0):
    with av.open(str(video)) as container:
        pictures = [
            frame.to_ndarray(format="rgb24", width=WIDTH, height=HEIGHT)
            for frame in container.decode(video=0)
        ]
    return [
        number_in(picture[::-1] if n < flipped else picture) for n, picture in enumerate(pictures)
    ]


def pitches(video, second):
    with av.open(str(video)) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    spectrum = np.abs(np.fft.rfft(samples[second * 48_000 :][:48_000]))
    return [pitch for pitch in (440, 1500) if spectrum[pitch] > 1000]


def test_a_new_project_of_stories_renders_every_frame_and_sound_track(
    nextcut, kdenlive, card, tmp_path
):
    out = tmp_path / "stories.kdenlive"
    stories = nextcut.json(
        "stories", card / "1 long.mov", "--top", 2, "--length", "5-8", "-o", out
    )["stories"]
    spans = sorted((round(story["start"] * NTSC), round(story["end"] * NTSC)) for story in stories)
    assert len(spans) == 2
    video = kdenlive.render(out)
    assert numbers(video) == [number for span in spans for number in range(*span)]
    assert pitches(video, 7) == [440, 1500]


@pytest.mark.parametrize(("old", "bin", "rate"), [(False, "abd", NTSC), (True, "abc", 25)])
def test_the_copy_renders_the_edit_with_its_effect_and_then_the_shot(
    nextcut, kdenlive, card, tmp_path, old, bin, rate
):
    (tmp_path / "out").mkdir()
    source, out = edit(tmp_path, card, bin, old=old), tmp_path / "out/copy.kdenlive"
    best = nextcut.json("next", source, card / f"{bin[2]}.mov", "-o", out)["suggestions"][0]
    shown = numbers(video := kdenlive.render(out), flipped=50)
    assert shown[:100] == [*range(10, 60), *range(20, 70)]
    assert (shown[100], shown[-1] + 1) == (round(best["start"] * rate), round(best["end"] * rate))
    assert set(np.diff(shown[100:])) == ({1} if rate == 25 else {1, 2})
    assert pitches(video, 4) == [440]


def test_a_cutaway_on_a_new_track_covers_only_its_own_frames(nextcut, kdenlive, card, tmp_path):
    source, out = edit(tmp_path, card, "ab", position=55), tmp_path / "copy.kdenlive"
    best = nextcut.json("next", source, card / "c.mov", "-o", out)["suggestions"][0]
    cutaway = range(round(best["start"] * 25), round(best["end"] * 25))
    under = [*range(10, 60), *range(20, 70)]
    shown = numbers(kdenlive.render(out), flipped=50)
    assert shown == [*under[:55], *cutaway, *under[55 + len(cutaway) :]]


def test_stories_of_a_project_render_its_own_frames(nextcut, kdenlive, card, tmp_path):
    cut = entry("f2", 100, 1300)
    files = [file("f2", card / "1 long.mov", 1321)]
    source = project(tmp_path / "a.kdenlive", files, [track(cut, sound=True), track(cut)])
    (story,) = nextcut.json("stories", source, "--top", 1, "-o", out := tmp_path / "b.kdenlive")[
        "stories"
    ]
    first, end = (100 + round(story[key] * 25) for key in ("start", "end"))
    shown = numbers(kdenlive.render(out))
    assert shown == [round(frame * NTSC / 25) for frame in range(first, end)]
    assert len({bisect([500, 1101], number) for number in shown}) == 1


@pytest.mark.parametrize("in_project", [False, True])
def test_a_tightened_story_renders_its_kept_frames_and_their_sound(kdenlive, tmp_path, in_project):
    # Each frame has another level than its neighbours.
    gains = 0.2 + 0.2 * (np.arange(FRAMES) * 2 % 5)
    sound = tone(4, 1000) * gains.repeat(48_000 // 25)
    write(tmp_path / "main.mov", numbered(take(1, FRAMES)), sounds=[sound])
    engine = FakeEngine(media := wide(tmp_path, size=(WIDTH, HEIGHT), seconds=4))
    source = SourceTimeline.read(kdenlive_edit(tmp_path), engine) if in_project else None
    export_stories(framed(None if source else media, source, None), str(tmp_path / "out.kdenlive"))
    video = kdenlive.render(tmp_path / "out.kdenlive")
    assert numbers(video) == KEPT
    heard = decode_audio(video)[0][: len(KEPT) * 48_000 // 25].reshape(len(KEPT), -1)
    assert heard.std(1) / tone(1).std() == pytest.approx(gains[KEPT], abs=0.08)


def framed_picture(picture, framing, seconds):
    """Draws a frame's panes. A background is darkened, and left sharp."""
    size = np.array([framing.width, framing.height])
    frame = np.zeros((*size[::-1], 3))
    for pane in panes_at(framing, seconds):
        place, crop = np.reshape([astuple(pane.place), astuple(pane.crop_at(seconds))], (2, 2, 2))
        (left, top), (right, bottom) = np.round(place * size).astype(int)
        box = (crop * picture.shape[1::-1]).ravel().tolist()
        shown = Image.fromarray(picture).resize((right - left, bottom - top), box=box)
        frame[top:bottom, left:right] = np.array(shown) * (0.7 if pane.is_blurred else 1)
    return frame


@pytest.mark.parametrize("from_project", [False, True])
def test_kdenlive_renders_the_framing(kdenlive, tmp_path, from_project):
    """The picture to match is the file's, or else Kdenlive's own render of the project."""
    # They are grey, since MLT converts the colours of so small a file only where it is scaled.
    main, over = ([p[..., [1, 1, 1]].copy() for p in take(seed, FRAMES)] for seed in (1, 2))
    recording = write(tmp_path / "main.mov", numbered(main), sounds=[tone(4)])
    write(tmp_path / "over.mov", over)
    files = [wide(tmp_path, name, (WIDTH, HEIGHT), seconds=4) for name in ("main.mov", "over.mov")]
    framing, source = vertical_framing(288, 512), None
    kdenlive.show_a_screen()
    if from_project:
        inset = mlt_filter("qtblend", rect="0=0 0 160 90 1;99=160 90 160 90 1")
        flip = mlt_filter("avfilter.hflip")
        path = kdenlive_edit(tmp_path, main=flip, over="over.mov", over_effects=inset)
        recording, source = kdenlive.render(path), SourceTimeline.read(path, FakeEngine(*files))
    found = framed(None if source else files[0], source, framing)
    export_stories(found, str(out := tmp_path / "out.kdenlive"))
    recorded, rendered = decode_video(recording), decode_video(video := kdenlive.render(out))
    for frame, picture in zip(KEPT, rendered, strict=True):
        wanted = framed_picture(recorded[frame], framing, frame / 25)
        sharp = slice(177, 335) if frame >= 70 else slice(None)
        errors = {
            shift: np.abs(picture - np.roll(wanted, shift, (0, 1)))[sharp].mean()
            for shift in [(0, 0), (0, 3), (0, -3), (3, 0), (-3, 0)]
        }
        assert min(errors, key=errors.get) == (0, 0), frame
        assert errors[0, 0] < 6, frame
    background, unblurred = rendered[-1][:170].astype(float), wanted[:170]
    assert background.mean() == pytest.approx(unblurred.mean(), rel=0.1)
    assert np.abs(np.diff(background, axis=1)).max() < np.abs(np.diff(unblurred, axis=1)).max() / 2
    assert decode_audio(video)[0].std() == pytest.approx(tone(4).std(), rel=0.1)


def test_clock_text_means_to_us_what_it_means_to_mlt(kdenlive, tmp_path):
    counts = [1797, 1798, 1799, 7192, 107_891, 107_892, 115_084, 250_001]
    entries = [word for count in counts for word in ("color:red", "length=999999", f"out={count}")]
    path = tmp_path / "a.mlt"
    kdenlive.run(
        "melt",
        "-profile",
        "atsc_1080p_2997",
        *entries,
        "-consumer",
        f"xml:{path}",
        "time_format=clock",
    )
    written = MltFile(read_xml(path), path)
    texts = [own.get("out") for own in written.root.iter("entry")]
    assert all("." in text for text in texts)
    assert [written.parse_frames(text) for text in texts] == counts


def choose(kdenlive, y, job):
    """Right-clicks the bin at that height, and takes one of our jobs."""
    # Kdenlive sorts the jobs by their ids, each followed by a semicolon.
    entry = 1 + sorted(LABELS, key="{};".format).index(job)
    children = Path(f"/proc/{kdenlive.pid}/task")

    def has_started():
        with suppress(OSError):
            pids = " ".join(path.read_text() for path in children.glob("*/children")).split()
            return any(b"nextcut" in Path(f"/proc/{pid}/cmdline").read_bytes() for pid in pids)

    # On a busy machine, a menu may open after the click that was meant for it.
    for pause in (1, 2, 4):
        time.sleep(2 * pause)
        kdenlive.xdotool("mousemove", 170, y, "click", 3, "sleep", pause)
        kdenlive.xdotool("mousemove_relative", 90, 42, "click", 1, "sleep", pause)
        kdenlive.xdotool("mousemove_relative", 280, 26 * entry, "click", 1)
        with suppress(AssertionError):
            return wait_for(has_started, "the job", 8)
        kdenlive.xdotool("key", "Escape", "Escape")
    pytest.fail("the menu entry started nothing")


def test_the_menu_entries_run_and_their_results_are_in_the_saved_project(
    nextcut, kdenlive, card, tmp_path, monkeypatch
):
    nextcut("install", "kdenlive", HOME=str(kdenlive.home), XDG_DATA_HOME="")
    # Kdenlive's home holds no models, so the engine is started from here.
    nextcut("index", card)
    source = edit(tmp_path, card, ["a", "b", "c", "1 long"])
    kdenlive.open(source)
    bus = "DBUS_SESSION_BUS_ADDRESS"
    monkeypatch.setenv(bus, kdenlive.environment[bus])

    def saved_after(result):
        wait_for(result.exists, result.name)
        wait_for(lambda: kdenlive.property("windowModified"), "the bin to change")
        # The result is still loading, and a plain save would now freeze Kdenlive.
        KdenliveWindow(kdenlive.pid).save()
        saved = KdenliveProject(read_xml(source), source)
        return saved, {saved.file_of(clip): clip for clip in saved.clips}

    choose(kdenlive, 135, "next")
    saved, clips = saved_after(result := card / "1 long.mlt")
    folder = get_property(clips[result], "kdenlive:folderid")
    assert get_property(saved.main_bin, f"kdenlive:folder.-1.{folder}") == "nextcut"
    assert read_cuts(source)[0] == [("a.mov", 0, 10, 60), ("b.mov", 50, 20, 70)]

    # The same clip, now below our folder and the suggestion.
    choose(kdenlive, 205, "stories")
    _, clips = saved_after(whole := card / "1 long-0001.mlt")
    stories = sorted((card / "1 long stories").iterdir())
    assert {whole, *stories} <= set(clips)

    # The suggestion, and the head of each story.
    ((name, _, first, end),), _ = read_cuts(result)
    files = [
        file(f"f{n}", path, 25, "producer", mlt_service="xml")
        for n, path in enumerate([result, *stories], 2)
    ]
    uses = [entry(f"f{n}", 0, 4) for n in range(2, 2 + len(files))]
    shown = numbers(kdenlive.render(project(tmp_path / "used.kdenlive", files, [track(*uses)])))
    assert end - first >= 25
    assert shown[0] == round(first * (NTSC / 25 if "long" in name else 1))
    found = nextcut.json("stories", card / "1 long.mov")["stories"]
    assert len(found) > 1
    assert shown[5::5] == sorted(round(story["start"] * NTSC) for story in found)


def test_a_review_from_the_menu_sends_its_shot_into_the_bin(
    nextcut, kdenlive, card, tmp_path, monkeypatch
):
    nextcut("install", "kdenlive", HOME=str(kdenlive.home), XDG_DATA_HOME="")
    own = shutil.copytree(card, tmp_path / "card", ignore=shutil.ignore_patterns("1 long*"))
    nextcut("index", own)
    browser = FakeBrowser(tmp_path)
    kdenlive.environment |= browser.environment
    kdenlive.open(source := edit(tmp_path, own, "abc"))
    bus = "DBUS_SESSION_BUS_ADDRESS"
    monkeypatch.setenv(bus, kdenlive.environment[bus])
    choose(kdenlive, 135, "next-review")
    page = browser.page()
    best = page.wait_for_search()["cards"][0]
    page.act("trim", id=best["id"], edge="first", frame=best["first"] + 7)
    page.act("accept", id=best["id"])
    assert "nextcut folder" in page.export("editor")["endMessage"]
    wait_for(lambda: kdenlive.property("windowModified"), "the bin to change")
    KdenliveWindow(kdenlive.pid).save()
    assert own / "a.mlt" in KdenliveProject(read_xml(source), source).files
    assert read_cuts(own / "a.mlt")[0] == [(best["name"], 0, best["first"] + 7, best["end"])]


def test_resolves_status_window_cancels_the_job_when_it_is_closed(kdenlive, monkeypatch):
    kdenlive.show_a_screen()
    monkeypatch.setenv("DISPLAY", kdenlive.environment["DISPLAY"])
    window = StatusWindow("Suggest next shot")
    window.show(Progress("Watching", 0.5))
    found = ("search", "--onlyvisible", "--name", "nextcut: Suggest next shot")
    wait_for(lambda: kdenlive.xdotool(*found), "the window")
    kdenlive.xdotool(*found, "windowactivate", "--sync", "key", "alt+F4")
    with pytest.raises(CancelledError):
        wait_for(lambda: window.show(Progress("Watching")), "the job to be cancelled")


def pictures_and_levels(video, seconds=4):
    """Five of each a second."""
    with av.open(str(video)) as container:
        found = list(container.decode())
    frames = [own for own in found if isinstance(own, av.VideoFrame)][2 : 25 * seconds : 5]
    pictures = [own.to_ndarray(format="rgb24", width=64, height=36) for own in frames]
    sound = [own.to_ndarray()[0] for own in found if isinstance(own, av.AudioFrame)]
    levels = np.concatenate(sound)[: seconds * 48_000].reshape(5 * seconds, -1).std(1)
    return np.array(pictures, float), levels


@pytest.mark.parametrize(
    "effects",
    [
        mlt_filter("qtblend", rect="0=0 0 160 90 1;99=160 90 120 90 0.4"),
        mlt_filter("qtblend", rect="0=80 45 160 90 1", rotation="0=30", rotate_center=1),
        mlt_filter("avfilter.hflip") + mlt_filter("qtcrop", rect="0=160 0 160 135"),
    ],
)
def test_our_render_of_a_project_is_kdenlives(nextcut, kdenlive, tmp_path, effects):
    write(tmp_path / "main.mov", take(1, FRAMES), sounds=[tone(4)])
    write(tmp_path / "over.mov", take(2, FRAMES))
    levels = mlt_filter("volume", level="0=0;50=-20;75|=-6")
    levels += mlt_filter("volume", "fadein", 'out="25"', gain=0, end=1)
    path = kdenlive_edit(tmp_path, sound=levels, over="over.mov", over_effects=effects)
    (ours,) = nextcut.json("stories", path, "--render", tmp_path / "out")["outputs"]
    # MLT skips its Qt filters without one.
    kdenlive.show_a_screen()
    mine, theirs = map(pictures_and_levels, (ours, kdenlive.render(path)))
    assert np.abs(mine[0] - theirs[0]).mean((1, 2, 3)).max() < 6
    assert mine[1] == pytest.approx(theirs[1], abs=0.012)


def test_kdenlive_plays_a_draft_as_we_render_it(nextcut, kdenlive, tmp_path):
    write(tmp_path / "a.mov", take(1, FRAMES), sounds=[tone(4)])
    write(tmp_path / "b.mov", take(2, 120), NTSC, sounds=[tone(4, 700)], rotation=90)
    Image.fromarray(take(3, 1)[0][:, :240]).save(tmp_path / "c.png")
    write(tmp_path / "d.mov", take(4, FRAMES), 24)
    write_channels(tmp_path / "song.wav", [tone(10, 1100)] * 2)
    names = ("a.mov", "b.mov", "c.png", "d.mov", "song.wav")
    *files, song = (probe(tmp_path / name).info for name in names)
    for path in (ours := tmp_path / "draft.otio", theirs := tmp_path / "draft.kdenlive"):
        Target.of(str(path), None, None).write_draft(levelled_draft(files, song), path)
    (tmp_path / "whole.csv").write_text("start,end,title\n0,8,all\n")
    options = ("--ranges", tmp_path / "whole.csv", "--render", tmp_path / "out")
    (rendered,) = nextcut.json("stories", ours, *options)["outputs"]
    kdenlive.show_a_screen()
    mine, theirs = (pictures_and_levels(v, 8) for v in (rendered, kdenlive.render(theirs)))
    assert np.abs(mine[0] - theirs[0]).mean((1, 2, 3)).max() < 8
    # Our render has been brought to a standard loudness, and MLT's ramps come a frame late.
    assert mine[1] * theirs[1].sum() / mine[1].sum() == pytest.approx(theirs[1], abs=0.02)
    assert theirs[1][[4, 15, 27, 37]] == pytest.approx([0.178, 0.214, 0.170, 0.042], abs=0.008)


@pytest.mark.parametrize("speed", [2, -1])
def test_kdenlive_plays_the_speed_and_the_level_that_we_write(nextcut, kdenlive, tmp_path, speed):
    path = write(tmp_path / "a.mov", numbered(take(1, 300)), sounds=[tone(12)])
    seen, heard = (clip(path, 50, FRAMES, speed=speed) for _ in range(2))
    heard.effects.append(resolve_effect("Volume", volume=-12))
    source = save(timeline(video(seen), audio(heard)), tmp_path / "edit.otio")
    nextcut("stories", source, "-o", out := tmp_path / "out.kdenlive")
    rendered = kdenlive.render(out)
    assert numbers(rendered) == list(range(50, 50 + FRAMES * abs(speed))[::speed])
    assert np.median(pictures_and_levels(rendered)[1]) == pytest.approx(0.053, abs=0.006)


def test_kdenlive_plays_the_menus_cutaways_over_the_whole_frame(kdenlive, tmp_path, monkeypatch):
    talk = write(tmp_path / "talk.mov", numbered(take(1, 225)), sounds=[tone(9)])
    upright = write(tmp_path / "red.mov", solid_frames((200, 0, 0), 150), rotation=90)
    files = [file("f2", talk, 225), file("f3", upright, 150)]
    source = project(tmp_path / "edit.kdenlive", files, [track(entry("f2", 0, 49))])
    engine = DraftingEngine(*(probe(path).info for path in (talk, upright)))
    monkeypatch.setattr("nextcut.kdenlive.job.Engine", lambda *_: engine)
    monkeypatch.setattr(KdenliveFolders, "recent_projects", lambda _: [source])
    ClipJob(talk, result := tmp_path / "talk.mlt", KdenliveFolders.native()).cutaways()
    files = [file("f2", result, 225, "producer", mlt_service="xml")]
    tracks = [track(entry("f2", 0, 224), sound=True), track(entry("f2", 0, 224))]
    kdenlive.show_a_screen()
    video = kdenlive.render(project(tmp_path / "used.kdenlive", files, tracks))
    is_red = [(picture[2:-2, 2:-2, 0] > 150).all() for picture in decode_video(video)]
    assert is_red == [125 <= frame < 200 for frame in range(225)]
    assert numbers(video)[200:] == list(range(200, 225))
    assert pitches(video, 6) == [440]
