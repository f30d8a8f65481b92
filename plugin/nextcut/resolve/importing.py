"""Imports a new timeline into the open project, and checks what arrived."""

from opentimelineio import schema

from nextcut.formats.write import Target
from nextcut.resolve.media_pool import BinClip
from nextcut.resolve.session import ResolveSession
from nextcut.resolve.timeline import LiveTimeline
from nextcut.timeline.cut_list import CutList, features_beyond_cuts
from nextcut.timeline.media_index import MediaIndex
from nextcut.timeline.names import unused_name


def import_timeline(
    session: ResolveSession, new: schema.Timeline, footage: MediaIndex, cuts: CutList
) -> LiveTimeline | None:
    """Imports a timeline as an .otio file, which keeps levels, transforms, speeds and transitions.

    It returns None if Resolve refuses the file, or if clips arrive offline or out of place.
    """
    new, path = new.clone(), session.temp_folder / "import.otio"
    new.name = unused_name(new.name, session.timeline_names())
    Target().write(new, footage, path)
    options: dict[str, object] = {"timelineName": new.name, "importSourceClips": True}
    options["sourceClipsPath"] = str(min(footage.infos).parent)
    if not (proxy := session.pool.ImportTimelineFromFile(str(path), options)):
        return None
    timeline = LiveTimeline(session, proxy)
    linked = {
        (clip.properties.get("File Path"), timeline.frames_of(item))
        for _, _, item in timeline.all_items()
        if (pooled := item.GetMediaPoolItem())
        and (clip := BinClip.from_item(pooled)).properties.get("Online Status") != "Offline"
    }
    online = [e for e in cuts.events if e.media.path in footage.infos and e.speed == 1]
    if "nested clips" in features_beyond_cuts(new, footage) or all(
        (str(event.media.path), range(event.start_frame, event.end_frame)) in linked
        for event in online
    ):
        return timeline
    session.delete_timeline(proxy)
    return None
