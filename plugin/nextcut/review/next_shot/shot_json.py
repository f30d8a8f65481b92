"""Describes the edit, the shots and the music for the page."""

from base64 import b64encode
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from nextcut.projects.shot_choices import Take
from nextcut.review.page_state import short_id
from nextcut.review.preview import PreviewRegistry, PreviewSource
from nextcut.timeline.edit import Edit
from nextcut.timeline.times import FrameGrid, to_seconds
from nextcut.workflows.arranging.arrangement import Arrangement, PlacedTake
from nextcut.workflows.arranging.candidates import Card
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.stories.source import SourceTimeline
from nextcut_proto.drafts import DraftResult
from nextcut_proto.time import Span
from nextcut_proto.timecode import timecode_from_frames
from nextcut_proto.values import MediaInfo, StorySource

Json = dict[str, object]


def take_id(take: Take) -> str:
    """Returns the id by which the page names a take. Trimming does not change it."""
    return _id_of(take.path, take.anchor)


_id_of = lru_cache(maxsize=1 << 13)(short_id)


def preview_of(edit: OpenEdit, timeline: Edit) -> PreviewSource:
    """Returns the preview of an open edit's timeline, or of a copy that has more in it."""
    grid = FrameGrid.from_timeline_or_default(timeline.timeline)
    source = SourceTimeline(edit.document, timeline, grid).as_source(
        StorySource(edit.document.path)
    )
    return PreviewSource.from_timeline(source)


class ShotDescriber:
    """Describes takes, and allows the page to fetch their files."""

    def __init__(self, edit: OpenEdit, previews: PreviewRegistry) -> None:
        self._edit, self._previews = edit, previews
        # Every shot is described again after each change, and few of them have changed.
        self._describe = lru_cache(maxsize=1 << 13)(self._take_json)
        # The state is asked for several times after a change, with the result and with a trial.
        self.shots_json = lru_cache(maxsize=4)(self._shots_json)

    def take_json(self, take: Take) -> Json:
        """Describes a take, with the range of its file that the user trims."""
        return self._describe(take, self._edit.media_info.get(take.path))

    def card_json(self, card: Card) -> Json:
        thumbnail = b64encode(card.thumbnail).decode()
        return self.take_json(card.take) | {"isCoarse": card.is_coarse, "thumbnail": thumbnail}

    def _shots_json(self, arrangement: Arrangement) -> list[Json]:
        """Describes the accepted shots in playing order, each at its frames of the result."""
        rate = arrangement.grid.rate

        def shot_json(shot: PlacedTake, is_cutaway: bool) -> tuple[int, Json]:
            frames = frames_json(shot.position, rate)
            return frames["at"], self.take_json(shot.take) | frames | {
                "isCutaway": is_cutaway,
                "isPinned": shot.take.is_pinned,
                "keepsAudio": shot.with_audio,
            }

        shots = (
            shot_json(shot, run.draft.kind == "cutaways")
            for run in arrangement.placed
            for shot in run.shots
        )
        return [shot for _, shot in sorted(shots, key=lambda pair: pair[0])]

    def edit_json(self) -> Json:
        """Describes the user's own tracks, lowest first. A clip is [first, end, name]."""
        edit = self._edit.job.edit
        clips = (clip for clip in edit.clips_with_transitions if clip.enabled)
        by_track = sorted(clips, key=lambda clip: (clip.track_index, clip.is_audio))
        tracks = [
            {
                "name": edit.timeline.tracks[index].name,
                "isAudio": is_audio,
                "clips": sorted(
                    [
                        *frames_json(clip.position, edit.rate).values(),
                        edit.path_of(clip).name if edit.has_file(clip) else clip.item.name,
                    ]
                    for clip in own
                ),
            }
            for (index, is_audio), own in groupby(by_track, lambda c: (c.track_index, c.is_audio))
        ]
        preview = self._previews.register("edit", preview_of(self._edit, edit))
        return {"preview": preview, "tracks": tracks}

    def timecode(self, time: Fraction, rate: Fraction) -> str:
        """Returns a time of the result as the user's editor would show it."""
        document = self._edit.document
        frame = round((to_seconds(document.timeline.global_start_time) + time) * rate)
        return timecode_from_frames(frame, rate, document.is_drop_frame)

    def _take_json(self, take: Take, media: MediaInfo | None) -> Json:
        described: Json = {
            "id": take_id(take),
            "name": take.path.name,
            "scale": take.scale.label if take.scale else "",
            "reasons": take.reasons,
            "isTimed": take.is_timed,
        }
        if media is None:
            return described | {"preview": None}
        preview = PreviewSource.from_media(media)
        frames = preview.frame_range(take.span)
        poster = min(max(round(take.anchor * preview.rate), frames["first"]), frames["end"] - 1)
        registered = self._previews.register(short_id(media.path), preview)
        facts = {"preview": registered, "poster": poster, "isPhoto": media.is_photo}
        return {**described, **frames, **facts}


def frames_json(position: Span, rate: Fraction) -> dict[str, int]:
    """Returns the frame of the result `at` which something starts, and that `until` it plays."""
    return {"at": round(position.start * rate), "until": round(position.end * rate)}


def music_json(music: Path, mix: DraftResult | None) -> Json:
    """Describes the music: where it plays and how loud, and its beats, all in frames."""
    if mix is None:
        return {"name": music.name, "beds": [], "beats": [], "bars": []}
    rate = mix.rate
    beds = [
        frames_json(Span(bed.at, bed.at + bed.span.duration), rate)
        | {"gain": [[round(key.seconds * rate), round(key.gain, 3)] for key in bed.gain]}
        for bed in mix.beds
    ]
    beats, bars = ([round(time * rate) for time in times] for times in (mix.beats, mix.bars))
    return {"name": music.name, "beds": beds, "beats": beats, "bars": bars}
