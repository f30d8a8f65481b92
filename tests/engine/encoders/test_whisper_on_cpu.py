"""Tests that the CPU can take over the large Whisper from a GPU."""

from types import SimpleNamespace

import numpy as np
import pytest

from nextcut_engine.encoders.whisper import FasterWhisperBackend


# The fast tests cannot import faster-whisper.
@pytest.mark.slow
def test_the_spectrogram_has_as_many_bands_as_the_model_takes(monkeypatch, tmp_path):
    model = SimpleNamespace(model=SimpleNamespace(n_mels=128))
    monkeypatch.setattr("faster_whisper.WhisperModel", lambda *_, **__: model)
    FasterWhisperBackend(tmp_path, 1)
    assert len(model.feature_extractor(np.zeros(16_000, np.float32))) == 128
