"""A stand-in for Resolve's scripting API, with the traps that its users report.

Run as `python -I -S fake_resolve.py STATE SCRIPT`, on any Python from 3.6 on. STATE is a JSON file,
which is written back afterwards. Its "quirks" turn on what differs between versions.
"""

import copy
import json
import math
import sys
import uuid
from fractions import Fraction
from pathlib import Path

COLOURS = "Blue Cyan Green Yellow Red Pink Purple Fuchsia Rose Lavender Sky Mint Lemon Sand Cocoa"
STUDIO_ONLY = ("Fusion", "UIManager", "TranscribeAudio", "CreateSubtitlesFromAudio", "SmartReframe")
KINDS = ("video", "audio")
STATE = {}


def quirk(name):
    return name in STATE["quirks"]


def exact(rate):
    rate = float(str(rate).split()[0])
    return Fraction(round(rate)) if rate == round(rate) else Fraction(round(rate) * 1000, 1001)


def frames_of(label, rate):
    hours, minutes, seconds, frames = map(int, label.replace(";", ":").split(":"))
    minutes += 60 * hours
    dropped = 2 * (minutes - minutes // 10) if ";" in label else 0
    return (minutes * 60 + seconds) * round(exact(rate)) + frames - dropped


def label_of(frames, rate):
    seconds, frame = divmod(frames, round(exact(rate)))
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame:02}"


def new(**facts):
    return dict(facts, id=uuid.uuid4().hex, markers={})


def new_track(name, items=()):
    return {"name": name, "locked": False, "items": list(items)}


def new_timeline(name, rate, start="01:00:00:00"):
    tracks = {"video": [new_track("Video 1")], "audio": [new_track("Audio 1")]}
    return new(name=name, rate=rate, start=start, playhead=start, tracks=tracks)


def new_item(path, at, first, count, **facts):
    """`at` is absolute, and `first` counts the file's own frames. A title has no path."""
    name = Path(path or "Text+").name
    return new(
        **dict(
            {"name": name, "path": path, "at": at, "first": first, "count": count, "on": True},
            **facts,
        )
    )


def new_bin(name, paths=()):
    return new(name=name, clips=[new_clip(path) for path in paths], bins=[])


def new_clip(path, **facts):
    return new(name=Path(path).name, path=path, **facts)


def new_project(name, rate="24"):
    root = new_bin("Master")
    return new(name=name, rate=rate, root=root, bin=root["id"], timelines=[], current=None)


def project():
    return next(p for p in STATE["projects"] if p["name"] == STATE["open"])


def bins(folder=None):
    folder = folder or project()["root"]
    return [folder] + [inner for child in folder["bins"] for inner in bins(child)]


def current_bin():
    return next(folder for folder in bins() if folder["id"] == project()["bin"])


def current_timeline():
    return next((t for t in project()["timelines"] if t["id"] == project()["current"]), None)


def add_timeline(timeline):
    if timeline["name"] in [other["name"] for other in project()["timelines"]]:
        return None
    project()["timelines"].append(timeline)
    current_bin()["clips"].append(new(name=timeline["name"], path="", timeline=timeline["id"]))
    return Timeline(timeline)


class Proxy:
    """Made anew for each answer, so that two of one object differ. It has any attribute."""

    def __init__(self, facts=None):
        object.__setattr__(self, "_", facts)

    def __getattribute__(self, name):
        if not name[0].isupper():
            return object.__getattribute__(self, name)
        STATE["calls"].append(name)
        if name in STUDIO_ONLY and STATE["product"] == "DaVinci Resolve":
            STATE["dialog"] = True
        if STATE.get("dialog") or quirk("fails " + name):
            return lambda *_: None
        if quirk("pretends " + name):
            return lambda *_: True
        return object.__getattribute__(self, name) if hasattr(type(self), name) else None

    def GetUniqueId(self):
        return self._["id"]

    def GetName(self):
        return self._["name"]

    def GetMarkers(self):
        return {float(frame): marker for frame, marker in self._["markers"].items()}

    def AddMarker(self, frame, colour, name, note, duration, custom):
        if str(frame) in self._["markers"] or colour not in COLOURS.split():
            return False
        self._["markers"][str(frame)] = {"color": colour, "name": name, "note": note}
        return True

    def DeleteMarkerAtFrame(self, frame):
        return self._["markers"].pop(str(frame), None) is not None


class Resolve(Proxy):
    EXPORT_OTIO, EXPORT_NONE = 15.0, 0.0

    def GetProductName(self):
        return STATE["product"]

    def GetVersion(self):
        return [21, 0, 4, 5, ""]

    def GetProjectManager(self):
        return Manager()

    def GetMediaStorage(self):
        return Storage()

    def OpenPage(self, page):
        STATE["page"] = page
        return True


class Manager(Proxy):
    def GetCurrentProject(self):
        return Project(project()) if STATE["open"] else None

    def GetProjectListInCurrentFolder(self):
        return [p["name"] for p in STATE["projects"] if p["name"] != "Untitled Project"]

    def SaveProject(self):
        assert STATE["open"] != "Untitled Project", "this hangs Resolve"
        return True

    def CreateProject(self, name):
        STATE["projects"].append(new_project(name))
        return self.LoadProject(name)

    def LoadProject(self, name):
        STATE["open"] = name
        return Project(project())

    def CloseProject(self, _):
        STATE["open"] = None
        return True

    def DeleteProject(self, name):
        STATE["projects"] = [
            p for p in STATE["projects"] if p["name"] != name or name == STATE["open"]
        ]
        return True


class Project(Proxy):
    def GetMediaPool(self):
        return Pool()

    def GetSetting(self, _):
        return self._["rate"]

    def SetSetting(self, _, rate):
        self._["rate"] = self._["rate"] if self._["timelines"] else rate
        return True

    def GetTimelineCount(self):
        return len(self._["timelines"])

    def GetTimelineByIndex(self, number):
        return Timeline(self._["timelines"][number - 1]) if number > 0 else None

    def GetCurrentTimeline(self):
        return current_timeline() and Timeline(current_timeline())

    def SetCurrentTimeline(self, timeline):
        self._["current"] = timeline._["id"]
        return True


class Folder(Proxy):
    def GetClipList(self):
        return [FakeClip(clip) for clip in self._["clips"]]

    def GetSubFolderList(self):
        return [Folder(folder) for folder in self._["bins"]]


class FakeClip(Proxy):
    def GetClipProperty(self):
        file = STATE["files"].get(self._["path"])
        if file is None:
            return {"File Path": self._["path"], "Type": "Zeitleiste", "Online Status": "Offline"}
        first, count = self._.get("first", 0), self._.get("count", file["frames"])
        start = file["start"]
        if first:
            start = label_of(frames_of(start, file["rate"]) + first, file["rate"])
        facts = {"File Path": self._["path"], "FPS": file["rate"], "Frames": str(count)}
        status = "Offline" if self._.get("offline") else "Online"
        return dict(facts, **{"Start": str(first), "Start TC": start, "Online Status": status})

    def SetName(self, name):
        self._["name"] = name
        return True


class Storage(Proxy):
    def AddItemListToMediaPool(self, ranges):
        (asked,) = ranges
        count = asked["endFrame"] - asked["startFrame"] + (not quirk("subclip end excluded"))
        clip = new_clip(asked["media"], first=asked["startFrame"], count=count)
        current_bin()["clips"].append(clip)
        return [FakeClip(clip)]


class Pool(Proxy):
    def GetRootFolder(self):
        return Folder(project()["root"])

    def GetCurrentFolder(self):
        return Folder(current_bin())

    def SetCurrentFolder(self, folder):
        project()["bin"] = folder._["id"]
        return True

    def GetSelectedClips(self):
        clips = [clip for folder in bins() for clip in folder["clips"] if clip.get("selected")]
        return [FakeClip(clip) for clip in clips] or None

    def AddSubFolder(self, parent, name):
        parent._["bins"].append(new_bin(name))
        project()["bin"] = parent._["bins"][-1]["id"]
        return Folder(parent._["bins"][-1])

    def ImportMedia(self, paths):
        STATE["files"].update({path: STATE["imported"] for path in paths if "imported" in STATE})
        clips = [new_clip(path) for path in paths if path in STATE["files"]]
        current_bin()["clips"].extend(clips)
        return [FakeClip(clip) for clip in clips]

    def DeleteClips(self, clips):
        for folder in bins():
            folder["clips"] = [c for c in folder["clips"] if c not in [clip._ for clip in clips]]
        return True

    def CreateEmptyTimeline(self, name):
        return add_timeline(new_timeline(name, project()["rate"]))

    def DeleteTimelines(self, timelines):
        for timeline in timelines:
            project()["timelines"].remove(timeline._)
            for folder in bins():
                folder["clips"] = [
                    c for c in folder["clips"] if c.get("timeline") != timeline._["id"]
                ]
        return True

    def AppendToTimeline(self, clips):
        timeline, (asked,) = current_timeline(), clips
        path = asked["mediaPoolItem"]._["path"]
        file, kind = STATE["files"][path], KINDS[asked["mediaType"] - 1]
        count = asked["endFrame"] - asked["startFrame"] + quirk("end included")
        if asked["startFrame"] + count > file["frames"] > 1:
            return []
        count = math.floor(count * exact(timeline["rate"]) / exact(file["rate"]))
        item = new_item(path, asked["recordFrame"], asked["startFrame"], count)
        item["count"] = 125 if file["frames"] == 1 else count
        item["at"] -= frames_of(timeline["start"], timeline["rate"]) * quirk("lands early")
        if not 1 <= asked["trackIndex"] <= len(timeline["tracks"][kind]):
            return []
        track = timeline["tracks"][kind][asked["trackIndex"] - 1]
        end = item["at"] + item["count"]
        overlaps = any(o["at"] < end and item["at"] < o["at"] + o["count"] for o in track["items"])
        if not (overlaps or track["locked"] or track.get("drops")):
            track["items"] = sorted(track["items"] + [item], key=lambda other: other["at"])
        return [Item(item, timeline)]

    def ImportTimelineFromFile(self, path, options):
        with Path(path).open(encoding="utf-8") as file:
            read = json.load(file)
        rate = read["global_start_time"]["rate"]
        timeline = new_timeline(options["timelineName"], str(round(rate, 3)))
        timeline["tracks"] = {kind: [] for kind in KINDS}
        for track in read["tracks"]["children"]:
            at, items = frames_of(timeline["start"], rate), []
            for child in (c for c in track["children"] if "source_range" in c):
                first, count = (
                    child["source_range"][k]["value"] for k in ("start_time", "duration")
                )
                url = child.get("media_references", {}).get("DEFAULT_MEDIA", {}).get("target_url")
                if url:
                    file = STATE["files"].get(url)
                    first = file and round(first * file["rate"] / rate)
                    first = file and first - frames_of(file["start"], file["rate"])
                    if not file or not 0 <= first < file["frames"]:
                        return None
                    offline = quirk("imports offline") or not options["importSourceClips"]
                    items.append(new_item(url, at, first, round(count), offline=offline))
                at += round(count)
            timeline["tracks"][track["kind"].lower()].append(new_track(track["name"], items))
        return add_timeline(timeline)


class Timeline(Proxy):
    def SetSetting(self, name, value):
        settings = self._.setdefault("settings", {})
        if name == "useCustomSettings" or settings.get("useCustomSettings") == "1":
            settings[name] = value
        return True

    def GetSetting(self, name):
        if name != "timelineFrameRate":
            return self._.get("settings", {}).get(name, "")
        return self._["rate"] if "DF" in self._["rate"] else float(self._["rate"])

    def GetStartFrame(self):
        return frames_of(self._["start"], self._["rate"])

    def GetStartTimecode(self):
        return self._["start"]

    def GetCurrentTimecode(self):
        return None if STATE["page"] in ("media", "fusion") else self._["playhead"]

    def SetCurrentTimecode(self, label):
        self._["playhead"] = label
        return True

    def GetTrackCount(self, kind):
        return len(self._["tracks"][kind])

    def GetItemListInTrack(self, kind, number):
        return [Item(item, self._) for item in self._["tracks"][kind][number - 1]["items"]] or None

    def GetTrackName(self, kind, number):
        return self._["tracks"][kind][number - 1]["name"]

    def SetTrackName(self, kind, number, name):
        self._["tracks"][kind][number - 1]["name"] = name
        return True

    def AddTrack(self, kind, options="mono"):
        tracks = self._["tracks"][kind]
        if isinstance(options, dict) and quirk("inserts no track"):
            return False
        index = options["index"] - 1 if isinstance(options, dict) else len(tracks)
        tracks.insert(index, new_track(f"{kind.title()} {len(tracks) + 1}"))
        return True

    def DuplicateTimeline(self, name):
        twin = dict(copy.deepcopy(self._), name=name, id=uuid.uuid4().hex)
        for track in twin["tracks"]["video"] + twin["tracks"]["audio"]:
            for item in track["items"]:
                item["id"] = uuid.uuid4().hex
        return add_timeline(twin)

    def DeleteClips(self, items, ripple):
        assert not ripple
        if STATE["page"] == "fairlight":
            return False
        for track in self._["tracks"]["video"] + self._["tracks"]["audio"]:
            track["items"] = [own for own in track["items"] if own not in [i._ for i in items]]
        return True

    def SetClipsLinked(self, items, _):
        for item in items:
            item._["link"] = items[0]._["id"]
        return True

    def Export(self, path, kind, _):
        if kind == Resolve.EXPORT_OTIO and not quirk("exports nothing"):
            with Path(path).open("w", encoding="utf-8") as file:
                json.dump(exported(self._), file)
        return True


class Item(Proxy):
    def __init__(self, facts, timeline):
        super().__init__(facts)
        self.timeline = timeline

    def GetStart(self):
        return self._["at"]

    def GetEnd(self):
        return self._["at"] + self._["count"]

    def GetLeftOffset(self):
        rate = exact(STATE["files"][self._["path"]]["rate"])
        return math.floor(self._["first"] * exact(self.timeline["rate"]) / rate)

    def GetSourceStartFrame(self):
        return max(0, self._["first"] - 1)

    def GetMediaPoolItem(self):
        return self._["path"] and FakeClip(new_clip(self._["path"], offline=self._.get("offline")))

    def GetClipEnabled(self):
        return self._["on"]

    def SetClipEnabled(self, is_on):
        self._["on"] = is_on
        return True

    def SetProperty(self, name, value):
        self._[name] = value
        return True

    def GetLinkedItems(self):
        return [self] if "link" in self._ else []

    def CopyGrades(self, items):
        for item in items:
            item._["grade"] = self._.get("grade")
        return True


def otio(schema, **fields):
    return dict(fields, OTIO_SCHEMA=schema)


def otio_range(first, count, rate):
    start, length = (otio("RationalTime.1", value=v, rate=float(rate)) for v in (first, count))
    return otio("TimeRange.1", start_time=start, duration=length)


def otio_item(schema, name="", source_range=None, markers=(), enabled=True, **fields):
    common = {
        "name": name,
        "source_range": source_range,
        "markers": list(markers),
        "enabled": enabled,
    }
    return otio(schema, **dict(dict(common, effects=[], metadata={}), **fields))


def otio_markers(owner, zero, rate):
    for frame, marker in owner["markers"].items():
        marked, note = (
            otio_range(zero + int(frame), 1, rate),
            {"Resolve_OTIO": {"Note": marker["note"]}},
        )
        yield otio(
            "Marker.2", name=marker["name"], color="BLUE", marked_range=marked, metadata=note
        )


def exported(timeline):
    """Source ranges are in the file's timecode, at the timeline's rate, and a hair low."""
    rate, tracks = exact(timeline["rate"]), []
    start = frames_of(timeline["start"], timeline["rate"])
    for kind in KINDS:
        for track in timeline["tracks"][kind]:
            end, children = start, []
            for item in track["items"]:
                if item["at"] > end:
                    children.append(otio_item("Gap.1", "", otio_range(0, item["at"] - end, rate)))
                children.append(exported_clip(item, rate))
                end = item["at"] + item["count"]
            settings = {"Resolve_OTIO": {"Locked": track["locked"]}}
            own = {"children": children, "kind": kind.title(), "metadata": settings}
            tracks.append(otio_item("Track.1", track["name"], **own))
    stack = otio_item("Stack.1", markers=otio_markers(timeline, 0, rate), children=tracks)
    first = otio("RationalTime.1", value=start, rate=float(rate))
    settings = {"Resolve_OTIO": {"Resolve OTIO Meta Version": "1.0"}}
    return otio("Timeline.1", name="", metadata=settings, global_start_time=first, tracks=stack)


def exported_clip(item, rate):
    file, zero, first = STATE["files"].get(item["path"]), 0, 0
    reference = otio("MissingReference.1", name="", metadata={}, available_range=None)
    if file:
        own, origin = exact(file["rate"]), frames_of(file["start"], file["rate"])
        whole = otio_range(origin, file["frames"], own)
        reference.update(
            OTIO_SCHEMA="ExternalReference.1", target_url=item["path"], available_range=whole
        )
        zero, first = (
            float(origin * rate / own),
            float((origin + item["first"]) * rate / own) - 1e-11,
        )
    elif item["path"]:
        reference["metadata"] = {"Resolve_OTIO": {"Media Url": item["path"]}}
    references = {"media_references": {"DEFAULT_MEDIA": reference}}
    references["active_media_reference_key"] = "DEFAULT_MEDIA"
    plays, markers = otio_range(first, item["count"], rate), otio_markers(item, zero, rate)
    return otio_item("Clip.2", item["name"], plays, markers, item["on"], **references)


class Application:
    def GetResolve(self):
        return None

    def scriptapp(self, name):
        return Resolve() if name == "Resolve" else None


def main(state, script):
    with Path(state).open(encoding="utf-8") as file:
        STATE.update(json.load(file), calls=[])
    with Path(script).open(encoding="utf-8") as file:
        code = compile(file.read(), "<string>", "exec")
    indirect = {"resolve": None, "app": Application(), "bmd": Application()}
    # There is no __file__.
    exec(code, indirect if quirk("injects no resolve") else {"resolve": Resolve()})
    with Path(state).open("w", encoding="utf-8") as file:
        json.dump(STATE, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
