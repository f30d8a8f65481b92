"""Tests reading and writing OTIO, with Resolve's and Kdenlive's dialects."""

from fractions import Fraction as F
from pathlib import Path

import pytest
from opentimelineio import schema
from opentimelineio.opentime import from_timecode

from clips import NTSC
from exports import resolve_effect
from fake_engine import FOLDER, FakeEngine, media_in, media_info, read_cuts, run_next
from nextcut.formats.otio.serialization import parse_timeline
from nextcut.formats.read import open_document
from nextcut.formats.write import Editor
from nextcut.timeline.effects import METADATA_KEY
from timelines import (
    as_json,
    audio,
    clip,
    dissolve,
    frames,
    items_with_starts,
    load,
    save,
    timeline,
    title,
    two_shot_edit,
    video,
)


def imported_by_kdenlive(edit, engine):
    """Each track's (file, position, first frame, count), with its importer's known faults."""
    rate, tracks = edit.duration().rate, []
    for track in edit.tracks:
        clips = []
        for item in track.find_clips():
            (info,) = engine.probe([Path(item.media_reference.target_url)]).files
            first = item.source_range.start_time.rescaled_to(rate).value
            first -= from_timecode(info.timecode_label or "00:00:00:00", rate).value
            is_lost = item is track.find_clips()[-1] or isinstance(
                track.neighbors_of(item)[0], schema.Transition
            )
            at = item.range_in_parent()
            clips.append(
                (
                    info.path.name,
                    at.start_time.value,
                    0 if is_lost else max(0, first),
                    at.duration.value,
                )
            )
        tracks.append(clips)
    return tracks


def test_kdenlives_importer_gets_the_right_frames_of_its_own_export_again_and_again(tmp_path):
    edit, engine = two_shot_edit(), FakeEngine(media_info("b.mov"))
    edit.metadata["kdenlive"], edit.global_start_time = {"version": "26.08.2"}, None
    for item in edit.find_clips():
        item.media_reference.available_range = frames(0, 1500)
    edit.tracks[1][0].media_reference.available_range = frames(0, 1500, 0)
    edit.tracks[0][1].markers.append(schema.Marker("", frames(5, 1), comment="mine"))
    edit.tracks[0].insert(1, dissolve())
    for track in edit.tracks:
        track.source_range = frames(0, 150)
    one, two = tmp_path / "1.otio", tmp_path / "2.otio"
    assert len(run_next(save(edit, tmp_path / "in.otio"), one, engine)) == 2
    cuts = [("a.mov", 0, 10, 50), ("b.mov", 50, 20, 100), ("s1.mov", 150, 50, 50)]
    assert imported_by_kdenlive(load(one), engine) == [[*cuts, ("s1.mov", 200, 0, 1)]] * 2
    run_next(one, two, engine)
    cuts += [("s1.mov", 200, 50, 50), ("s1.mov", 250, 0, 1)]
    assert imported_by_kdenlive(load(two), engine) == [cuts] * 2
    marked = load(two).tracks[0][1]
    assert (marked.source_range.start_time + marked.markers[0].marked_range.start_time).value == 25
    guides = [marker.comment[:16] for marker in load(two).tracks.markers]
    assert guides == ["Dissolve of 10 f", "nextcut option 2", "nextcut: delete "]


def test_kdenlive_takes_off_no_timecode_that_is_invalid_at_the_timelines_rate(tmp_path):
    engine = FakeEngine(media_info("s1.mov", NTSC, 107_892 / NTSC, label="01:00:00;00"))
    out = tmp_path / "out.otio"
    run_next(save(two_shot_edit(), tmp_path / "in.otio"), out, engine, Editor.kdenlive)
    assert load(out).tracks[0][2].source_range == frames(50, 50)


def test_for_kdenlive_a_disabled_clip_is_never_handed_to_its_importer(tmp_path):
    edit = two_shot_edit(video(clip(FOLDER / "c.mov", 0, 10)))
    edit.tracks[1][0].enabled = False
    source = save(edit, tmp_path / "in.otio")
    notes = run_next(source, out := tmp_path / "out.otio", editor=Editor.kdenlive)
    assert "lose its disabled clips" in notes[0]
    assert {item.name for item in load(out).find_clips()} == {"s1.mov"}


def test_for_resolve_urls_become_paths_and_ranges_move_into_the_files_timecode(tmp_path):
    source = media_info("café #2 100%.mov", F(24))
    edit = timeline(video(clip(source.path.as_uri(), 48, 48, 24, frames(0, 1440, 24))))
    edit.metadata["kdenlive"] = {}
    out = tmp_path / "out.otio"
    run_next(save(edit, tmp_path / "in.otio"), out, FakeEngine(source), Editor.resolve)
    first = load(out).find_clips()[0]
    assert first.media_reference.target_url == source.path.as_posix()
    assert first.source_range == frames(86_448, 48, 24)
    assert first.media_reference.available_range == frames(86_400, 1440, 24)


def test_an_otio_holds_all_of_its_input(tmp_path):
    edit = two_shot_edit(
        video(title(30), schema.Stack(children=[video(clip("x.mov", 0, 9, speed=2))]))
    )
    edit.metadata["mine"], edit.tracks[0][0].enabled = {"kept": [1, 2]}, False
    edit.tracks[0].insert(1, dissolve())
    edit.tracks[0][0].effects.append(schema.Effect("grade", metadata={"x": 1}))
    edit.tracks.markers.append(schema.Marker("mine", frames(3, 4)))
    run_next(save(edit, tmp_path / "in.otio"), out := tmp_path / "out.otio")
    assert all(entry in items_with_starts(load(out)) for entry in items_with_starts(edit))
    before, after = (as_json(own) for own in (edit, load(out)))
    assert (before["metadata"], before["tracks"]["markers"]) == (
        after["metadata"],
        after["tracks"]["markers"],
    )


def test_a_clip_whose_rate_was_changed_in_the_editor_plays_in_slow_motion(tmp_path):
    slowed = clip(tmp_path / "a.mov", 100, 50, available=frames(0, 3000))
    path = save(timeline(video(slowed)), tmp_path / "a.otio")
    assert read_cuts(path, FakeEngine(media_in(tmp_path, "a.mov", rate=F(50))), 50)[0] == [
        ("a.mov", 0, 100, 150)
    ]


def test_a_split_keeps_each_keyframe_on_its_frame_and_each_fade_at_its_end(tmp_path):
    item = clip(tmp_path / "a.mov", 0, 100)
    item.effects.append(resolve_effect("Volume", volume={60: -9.0}, faderIn=10, faderOut=20))
    source = save(
        timeline(video(clip(tmp_path / "a.mov", 0, 100)), audio(item)), tmp_path / "a.otio"
    )
    run_next(source, out := tmp_path / "out.otio", top=1, at="2s", insert=True)
    first, _, second = open_document(out, FakeEngine().probe).timeline.audio_tracks()[0]
    settings = [
        [own.get("Parameter Value", list(own.get("Key Frames", ()))) for own in parameters]
        for parameters in (
            c.effects[0].metadata["Resolve_OTIO"]["Parameters"] for c in (first, second)
        )
    ]
    assert settings == [[["60"], 10, 0], [["10"], 0, 20]]


@pytest.mark.parametrize("key", [METADATA_KEY, METADATA_KEY.replace("_", r"\u005f")])
def test_a_file_cannot_bring_attached_effects(key):
    text = schema.Clip(metadata={"STAND-IN": "not JSON"}).to_json_string().replace("STAND-IN", key)
    (read,) = parse_timeline(text.encode(), Path("edit.otio")).find_clips()
    assert METADATA_KEY not in read.metadata
