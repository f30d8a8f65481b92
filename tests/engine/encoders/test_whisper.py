"""Tests the Whisper backend that runs on GPUs, on the CPU."""

import numpy as np
import pytest

import talks
from clips import SOUND_RATE
from nextcut_engine.encoders.hub import WHISPERS
from nextcut_engine.encoders.whisper import TransformersBackend
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from talks import LINES


@pytest.mark.parametrize("prompt", ["", "Xamarin, Blazor."])
def test_the_whisper_for_gpus_hears_the_same_words(speak, prompt):
    samples, cues = talks.synthesise_talk(speak, LINES[13:15])
    clip = samples[:: SOUND_RATE // SAMPLE_RATE].astype(np.float32)
    (words,) = TransformersBackend(WHISPERS["tiny"].fetch(Task())).transcribe(
        [clip], None, "transcribe", prompt
    )
    assert not any("Xamarin" in word.text for word in words)
    (rings,) = (word for word in words if "further" in word.text)
    assert cues[1][0] < rings.start < cues[1][0] + 1.5
