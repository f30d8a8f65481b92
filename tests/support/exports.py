"""Writes small timeline files by hand, as each editor exports them.

`otio`, `final_cut`, `premiere` and `kdenlive_edit` all write the same edit: `main.mov` from the
given folder, with an optional video clip `over` it and audio clip `under` it. `main`, `sound`,
`over_effects` and `under_effects` are the clips' effects, in that format's own terms.
"""

from pathlib import Path

from opentimelineio import schema

import kdenlive_projects as kdenlive
from timelines import audio, clip, save, timeline, video

SECONDS = 4
FRAMES = 25 * SECONDS
# On Windows, a path without a drive is another system's, and its clip is offline.
MEDIA = Path("/m").absolute().as_uri().removeprefix("file://")


def resolve_effect(name, **values):
    """Returns an effect as Resolve writes it in OTIO. A dict as a value holds keyframes."""
    parameters = [
        {"Parameter ID": id.replace("_", " "), "Default Parameter Value": 0}
        | (
            {"Key Frames": {str(frame): {"Value": v} for frame, v in value.items()}}
            if isinstance(value, dict)
            else {"Parameter Value": value}
        )
        for id, value in values.items()
    ]
    settings = {"Effect Name": name, "Enabled": True, "Parameters": parameters}
    return schema.Effect(effect_name="Resolve Effect", metadata={"Resolve_OTIO": settings})


def otio(folder, main=(), sound=(), over=None, over_effects=(), under=None, under_effects=()):
    def track(kind, name, effects):
        item = clip(folder / name, 0, FRAMES)
        item.effects.extend(effects)
        return [kind(item)]

    tracks = track(video, "main.mov", main) + (track(video, over, over_effects) if over else [])
    tracks += track(audio, "main.mov", sound) + (
        track(audio, under, under_effects) if under else []
    )
    return save(timeline(*tracks), folder / "edit.otio")


def fcpxml(folder, spine, assets=("main.mov",), more="", frame="1/25s"):
    resources = "".join(
        f'<asset id="{name}" start="0s" duration="60s" hasVideo="{int(".wav" not in name)}" '
        f'hasAudio="{int(".png" not in name)}" src="{(folder / name).as_uri()}"/>'
        for name in assets
    )
    (path := folder / "edit.fcpxml").write_text(
        f'<fcpxml version="1.11"><resources><format id="f" frameDuration="{frame}" width="320" '
        f'height="180"/>{resources}{more}</resources><library><event><project name="Edit">'
        f'<sequence format="f"><spine>{spine}</spine></sequence>'
        "</project></event></library></fcpxml>",
        encoding="utf-8",
    )
    return path


def final_cut(folder, main="", sound="", over=None, over_effects="", under=None, under_effects=""):
    def item(name, lane, inner):
        times = f'offset="0s" duration="{SECONDS}s"'
        return f'<asset-clip ref="{name}" name="{name}" lane="{lane}" {times}>{inner}</asset-clip>'

    hung = (item(over, 1, over_effects) if over else "") + (
        item(under, -1, under_effects) if under else ""
    )
    names = [name for name in ("main.mov", over, under) if name]
    return fcpxml(folder, item("main.mov", 0, main + sound + hung), names)


def xmeml_filter(id, **values):
    """Returns the XML of an FCP7 filter. A dict as a value holds keyframes."""

    def text(value):
        if not isinstance(value, dict):
            return f"<value>{value}</value>"
        return "".join(f"<keyframe><when>{w}</when>{text(v)}</keyframe>" for w, v in value.items())

    listed = (f"<parameterid>{name}</parameterid>{text(value)}" for name, value in values.items())
    parameters = "".join(f"<parameter>{parameter}</parameter>" for parameter in listed)
    return (
        f"<filter><effect><name>{id}</name><effectid>{id}</effectid>{parameters}</effect></filter>"
    )


def xmeml_item(path, inner="", start=0, end=FRAMES, first=0):
    """Returns the XML of an FCP7 clip of the file at `path`, with no out point."""
    times = f"<start>{start}</start><end>{end}</end><in>{first}</in>"
    file = f"<file><pathurl>{path.as_uri()}</pathurl><duration>1500</duration></file>"
    return f"<clipitem><name>{path.name}</name>{times}{file}{inner}</clipitem>"


def xmeml(folder, pictures, sounds=()):
    """Writes an FCP7 file from the XML of its video tracks and of its audio tracks."""
    shape = "<samplecharacteristics><width>320</width><height>180</height></samplecharacteristics>"
    seen, heard = (
        "".join(f"<track>{track}</track>" for track in kind) for kind in (pictures, sounds)
    )
    (path := folder / "edit.xml").write_text(
        "<xmeml><sequence><name>Edit</name><rate><timebase>25</timebase></rate><media>"
        f"<video><format>{shape}</format>{seen}</video><audio>{heard}</audio></media></sequence></xmeml>",
        encoding="utf-8",
    )
    return path


def xmeml_clip(name, start, first, count, extra="", file=None):
    """Returns the XML of an FCP7 clip of `/m/NAME.mov`, or of the nested sequence in `file`."""
    file = file or (
        f'<file id="{name}"><pathurl>file://localhost{MEDIA}/{name}.mov</pathurl>'
        "<duration>1500</duration></file>"
    )
    times = f"<start>{start}</start><end>{start + count}</end><in>{first}</in>"
    return f"<clipitem><name>{name}</name>{times}{file}{extra}</clipitem>"


def xmeml_sequence(*tracks):
    rate = "<rate><timebase>25</timebase><ntsc>FALSE</ntsc></rate>"
    tracks_xml = "".join(f"<track>{track}</track>" for track in tracks)
    return f"<sequence><name>s</name>{rate}<media><video>{tracks_xml}</video></media></sequence>"


def premiere(folder, main="", sound="", over=None, over_effects="", under=None, under_effects=""):
    pictures, sounds = (
        [xmeml_item(folder / name, inner) for name, inner in clips if name]
        for clips in (
            [("main.mov", main), (over, over_effects)],
            [("main.mov", sound), (under, under_effects)],
        )
    )
    return xmeml(folder, pictures, sounds)


def mlt_filter(service, id=None, frames="", **values):
    values = {"mlt_service": service, "kdenlive_id": id or service, **values}
    return f"<filter {frames}>{kdenlive.properties(values)}</filter>"


def kdenlive_edit(
    folder, main="", sound="", over=None, over_effects="", under=None, under_effects=""
):
    def track(id, inner, is_sound):
        return [kdenlive.track(kdenlive.entry(id, 0, FRAMES - 1, inner), sound=is_sound)]

    names = {"f2": "main.mov", "f3": over, "f4": under}
    files = [kdenlive.file(id, folder / name, FRAMES) for id, name in names.items() if name]
    tracks = (track("f4", under_effects, True) if under else []) + track("f2", sound, True)
    tracks += track("f2", main, False) + (track("f3", over_effects, False) if over else [])
    blend = {"mlt_service": "qtblend", "internal_added": 237, "always_active": 1, "a_track": 0}
    pictures = range(2 + bool(under), len(tracks) + 1)
    blends = "".join(
        f"<transition>{kdenlive.properties(blend | {'b_track': n})}</transition>" for n in pictures
    )
    return kdenlive.project(folder / "edit.kdenlive", files, tracks, inner=blends)


def edl(folder, *lines, rate=25):
    text = "\n".join(["TITLE: Edit", "FCM: NON-DROP FRAME", *lines, f"* FRAME RATE: {rate}", ""])
    (path := folder / "edit.edl").write_text(text, encoding="utf-8")
    return path


def edl_event(source, kind="C", record="01:00:00:00 01:00:04:00", channels="V", number=1):
    """Returns one line of an EDL. `source` and `record` each hold an in and an out timecode."""
    return f"{number:03}  AX       {channels:5} {kind}        {source} {record}"
