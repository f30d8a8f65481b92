"""Runs the steps of a draft request in order."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.draft.beat_cuts import cut_on_beats
from nextcut_engine.draft.footage import Footage, load_footage
from nextcut_engine.draft.given_shots import mix_given_shots
from nextcut_engine.draft.moments import MomentFinder
from nextcut_engine.draft.picking import ShotPicker
from nextcut_engine.draft.pins import Pins
from nextcut_engine.draft.planned_shots import PlannedShot
from nextcut_engine.draft.planning import plan_shots
from nextcut_engine.draft.results import place_shots
from nextcut_engine.draft.script import Line, line_sections, lines_of, written_lines
from nextcut_engine.draft.sections import Section, open_with_title_card, scene_sections
from nextcut_engine.draft.soundtrack import Soundtrack
from nextcut_engine.draft.speech import SpeechFinder, transcribe_sentences
from nextcut_engine.draft.timing import fit_cuts
from nextcut_engine.next_shot.query import QueryScores, score_by_query
from nextcut_engine.next_shot.sequence import MIN_SHOT_SECONDS
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import DraftRequest, DraftResult
from nextcut_proto.errors import BadRequestError, NothingFoundError
from nextcut_proto.frame_format import commonest_rate
from nextcut_proto.limits import MAX_MEDIA_HOURS
from nextcut_proto.time import format_clock

_DEFAULT_SECONDS = Fraction(60)
_MAX_LINES = 1000
_RATES = 5, 1000


def make_draft(store: AnalysisStore, request: DraftRequest, task: Task) -> DraftResult:
    """Cuts a bin into a film of the wanted length, or a shorter one if the footage runs out."""
    _check(request)
    model = store.allowlist.check_model_name(request.model)
    soundtrack = Soundtrack.load(store, request, task)
    if request.pinned and not request.bin:
        return mix_given_shots(store, request, soundtrack, task)
    music, voice = soundtrack.music, soundtrack.voice
    default = music.seconds if music else _DEFAULT_SECONDS
    wish = request.seconds or (voice.duration if voice else default)
    lines = _read_lines(store, request, wish, task)
    speech = SpeechFinder(store, task, request.speech_model)
    footage = load_footage(store, request, speech, task)
    pins = Pins.of(request.pinned, footage, speech, wish)
    sections, notes = _make_sections(store, footage, lines, pins, task)

    finder = MomentFinder(store, footage, speech, task)
    picker = ShotPicker(footage, finder, model, pins, is_heard=not voice)
    if music:
        picker = replace(picker, pace=music.pace, beat=music.step)
    stretches = plan_shots(picker, sections, wish)
    planned = [shot for stretch in stretches for shot in stretch.shots]
    if not planned:
        raise NothingFoundError("No shot of the footage lasts a second. Name longer clips.")

    rate = request.rate or commonest_rate(
        (shot.moment.candidate.media.info, shot.moment.length.preferred) for shot in planned
    )
    cuts = [Fraction(0)]
    for stretch in stretches:
        cuts += fit_cuts(stretch.lengths, cuts[-1], stretch.end, rate)
    if music:
        beats = music.beats(music.passes(cuts[-1], rate), rate)
        cuts[1:] = cut_on_beats(stretches, cuts[1:], beats, rate, may_end_early=not voice)
    shots = place_shots(footage, planned, cuts[1:])
    draft = soundtrack.lay_under(store, shots, [s.moment.has_speech for s in planned], rate, task)
    notes += [*speech.notes, *_line_notes(lines, sections, planned), *_length_notes(cuts[-1], wish)]
    skipped = tuple(dict.fromkeys(footage.inputs.skipped + finder.skipped))
    return replace(draft, notes=(*notes, *draft.notes), skipped=skipped)


def _check(request: DraftRequest) -> None:
    seconds, rate = request.seconds, request.rate
    if seconds is not None and not MIN_SHOT_SECONDS <= seconds <= MAX_MEDIA_HOURS * 3600:
        raise BadRequestError(f"A draft lasts from a second to {MAX_MEDIA_HOURS} hours.")
    if rate is not None and not _RATES[0] <= rate <= _RATES[1]:
        raise BadRequestError(f"A draft has from {_RATES[0]} to {_RATES[1]} frames a second.")
    if request.script and request.voice_over:
        raise BadRequestError("Give either the lines of a script or a voice-over, and not both.")


def _read_lines(
    store: AnalysisStore, request: DraftRequest, wish: Fraction, task: Task
) -> list[Line]:
    """Returns the lines of the script or the voice-over. There are none without either."""
    if request.voice_over is None:
        if len(lines := written_lines(request.script)) > _MAX_LINES:
            raise BadRequestError(f"The script has over {_MAX_LINES} lines. Split it.")
        return lines
    if not (lines := lines_of(transcribe_sentences(store, request.voice_over, task), wish)):
        raise NothingFoundError("has no speech to cut to.", path=request.voice_over.path)
    return lines


def _make_sections(
    store: AnalysisStore, footage: Footage, lines: Sequence[Line], pins: Pins, task: Task
) -> tuple[list[Section], list[str]]:
    """Returns the draft's sections, and notes for the user."""
    about, notes = footage.request.about.strip(), []
    if sections := line_sections(store, footage, lines, task) if lines else []:
        notes += ["The script chose the shots, so the subject was not used."] * bool(about)
    elif about:
        scores, notes = score_by_query(store, footage.inputs.index, footage.request, task)
        sections = scene_sections(footage, scores)
    else:
        sections = scene_sections(footage, QueryScores.neutral(len(footage.takes)))
    sections, card_notes = open_with_title_card(footage, sections)
    with_pins = pins.in_lines if sections[-1].line else pins.in_scenes
    return with_pins(sections), notes + card_notes


def _line_notes(
    lines: Sequence[Line], sections: Sequence[Section], planned: Sequence[PlannedShot]
) -> list[str]:
    found = {section.line for section in sections if any(section.scores.matches)}
    shown = {s.section.line for s in planned if s.section.scores.matches[s.moment.row]}
    return [
        f'There is no time, or no unused shot, for "{text}".'
        if text in found
        else f'No shot shows "{text}".'
        for text in dict.fromkeys(line.text for line in lines)
        if text not in shown
    ]


def _length_notes(seconds: Fraction, wish: Fraction) -> list[str]:
    if abs(seconds - wish) <= 1:
        return []
    why = "there is no more footage for it that does not repeat a shot"
    why = why if seconds < wish else "its pinned shots need that long"
    return [f"The draft lasts {format_clock(seconds)}, and not {format_clock(wish)}: {why}."]
