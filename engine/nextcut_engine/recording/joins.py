"""Where a recording's picture cuts, dissolves or fades."""

from fractions import Fraction
from itertools import pairwise

from nextcut_engine.analysis.library import Library, widened
from nextcut_engine.recording.pieces import Piece, Pieces, within
from nextcut_engine.task import Task
from nextcut_proto.time import DEFAULT_RATE, Span, first_frame_from

# A dissolve is recognised only if enough of it is seen.
_DISSOLVE_MARGIN = Fraction(1)
# A cut is known by standing out from the changes around it.
_CUT_MARGIN = Fraction(1, 3)
_STEP = Fraction(1, 4)


def joins_in(
    library: Library, recording: Pieces, span: Span, task: Task, may_dissolve: bool = True
) -> list[Span]:
    """What lies between two shots, if it touches the span: nothing at a cut, or a transition."""
    margin = _DISSOLVE_MARGIN if may_dissolve else _CUT_MARGIN
    around = Span(span.start - margin, span.end + margin)
    rate, pieces = recording.rate or DEFAULT_RATE, within(recording.pictures, around)
    shots = [shot for piece in pieces for shot in _shots(library, piece, rate, task)]
    joins = (Span(a.end, b.start) for a, b in pairwise(shots) if a.end <= b.start)
    return [join for join in joins if join.start <= span.end and join.end >= span.start]


def _shots(library: Library, piece: Piece, rate: Fraction, task: Task) -> list[Span]:
    if piece.media.info.is_photo or not 0 < piece.speed <= 4:
        return [piece.position]
    found = library.exact_of_only(piece.media, widened(piece.media, piece.span, _STEP), task).shots
    parts = (part for shot in found if (part := shot.overlap(piece.span)))
    return [
        Span(*(first_frame_from(piece.position_of(t), rate) / rate for t in (part.start, part.end)))
        for part in parts
    ]
