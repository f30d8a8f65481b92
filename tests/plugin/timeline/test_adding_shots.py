"""Tests how suggested shots and stories are placed on a timeline, with a fake engine."""

from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st
from opentimelineio import schema
from opentimelineio.opentime import RationalTime

from clips import FILM, NTSC
from fake_engine import FOLDER, STEREO, FakeEngine, media_info
from nextcut.formats.document import Document
from nextcut.formats.otio.serialization import read_timeline, write_timeline
from nextcut.timeline.assemble import LabelledSpan, assemble
from nextcut.timeline.clips import SourceRange
from nextcut.timeline.times import FrameGrid, FrameOrigin
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions
from nextcut_proto.errors import BadRequestError, UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.values import (
    AudioTrack,
)
from timelines import (
    as_json,
    audio,
    clip,
    dissolve,
    frames,
    gap,
    items_with_starts,
    timeline,
    title,
    video,
)


def with_suggestions(edit, engine=None, as_marker=False, **options):
    job = NextShotJob(
        Document(FOLDER / "edit.otio", edit),
        NextShotOptions(**{"top": 3} | options),
        engine or FakeEngine(),
    )
    return job.apply(job.plan(job.suggest(None)), as_marker)


def layout(edit):
    """For each track, its items as (name, first frame at 25, length)."""
    return [
        [
            (
                item.name,
                round(span.start_time.to_seconds() * 25),
                round(span.duration.to_seconds() * 25),
            )
            for item in track
            if isinstance(item, schema.Clip) and (span := item.range_in_parent())
        ]
        for track in edit.tracks
    ]


def talk():
    return timeline(*(kind(clip("a", 0, 50), clip("b", 0, 100)) for kind in (video, audio)))


def test_the_best_shot_is_appended_with_its_sound_and_runners_up_lie_disabled_above():
    edit = with_suggestions(talk())
    main = [("a", 0, 50), ("b", 50, 100), ("s1.mov", 150, 50)]
    options = [[("s2.mov", 150, 50)], [("s3.mov", 150, 50)]]
    assert layout(edit) == [main, *options, main, *options]
    assert [track.enabled for track in edit.tracks] == [True, False, False] * 2
    assert [track.kind for track in edit.tracks] == ["Video"] * 3 + ["Audio"] * 3


def test_clips_are_written_as_resolve_writes_them():
    edit = talk()
    edit.tracks[0][0].metadata["Resolve_OTIO"] = {"Link Group ID": 7}
    picture, sound = (track[-1] for track in with_suggestions(edit, top=1).tracks)
    for item in (picture, sound):
        assert item.name == item.media_reference.name == "s1.mov"
        assert item.media_reference.target_url == str(FOLDER / "s1.mov")
        assert item.media_reference.available_range == frames(90_000, 1500)
        assert item.source_range == frames(90_050, 50)
        assert item.metadata["Resolve_OTIO"]["Link Group ID"] == 8
    assert [c["Source Channel ID"] for c in sound.metadata["Resolve_OTIO"]["Channels"]] == [0, 1]
    (marker,) = picture.markers
    assert marker.metadata["Resolve_OTIO"]["Note"] == marker.comment == "one; <two>"
    assert picture.source_range.contains(marker.marked_range.start_time)


def test_asking_again_replaces_the_runners_up_and_frees_their_ranges():
    engine = FakeEngine()
    edit = with_suggestions(with_suggestions(talk()), engine, top=2)
    assert layout(edit)[:2] == [
        [("a", 0, 50), ("b", 50, 100), ("s1.mov", 150, 50), ("s1.mov", 200, 50)],
        [("s2.mov", 200, 50)],
    ]
    assert len(edit.tracks) == 4
    assert {use.path.name for use in engine.request.used} == {"a", "b", "s1.mov"}


def test_a_runner_up_track_that_the_user_took_over_stays():
    edit = with_suggestions(talk())
    edit.tracks[1].enabled = True
    edit.tracks[2].append(clip("mine", 0, 10))
    kept = [as_json(edit.tracks[index]) for index in (1, 2)]
    after = with_suggestions(edit, top=1, at="0s")
    assert as_json(after.tracks[2]) == kept[1]
    assert kept[0]["children"][-1] in [as_json(item) for item in after.tracks[1]]


def test_trailing_gaps_are_used_and_music_is_left_alone():
    edit = timeline(video(clip("a", 0, 50), gap(200), title(25)), audio(clip("music", 0, 500)))
    assert layout(with_suggestions(edit, top=1)) == [
        [("a", 0, 50), ("s1.mov", 50, 50), ("Text+", 250, 25)],
        [("music", 0, 500)],
        [("s1.mov", 50, 50)],
    ]


@pytest.mark.parametrize("obstacle", ["lock", "fade"])
def test_a_locked_track_or_a_closing_fade_is_not_touched(obstacle):
    track = video(clip("a", 0, 50), *[dissolve(10, 0)] * (obstacle == "fade"))
    track.metadata["Resolve_OTIO"] = {"Locked": obstacle == "lock"}
    before = as_json(track)
    edit = with_suggestions(timeline(track), top=1)
    assert as_json(edit.tracks[0]) == before
    assert layout(edit)[1] == [("s1.mov", 50, 50)]


def test_in_the_middle_it_is_a_silent_cutaway_under_the_titles():
    edit, engine = talk(), FakeEngine()
    edit.tracks.insert(1, video(title(150)))
    edit.global_start_time = RationalTime(90_000, 25)
    before = items_with_starts(edit)
    edit = with_suggestions(edit, engine, top=1, at="01:00:03:00")
    assert layout(edit)[1:3] == [[("s1.mov", 75, 50)], [("Text+", 0, 150)]]
    assert [entry for entry in items_with_starts(edit) if entry[1]["name"] != "s1.mov"] == before
    assert len(edit.audio_tracks()) == 1
    assert engine.request.muted
    assert engine.request.context[-1].span == Span(F(0), F(1))
    assert engine.request.following.span == Span(F(1), F(4))
    assert engine.request.audio_under[0].span.start == 1


def test_a_shot_for_a_gap_is_asked_to_fit_it():
    engine = FakeEngine()
    edit = timeline(video(clip("a", 0, 200), gap(60), clip("b", 0, 200)))
    edit = with_suggestions(edit, engine, top=1, at="8s")
    assert engine.request.longest_seconds == F(60, 25)
    assert layout(edit)[0] == [("a", 0, 200), ("s1.mov", 200, 50), ("b", 260, 200)]


def test_a_draft_is_laid_end_to_end():
    picture, sound = layout(with_suggestions(talk(), fill=3))
    assert picture == sound
    assert picture[2:] == [("s1.mov", 150, 50), ("s2.mov", 200, 50), ("s3.mov", 250, 50)]


def test_insert_splits_and_moves_every_track_and_marker():
    edit = talk()
    for track in edit.tracks:
        track[1].metadata["Resolve_OTIO"] = {"Link Group ID": 1}
    edit.tracks[0][1].markers.extend([schema.Marker(str(at), frames(at, 1)) for at in (10, 60)])
    edit.tracks.markers.extend([schema.Marker(str(at), frames(at, 1)) for at in (10, 100)])
    edit = with_suggestions(edit, top=1, at="3s", insert=True)
    moved = [("a", 0, 50), ("b", 50, 25), ("s1.mov", 75, 50), ("b", 125, 75)]
    assert layout(edit) == [moved, moved]
    assert edit.tracks[0][3].source_range == frames(25, 75)
    assert [[m.name for m in edit.tracks[0][index].markers] for index in (1, 3)] == [["10"], ["60"]]
    assert [m.marked_range.start_time.value for m in edit.tracks.markers] == [10, 150]
    groups = [[c.metadata["Resolve_OTIO"]["Link Group ID"] for c in t[1:]] for t in edit.tracks]
    assert groups[0] == groups[1]
    assert len(set(groups[0])) == 3


@pytest.mark.parametrize(("speed", "starts"), [(2, [100, 150]), (-2, [250, 100])])
def test_insert_splits_a_retimed_clip_at_the_frame_that_was_showing(speed, starts):
    edit = timeline(video(clip("a", 100, 100, speed=speed)))
    first, _, second = with_suggestions(edit, top=1, at="1s", insert=True).tracks[0]
    assert [first.source_range, second.source_range] == [
        frames(starts[0], 25),
        frames(starts[1], 75),
    ]


@pytest.mark.parametrize("cause", ["transition", "locked", "speed ramp"])
def test_insert_refuses_to_guess(cause):
    edit = talk()
    if cause == "transition":
        edit.tracks[0].insert(1, dissolve(10, 30))
    edit.tracks[1].metadata["Resolve_OTIO"] = {"Locked": cause == "locked"}
    edit.tracks[0][-1].effects.extend([schema.TimeEffect()] * (cause == "speed ramp"))
    with pytest.raises(BadRequestError, match=cause):
        with_suggestions(edit, at="3s", insert=True)


def test_an_empty_timeline_keeps_its_rate_and_starts_with_the_shot():
    edit = with_suggestions(timeline(start=RationalTime(108_000, 29.97)), top=1)
    ((picture,), (sound,)) = edit.tracks
    assert picture.source_range == sound.source_range == frames(107_953, 58, 29.97)


def test_for_kdenlive_track_ranges_grow_and_runners_up_are_a_marker():
    edit = timeline(video(clip("a", 0, 50), source_range=frames(0, 50)))
    edit = with_suggestions(with_suggestions(edit, as_marker=True), as_marker=True)
    assert edit.tracks[0].source_range == frames(0, 150)
    assert all(track.enabled for track in edit.tracks)
    (marker,) = edit.tracks.markers
    assert "option 3: s3.mov from 0:02.00 to 0:04.00" in marker.comment


def test_stories_go_end_to_end_with_every_sound_track():
    source = media_info("a.mov", tracks=(*STEREO, AudioTrack(2, 1, 48_000)))
    ranges = [LabelledSpan(Span(F(0), F(1)), "early"), LabelledSpan(Span(F(10), F(12)), "late")]
    edit = assemble("name", source, ranges)
    assert layout(edit) == [[("a.mov", 0, 25), ("a.mov", 25, 50)]] * 3
    assert [item.markers[0].name for item in edit.tracks[0]] == ["early", "late"]
    channels = as_json(edit.tracks[2][0])["metadata"]["Resolve_OTIO"]["Channels"]
    assert channels == [{"Source Channel ID": 0, "Source Track ID": 2}]


rates = st.sampled_from([FILM, F(24), F(25), NTSC, F(30), F(50), 2 * NTSC])


@given(rates, rates, st.integers(0, 2_000_000), st.integers(0, 5000), st.integers(6, 500))
def test_a_cut_shows_only_the_frames_meant(own, timelines, origin, first, count):
    span = Span(first / own, (first + count) / own)
    cut = SourceRange.from_span(
        media_info("a.mov", own, origin / own), span, FrameGrid.from_rate(timelines)
    )
    written = cut.video_clip(None).source_range
    assert written.start_time.value.is_integer()
    assert written.duration.value.is_integer()
    start, length = int(written.start_time.value), int(written.duration.value)
    shown = [(tick / timelines * own - origin) // 1 for tick in (start, start + length - 1)]
    assert first <= shown[0] <= shown[1] < first + count
    assert shown[0] == cut.media_span.start * own
    assert SourceRange.from_span(cut.media, cut.media_span, cut.grid).media_span == cut.media_span
    assert length / timelines > span.duration - 2 / timelines
    if timelines >= own:
        assert shown[0] == first
    if timelines == own:
        assert length == count


def test_every_real_export_keeps_all_that_it_held(data, tmp_path):
    exports = sorted((data / "timelines").glob("*.otio"))
    assert len(exports) > 10
    for path in exports:
        if "unreadable" in path.name:
            with pytest.raises(UnreadableFileError, match="newer"):
                read_timeline(path)
            continue
        edit = read_timeline(path)
        for item in edit.find_clips():
            # The exports come from other systems, where their paths are absolute.
            reference = item.media_reference
            if isinstance(reference, schema.ExternalReference):
                reference.target_url = str(FOLDER / "x.mov")
            elif isinstance(reference, schema.ImageSequenceReference):
                reference.target_url_base = f"{FOLDER}/"
        before = items_with_starts(edit)
        write_timeline(with_suggestions(edit), tmp_path / path.name)
        after = items_with_starts(read_timeline(tmp_path / path.name))
        names = [(start, item["name"]) for start, item in after]
        assert any(name == "s1.mov" for _, name in names), path.name
        assert all(entry in items_with_starts(edit) for entry in before), path.name
        assert all((start, item["name"]) in names for start, item in before), path.name


def test_an_edit_with_a_live_photo_pair_is_warned_of(tmp_path):
    edit = timeline(video(*(clip(FOLDER / name, 0, 25) for name in ("IMG_1.JPG", "IMG_1.MOV"))))
    (note,) = (
        NextShotJob(Document(FOLDER / "edit.otio", edit), NextShotOptions(), FakeEngine())
        .suggest(None)
        .notes
    )
    assert "IMG_1.JPG: the edit holds a video of this name" in note


@given(rates, rates, st.integers(0, 5000), st.integers(6, 500))
def test_in_mlt_the_nearest_picture_is_always_one_that_was_meant(own, projects, first, count):
    span = Span(first / own, (first + count) / own)
    cut = SourceRange.from_span(
        media_info("a.mov", own), span, FrameGrid.from_rate(projects, FrameOrigin.NEAREST)
    )
    start, end = (time - 3600 for time in (cut.timecode_span.start, cut.timecode_span.end))
    assert first - F(1, 2) < start * own <= (end - 1 / projects) * own < first + count - F(1, 2)
    assert cut.media_span.overlap(span) == cut.media_span
    assert own != projects or cut.media_span == span
