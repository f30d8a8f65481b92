"""Writes an MLT playlist (.mlt), which Kdenlive imports into its bin as one clip."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from nextcut.files import output
from nextcut.formats.kdenlive import mlt
from nextcut.formats.kdenlive.mlt import in_out_attributes, make_element
from nextcut.formats.kdenlive.motion import motion_filters
from nextcut.formats.xml_text import serialize_xml
from nextcut.timeline.cut_list import CutList


def write(cuts: CutList, path: Path, extras: Mapping[str, object] | None = None) -> None:
    """Writes the cut list's enabled clips. `extras` are further properties for its tractor."""
    root = make_element("mlt", LC_NUMERIC="C", version="7.0.0")
    root.append(mlt.make_profile(cuts.rate, cuts.size))
    # Kdenlive loads these markers when the project is next opened.
    markers = [
        {"pos": marker.start_frame, "comment": marker.text, "type": 3}
        for marker in cuts.all_markers()
    ]
    settings = {"kdenlive:clipname": cuts.name, "kdenlive:markers": markers, **(extras or {})}
    tractor = make_element("tractor", settings, id="cuts", **in_out_attributes(0, cuts.frame_count))
    tracks = sorted(cuts.tracks, key=lambda track: not track.is_audio)
    for number, track in enumerate(tracks):
        playlist, end, producers = make_element("playlist", id=f"track{number}"), 0, {}
        min_frames = Counter[Path]()
        for event in (event for event in track.events if event.speed == 1):
            last = event.source_frame + event.frame_count
            min_frames[event.media.path] = max(min_frames[event.media.path], last)
        for event in (event for event in track.events if event.enabled):
            if (key := (event.media.path, event.audio_track, event.speed)) not in producers:
                producers[key] = mlt.make_producer(
                    event.media, cuts.rate, f"file{len(root)}", min_frames[event.media.path]
                )
                if event.audio_track and len(event.media.audio_tracks) > 1:
                    mlt.select_audio_stream(producers[key], event.media, event.audio_track.index)
                if event.speed != 1:
                    mlt.retime(producers[key], event.media, event.speed, cuts.rate)
                root.append(producers[key])
            playlist.extend(
                [make_element("blank", length=event.start_frame - end)]
                if event.start_frame > end
                else []
            )
            in_out = in_out_attributes(event.source_frame, event.frame_count)
            playlist.append(make_element("entry", producer=producers[key].get("id"), **in_out))
            playlist[-1].extend([*mlt.volume_filters(event), *motion_filters(event, cuts.size)])
            end = event.end_frame
        root.append(playlist)
        hidden = "video" if track.is_audio else "audio"
        tractor.append(make_element("track", producer=playlist.get("id"), hide=hidden))
    for number in range(1, sum(track.is_audio for track in tracks)):
        mix = {"a_track": 0, "b_track": number, "mlt_service": "mix", "sum": 1, "always_active": 1}
        tractor.append(
            make_element("transition", mix | {"accepts_blanks": 1, "internal_added": 237})
        )
    root.append(tractor)
    output.write_text(path, serialize_xml(root))
