"""Tests which speech model transcribes what, with stubs for the models and for the GPU."""

import wave
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from nextcut.cli.display import MESSAGES
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.encoders import gpu_worker, hub
from nextcut_engine.encoders.gpu_process import GpuError
from nextcut_engine.encoders.hub import WHISPERS, HubModel
from nextcut_engine.jobs.downloads import list_downloads
from nextcut_engine.recording import speech_model
from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.composition import open_composition
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import Word
from nextcut_proto.errors import BadRequestError, ModelUnavailableError
from nextcut_proto.values import DownloadsRequest, ModelRole, StorySource
from stub_encoders import stub_voice_detector

SAMPLE_RATE = 16_000
# The fast tests refuse this method, since it usually goes online.
FETCH = HubModel.fetch
# A recording has bursts of noise, whose peak says which language they stand for.
PEAKS = {"en": 3000, "de": 6000, "ja": 9000}


class Models:
    """Each model writes its own name, and `calls` lists those that ran, with their language."""

    def __init__(self):
        self.calls, self.unavailable, self.detections = [], set(), 0
        # The part of a clip that a model writes down, unless it gets that part alone.
        self.heard_seconds = 30
        self.whisper = {size: self._model(size) for size in WHISPERS}
        self.parakeet = self._model("parakeet")
        self.spoken_language = SimpleNamespace(detect=self._detect)

    def _model(self, name):
        def transcribe(clips, language, *_):
            if name in self.unavailable:
                raise ModelUnavailableError("There is no connection.")
            self.calls.append((name, language))
            ends = [min(len(clip) / SAMPLE_RATE, self.heard_seconds) for clip in clips]
            return [[Word(t, t + 0.5, f" {name}") for t in np.arange(0, e, 0.5)] for e in ends]

        return SimpleNamespace(transcribe=transcribe)

    def _detect(self, clip, _):
        self.detections += 1
        heard = min(PEAKS, key=lambda code: abs(PEAKS[code] - 32768 * clip.max()))
        return dict.fromkeys(speech_model.PARAKEET_LANGUAGES | {"ja"}, 0.0) | {heard: 1.0}


@pytest.fixture(autouse=True)
def computer(monkeypatch):
    """A computer without a GPU, a setting or any download."""
    state = SimpleNamespace(gpu_gigabytes=0)
    monkeypatch.delenv("NEXTCUT_SPEECH_MODEL")
    monkeypatch.setattr(speech_model, "gpu_gigabytes", lambda: state.gpu_gigabytes)
    monkeypatch.setattr(speech_model, "try_gpu", lambda _: None)
    with stub_voice_detector(), monkeypatch.context() as patch:
        patch.setattr(HubModel, "local_folder", lambda _: None)
        yield state


@pytest.fixture
def store(tmp_path):
    return AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=Models())


@pytest.fixture
def transcribe(store, tmp_path):
    """Takes (language, seconds) for each chunk, and returns the models that wrote them in turn."""

    def run(*chunks, **options):
        noise, path = np.random.default_rng(0), tmp_path / "talk.wav"
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            for language, seconds in chunks:
                peak = PEAKS[language]
                file.writeframes(noise.integers(-peak, peak, seconds * SAMPLE_RATE, "i2").tobytes())
                file.writeframes(bytes(2 * 6 * SAMPLE_RATE))
        recording = open_composition(store, StorySource(path, **options), Task())
        texts = [word.text for word in AudioAnalysis.of(store, recording, Task()).transcript.words]
        return [
            one.strip() for one, before in zip(texts, ["", *texts], strict=False) if one != before
        ]

    return run


@pytest.mark.parametrize(
    ("spoken", "options", "gpu_gigabytes", "call", "detections"),
    [
        ("de", {}, 0, ("parakeet", "de"), 1),
        ("ja", {}, 0, ("small", ""), 1),
        ("de", {"language": "de"}, 0, ("parakeet", "de"), 1),
        ("en", {"language": "de"}, 0, ("small", "de"), 1),
        ("en", {"language": "ja"}, 0, ("small", "ja"), 0),
        ("en", {"speech_model": "base"}, 0, ("base", ""), 0),
        ("en", {"speech_model": "parakeet", "language": "de"}, 0, ("parakeet", "de"), 1),
        ("en", {}, 4, ("parakeet", "en"), 1),
        ("en", {}, 8, ("large-v3-turbo", ""), 0),
        ("ja", {"language": "ja"}, 8, ("large-v3-turbo", "ja"), 0),
        ("en", {"speech_model": "small"}, 8, ("small", ""), 0),
        ("en", {"speech_model": "parakeet"}, 8, ("parakeet", "en"), 1),
    ],
)
def test_the_model_suits_the_language_and_the_device(
    transcribe, store, computer, spoken, options, gpu_gigabytes, call, detections
):
    computer.gpu_gigabytes = gpu_gigabytes
    assert transcribe((spoken, 4), (spoken, 5), **options) == [call[0]]
    assert (store.encoders.calls, store.encoders.detections) == ([call], detections)


@pytest.mark.parametrize(
    ("odds", "expected"),
    [({"cs": 0.4, "sk": 0.35, "ja": 0.1}, "parakeet"), ({"sv": 0.55, "no": 0.35}, "small")],
)
def test_only_a_doubt_about_an_unknown_language_calls_for_whisper(
    transcribe, store, odds, expected
):
    unheard = dict.fromkeys(speech_model.PARAKEET_LANGUAGES, 0.0)
    store.encoders.spoken_language.detect = lambda *_: unheard | odds
    assert transcribe(("en", 4)) == [expected]


def test_a_low_limit_on_gpu_memory_rules_out_the_large_model(transcribe, computer, monkeypatch):
    computer.gpu_gigabytes = 24
    monkeypatch.setenv("NEXTCUT_GPU_MB", "2000")
    assert transcribe(("en", 4)) == ["parakeet"]


def test_parakeet_is_refused_for_a_language_that_it_does_not_know(transcribe):
    with pytest.raises(BadRequestError, match="does not know the language ja"):
        transcribe(("ja", 4), speech_model="parakeet", language="ja")


def test_the_model_follows_a_change_of_language_also_for_what_it_missed(transcribe, store):
    store.encoders.heard_seconds = 3
    assert transcribe(*[("en", 6)] * 6, *[("ja", 6)] * 2) == ["parakeet", "small"]
    assert [name for name, _ in store.encoders.calls] == ["parakeet", "small"] * 2


def test_a_few_last_words_do_not_change_the_model(transcribe):
    assert transcribe(*[("ja", 3)] * 6, ("en", 3)) == ["small"]


def test_a_cached_transcript_needs_no_device_and_no_model(transcribe, store, monkeypatch):
    transcribe(("en", 4))
    assert transcribe(("en", 4), speech_model="small") == ["small"]
    monkeypatch.delattr(speech_model, "gpu_gigabytes")
    assert transcribe(("en", 4)) == ["parakeet"]
    assert (len(store.encoders.calls), store.encoders.detections) == (2, 1)


def test_an_interrupted_transcription_goes_on_where_it_stopped(transcribe, store):
    chunks, models = [*[("en", 3)] * 6, *[("ja", 6)] * 2], store.encoders
    models.unavailable.add("small")
    with pytest.raises(ModelUnavailableError):
        transcribe(*chunks)
    models.unavailable.clear()
    assert transcribe(*chunks) == ["parakeet", "small"]
    assert (models.calls, models.detections) == ([("parakeet", "en"), ("small", "")], 2)


@pytest.mark.parametrize(
    ("requested", "gpu_gigabytes", "first", "other"),
    [
        ("", 0, "nvidia/parakeet-tdt-0.6b-v3", "openai/whisper-small"),
        ("", 12, "openai/whisper-large-v3-turbo", "openai/whisper-small"),
        ("base", 12, "openai/whisper-base", "openai/whisper-base"),
    ],
)
def test_the_downloads_are_those_that_this_computer_will_use(
    store, computer, requested, gpu_gigabytes, first, other
):
    computer.gpu_gigabytes = gpu_gigabytes
    missing = list_downloads(store, DownloadsRequest(requested), Task()).missing
    by_role = {download.role: download.repository for download in missing}
    assert (by_role[ModelRole.TRANSCRIPTION], by_role[ModelRole.OTHER_LANGUAGES]) == (first, other)


@pytest.mark.parametrize(
    ("failure", "expected"),
    [
        ("AcceleratorError: CUDA error: out of memory", "large-v3-turbo"),
        ("AcceleratorError: CUDA error: no kernel image is available", "parakeet"),
    ],
)
def test_only_a_job_tries_the_gpu_and_a_full_one_keeps_its_model(
    transcribe, store, monkeypatch, failure, expected
):
    def listed():
        missing = list_downloads(store, DownloadsRequest(), Task()).missing
        return next(one.repository for one in missing if one.role is ModelRole.TRANSCRIPTION)

    worker, call = gpu_worker.GpuWorker("cuda"), Mock(side_effect=GpuError(failure))
    monkeypatch.setattr(gpu_worker, "shared_gpu", lambda: worker)
    monkeypatch.setattr(gpu_worker, "call_guarded", call)
    monkeypatch.setattr(gpu_worker, "total_bytes", lambda _: 12e9)
    for name in ("gpu_gigabytes", "try_gpu"):
        monkeypatch.setattr(speech_model, name, getattr(gpu_worker, name))
    assert (listed(), call.call_count) == ("openai/whisper-large-v3-turbo", 0)
    assert transcribe(("en", 4)) == [expected]
    assert (listed(), call.call_count) == (hub.SPEECH_MODELS[expected].repository, 1)


@pytest.mark.parametrize(
    ("name", "offers_small"), [("parakeet", True), ("large-v3-turbo", True), ("small", False)]
)
def test_a_failed_download_of_the_default_names_the_smaller_model(monkeypatch, name, offers_small):
    monkeypatch.setattr(hub, "download_weights", Mock(side_effect=ConnectionError))
    with pytest.raises(ModelUnavailableError) as caught:
        FETCH(hub.SPEECH_MODELS[name], Task())
    assert ("--speech-model small" in MESSAGES.error(caught.value)) == offers_small
    assert "doctor --download" in MESSAGES.error(caught.value)


def test_a_card_that_its_driver_cannot_describe_counts_as_none(monkeypatch):
    monkeypatch.setattr(gpu_worker, "shared_gpu", lambda: gpu_worker.GpuWorker("cuda"))
    monkeypatch.setattr(gpu_worker, "total_bytes", Mock(side_effect=RuntimeError("CUDA error")))
    assert gpu_worker.gpu_gigabytes() == 0
