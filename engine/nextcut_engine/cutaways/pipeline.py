"""Runs the steps of a request for cutaways in order."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.cutaways.cuts import Cuts
from nextcut_engine.cutaways.footage import Footage
from nextcut_engine.cutaways.placing import Lack, Placer
from nextcut_engine.cutaways.speaker import find_speaker
from nextcut_engine.cutaways.spoken import SpokenText
from nextcut_engine.next_shot.mentions import Mention, find_mentions
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import Composition, open_composition
from nextcut_engine.runtime.task import Task
from nextcut_proto.cutaways import CutawaysRequest, CutawaysResult, JumpCuts
from nextcut_proto.errors import BadRequestError, NothingFoundError
from nextcut_proto.time import format_clock
from nextcut_proto.values import MediaRange

_MAX_LISTED = 8
_NOTES = {
    Lack.SHOT: "No unused shot of two seconds or more is left for {}.",
    Lack.ROOM: "Another cutaway, or the talk's own B-roll, leaves no room at {}.",
}


def find_cutaways(store: AnalysisStore, request: CutawaysRequest, task: Task) -> CutawaysResult:
    """Returns the footage to show over a talk, and where."""
    if request.source.is_subtitles:
        raise BadRequestError("is subtitles. Name the video.", path=request.source.path)
    recording = open_composition(store, request.source, task)
    return recording.run_skipping_broken_clips(lambda rest: _cover(store, rest, request, task))


def _cover(
    store: AnalysisStore, recording: Composition, request: CutawaysRequest, task: Task
) -> CutawaysResult:
    audio = AudioAnalysis.of(store, recording, task)
    if not audio.transcript.words:
        lacks = "sound" if audio.features is None else "speech"
        raise NothingFoundError(f"has no {lacks} and no subtitles.", path=recording.source.path)
    speaker = find_speaker(store, recording, audio.transcript.words, task)
    shown = (MediaRange(clip.media.path, clip.span) for clip in recording.video_clips)
    footage = Footage(store, replace(request, used=(*request.used, *shown)), speaker.setups, task)
    text = SpokenText(store, audio, task.silent())
    sentences = [sentence.text for sentence in text.sentences]
    mentions = find_mentions(store, sentences, footage.pictures, task.new_progress())
    cuts = Cuts(store, recording, speaker.clips, task.silent())
    placer = Placer(recording, speaker, cuts, text, footage, task.new_progress())
    unplaced = placer.show(mentions)
    if request.jump_cuts is not JumpCuts.NONE:
        placer.hide_jump_cuts(mentions, with_anything=request.jump_cuts is JumpCuts.ALL)
    cutaways = placer.cutaways()
    notes = [
        *audio.transcript.notes,
        *_notes_on_mentions(mentions, unplaced, text, has_footage=bool(len(footage.pictures))),
        *_notes_on_jump_cuts(placer.visible_jump_cuts(), request.jump_cuts),
    ]
    return CutawaysResult(tuple(cutaways), tuple(notes), (*recording.skipped, *footage.skipped))


def _notes_on_mentions(
    mentions: Sequence[Mention],
    unplaced: Mapping[Mention, Lack],
    text: SpokenText,
    has_footage: bool,
) -> Iterator[str]:
    if not has_footage:
        yield "The bin has no footage that is unused and shows something other than the speaker."
    elif not mentions:
        yield "Nothing in the bin clearly shows what is talked about."
    for lack, note in _NOTES.items():
        places = [
            f"'{mention.words}' at {format_clock(Fraction(text.sentences[mention.sentence].start))}"
            for mention in mentions
            if unplaced.get(mention) is lack
        ]
        if places:
            yield note.format(_listed(places))


def _notes_on_jump_cuts(visible: Sequence[Fraction], wanted: JumpCuts) -> Iterator[str]:
    if visible and wanted is not JumpCuts.NONE:
        lacking = "footage that suits the talk" if wanted is JumpCuts.SUITED else "footage"
        yield (
            f"Jump cuts still show at {_listed([format_clock(at) for at in visible])}. No more "
            f"{lacking} is left, or the speaker would not be seen between two cutaways."
        )


def _listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(items[:_MAX_LISTED]) + more
