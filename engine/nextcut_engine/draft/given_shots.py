"""Makes a draft of the pinned shots alone, which chooses nothing and decodes no picture."""

from fractions import Fraction

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.draft.footage import features_of_pin
from nextcut_engine.draft.results import pinned_shot
from nextcut_engine.draft.soundtrack import Soundtrack
from nextcut_engine.draft.speech import SpeechFinder
from nextcut_engine.draft.timing import Length
from nextcut_engine.runtime.task import Task
from nextcut_proto.drafts import DraftRequest, DraftResult, DraftShot
from nextcut_proto.frame_format import commonest_rate


def mix_given_shots(
    store: AnalysisStore, request: DraftRequest, soundtrack: Soundtrack, task: Task
) -> DraftResult:
    """Places the request's pinned shots end to end, and gives them their beds and levels."""
    takes = [features_of_pin(store, pin, task) for pin in request.pinned]
    rate = request.rate or commonest_rate((t.media.info, float(t.span.duration)) for t in takes)
    shots: list[DraftShot] = []
    for pin, take in zip(request.pinned, takes, strict=True):
        at = shots[-1].position.end if shots else Fraction(0)
        _, frames = Length.fixed(pin.span.duration).frames(rate)
        shots.append(pinned_shot(pin, take, at, frames / rate))
    speech = SpeechFinder(store, task)
    have_speech = [speech.spoken_among(take.media, [take.span])[0] for take in takes]
    return soundtrack.lay_under(store, shots, have_speech, rate, task)
