"""Drafts a first cut or a talk's cutaways, around the shots that the user has pinned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

from nextcut.client.engine import Engine
from nextcut.files.backups import is_unchanged_output
from nextcut.files.bins import Bin
from nextcut.formats.read import is_timeline
from nextcut.projects.shot_choices import FirstCut, Take
from nextcut.timeline.times import ZERO, FrameGrid
from nextcut.workflows.arranging import rearranging
from nextcut.workflows.arranging.arrangement import Arrangement, PlacedTake
from nextcut.workflows.arranging.places import Place
from nextcut.workflows.cutaways.job import CutawayJob, why
from nextcut.workflows.draft.job import DraftJob, DraftOptions
from nextcut_proto.cutaways import Cutaway
from nextcut_proto.drafts import DraftResult, DraftShot, PinnedShot
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.time import Span
from nextcut_proto.values import MediaRange, Skipped, StorySource

# A draft that is shorter than the last by more than this has run out of footage.
_SLACK_SECONDS = 2
_SAME_AGAIN = "The footage has too little else, so some shots have come back."


@dataclass(frozen=True)
class Redrafted:
    """The arrangement after drafting, and what the user should know about it."""

    arrangement: Arrangement
    notes: tuple[str, ...]
    skipped: tuple[Skipped, ...]


def draft_first_cut(
    arrangement: Arrangement, wish: FirstCut, bin: Bin, engine: Engine
) -> Redrafted:
    """Cuts the bin into the film of an empty edit. Pinned shots stay, in their order.

    If the same wish has been drafted before, the other shots differ as far as the footage allows.
    """
    edit = arrangement.edit
    place = Place(edit.new_draft(ZERO, "shots"))
    draft, shots = place.draft_in(arrangement.drafts), _film(arrangement)
    pinned = [shot for shot in shots if shot.take.is_pinned]
    others = tuple(shot.take.range for shot in shots if not shot.take.is_pinned)
    in_use = [take.range for run in arrangement.cutaways for take in run.draft.accepted]
    # An earlier result that was rendered into the folder is not footage.
    bin = replace(bin, files=tuple(filterfalse(is_unchanged_output, bin.files)) or bin.files)
    job = _draft_job(arrangement, wish, bin, FrameGrid.from_timeline(edit.document.timeline))
    seen = tuple(dict.fromkeys((*draft.passed_over, *others))) if wish.is_drafted else ()

    def cut(excluded: Iterable[MediaRange]) -> DraftResult:
        return job.cut(engine, list(map(_as_pinned, pinned)), [*in_use, *excluded], bin.rejected)

    result, notes = None, list[str]()
    length = shots[-1].position.end if shots else ZERO
    for excluded in filter(None, dict.fromkeys((seen, others if seen else ()))):
        try:
            if (result := cut(excluded)).duration >= length - _SLACK_SECONDS:
                break
        except NothingFoundError:
            pass
        result, notes = None, [_SAME_AGAIN]
    result = result or cut(())
    edit.media_info.update((shot.media.path, shot.media) for shot in result.shots)
    kept = iter(shot.take for shot in pinned)
    rest = rearranging.remove(arrangement, {s.take.key for s in shots if not s.take.is_pinned})
    new = iter(rearranging.with_new_keys(rest, [_take(s) for s in result.shots if not s.is_pinned]))
    accepted = tuple(next(kept if shot.is_pinned else new) for shot in result.shots)
    draft = replace(draft, accepted=accepted, passed_over=seen)
    drafted = rearranging.with_drafts(arrangement, [draft])
    return Redrafted(drafted, (*notes, *result.notes), result.skipped)


def mix_film(arrangement: Arrangement, wish: FirstCut, engine: Engine) -> DraftResult | None:
    """Returns the film's shots with their levels, the music and its beats, if it has music."""
    shots = _film(arrangement)
    if not (wish.music and shots):
        return None
    arrangement.edit.check_online([shot.take for shot in shots])
    bin = Bin(tuple(dict.fromkeys(shot.take.path for shot in shots)))
    job = _draft_job(arrangement, wish, bin, arrangement.grid)
    return job.mix(engine, list(map(_as_pinned, shots)))


def draft_cutaways(arrangement: Arrangement, bin: Bin, engine: Engine) -> Redrafted:
    """Covers the edit's talk with cutaways. Pinned ones stay, and no other is put over them."""
    edit = arrangement.edit
    loose = [t for run in arrangement.cutaways for t in run.draft.accepted if not t.is_pinned]
    rest = rearranging.remove(arrangement, {take.key for take in loose})
    path = edit.document.path
    # A video is opened as itself, so that its subtitles and corrections are found.
    document = edit.copy_document() if is_timeline(path) else None
    talk = StorySource(path, speech_model=edit.job.options.speech_model)
    job = CutawayJob(talk, engine, edit.read_options, document)
    used = (*bin.declined, *(take.range for take in rest.takes))
    found = job.find(replace(bin, declined=used), engine)
    free = [cutaway for cutaway in found.cutaways if _is_free(rest, cutaway)]
    takes, drafts = rearranging.with_new_keys(rest, list(map(_cutaway_take, free))), []
    for cutaway, take in zip(free, takes, strict=True):
        edit.media_info[take.path] = cutaway.media
        at = round(cutaway.at * rest.grid.rate) / rest.grid.rate
        draft = Place(edit.new_draft(at, "cutaways")).draft_in(rest.drafts)
        drafts.append(replace(draft, accepted=(*draft.accepted, take)))
    return Redrafted(rearranging.with_drafts(rest, drafts), found.notes, found.skipped)


def _is_free(arrangement: Arrangement, cutaway: Cutaway) -> bool:
    position = Span(ZERO, cutaway.span.duration).shifted(arrangement.result_time(cutaway.at))
    return not any(run.position.overlap(position) for run in arrangement.placed)


def _cutaway_take(cutaway: Cutaway) -> Take:
    reasons = tuple(filter(None, (why(cutaway), cutaway.words and f'over "{cutaway.words}"')))
    span = cutaway.span
    return Take(cutaway.media.path, span, span.middle, None, reasons, is_pinned=False)


def _film(arrangement: Arrangement) -> Sequence[PlacedTake]:
    """Returns the shots of an empty edit's film, which start with the timeline."""
    if not arrangement.edit.is_empty:
        return ()
    return next((run.shots for run in arrangement.shots if run.draft.at == 0), ())


def _draft_job(
    arrangement: Arrangement, wish: FirstCut, bin: Bin, grid: FrameGrid | None
) -> DraftJob:
    job = arrangement.edit.job
    rate = grid.rate if grid else None
    model, speech_model = job.options.model, job.options.speech_model
    options = DraftOptions(wish.seconds, wish.about, wish.music, None, rate, model, speech_model)
    return DraftJob(bin, job.document.path, options)


def _as_pinned(shot: PlacedTake) -> PinnedShot:
    """Describes a shot with just the length that it has in the result."""
    source = shot.source_range
    start = ZERO if source.media.is_photo else shot.take.span.start
    span = Span(start, start + source.duration)
    return PinnedShot(shot.take.path, span, not shot.with_audio, shot.position.start)


def _take(shot: DraftShot) -> Take:
    path, span = shot.media.path, shot.span
    return Take(path, span, span.middle, shot.scale, shot.reasons, is_pinned=False, is_timed=True)
