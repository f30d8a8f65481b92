"""Chooses the speech model for each part of a recording, by the device and the language."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from nextcut_engine.analysis.catalog import SPOKEN_LANGUAGE
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Arrays, Floats
from nextcut_engine.encoders.gpu_worker import gpu_gigabytes, try_gpu
from nextcut_engine.encoders.hub import (
    GPU_WHISPER,
    PARAKEET_NAME,
    SPEECH_MODELS,
    USUAL_WHISPER,
    HubModel,
)
from nextcut_engine.encoders.parakeet import PARAKEET_LANGUAGES
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.gpu_memory import network_bytes
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import BadRequestError

# The large model needs this much of a GPU's memory, and on a smaller GPU the editor leaves less.
_GPU_WHISPER_BYTES, _MIN_GPU_GIGABYTES = 2 * 10**9, 7.5
# The detector hears up to so many clips, and stops once one language is this likely.
_MAX_DETECTED_CLIPS, _SURE = 3, 0.8
# Parakeet writes nonsense for a language that it does not know, so one of its own must be this many
# times as likely as any other.
_MIN_PARAKEET_ODDS = 2
# A change of language is not believed on less audio than this.
_MIN_CHANGE_SAMPLES = 10 * SAMPLE_RATE


class ModelChoice(NamedTuple):
    """A key of `SPEECH_MODELS`, and the language to give that model. Whisper needs none."""

    name: str
    language: str


def possible_models(requested: str) -> list[HubModel]:
    """Returns every model that `choose_model` may name, on any device."""
    names = [requested] if requested else [PARAKEET_NAME, USUAL_WHISPER, GPU_WHISPER]
    return [SPEECH_MODELS[name] for name in names]


def first_choice(requested: str, task: Task | None) -> str:
    """Returns the model that is requested, or else the one that transcribes English here.

    With a task, a GPU that is large enough is tried first. Without one, it is trusted to work.
    """
    if requested:
        return requested
    if task and _fits_the_gpu():
        try_gpu(task)
    return GPU_WHISPER if _fits_the_gpu() else PARAKEET_NAME


def _fits_the_gpu() -> bool:
    return network_bytes() >= _GPU_WHISPER_BYTES and gpu_gigabytes() >= _MIN_GPU_GIGABYTES


def choose_model(
    store: AnalysisStore,
    requested: str,
    language: str,
    clips: Sequence[Floats],
    previous: ModelChoice | None,
    task: Task,
) -> ModelChoice:
    """Returns the model for some clips of speech. `requested` and `language` may be empty.

    Parakeet cannot be told a language, so it is the default only if the detector hears the one that
    is given. `previous` is the choice for the speech before these clips.
    """
    if (name := first_choice(requested, task)) != PARAKEET_NAME:
        return ModelChoice(name, language)
    suitable = PARAKEET_LANGUAGES & {language} if language else PARAKEET_LANGUAGES
    if requested and not suitable:
        reason = f"does not know the language {language}. Choose {USUAL_WHISPER}."
        raise BadRequestError(reason, option="speech_model", value=requested)
    if not suitable:
        return ModelChoice(USUAL_WHISPER, language)
    if previous and sum(map(len, clips)) < _MIN_CHANGE_SAMPLES:
        return previous
    odds = _language_odds(store, clips, task)
    likeliest = max(sorted(suitable), key=odds.__getitem__)
    rival = max(odds[code] for code in odds.keys() - suitable)
    if requested or odds[likeliest] > _MIN_PARAKEET_ODDS * rival:
        return ModelChoice(PARAKEET_NAME, likeliest)
    return ModelChoice(USUAL_WHISPER, language)


def _language_odds(store: AnalysisStore, clips: Sequence[Floats], task: Task) -> dict[str, float]:
    """Returns each language's mean probability in the longest few clips."""
    heard: list[dict[str, float]] = []
    for clip in sorted(clips, key=len, reverse=True)[:_MAX_DETECTED_CLIPS]:
        heard.append(_detect(store, clip, task))
        odds = {code: sum(one[code] for one in heard) / len(heard) for code in heard[0]}
        if max(odds.values()) >= _SURE:
            break
    return odds


def _detect(store: AnalysisStore, clip: Floats, task: Task) -> dict[str, float]:
    def compute() -> Arrays:
        odds = store.encoders.spoken_language.detect(clip, task)
        return {"codes": list(odds), "odds": list(odds.values())}

    digest = hashlib.sha256(clip.tobytes()).hexdigest()
    entry = store.get_or_compute(SPOKEN_LANGUAGE, [], compute, task, [digest])
    return dict(zip(entry["codes"].tolist(), entry["odds"].tolist(), strict=True))
