"""Tests the voice detector against the code of the package that its weights come with."""

import subprocess
import sys

import numpy as np
import pytest

from nextcut_engine.encoders import vad

pytestmark = pytest.mark.slow


def test_it_gives_what_faster_whisper_gives_in_any_batches(monkeypatch):
    from faster_whisper.vad import get_vad_model

    monkeypatch.setattr(vad, "_WINDOWS_PER_BATCH", 7)
    samples = np.random.default_rng(0).normal(0, 0.1, 20 * vad.VAD_WINDOW_SAMPLES).astype("f4")
    ours = vad.speech_probability(samples)
    assert ours == pytest.approx(get_vad_model()(samples).ravel(), abs=1e-6)


def test_it_keeps_ctranslate2_out_of_the_engine():
    program = (
        "import sys, numpy; from nextcut_engine.encoders import registry, vad;"
        "vad.speech_probability(numpy.zeros(600, 'f4')); sys.exit('ctranslate2' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
