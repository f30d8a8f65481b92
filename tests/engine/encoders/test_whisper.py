"""Tests the Whisper backend that runs on GPUs, on the CPU, and the retry that all devices share."""

from types import SimpleNamespace

import numpy as np

import talks
from clips import SOUND_RATE
from nextcut_engine.encoders import whisper
from nextcut_engine.encoders.hub import WHISPERS
from nextcut_engine.encoders.whisper import TransformersBackend
from nextcut_engine.media.audio import SAMPLE_RATE
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.words import distribute_words, join_words, split_words
from talks import LINES


def test_the_whisper_for_gpus_hears_the_same_words(speak):
    samples, cues = talks.synthesise_talk(speak, LINES[13:15])
    clip = samples[:: SOUND_RATE // SAMPLE_RATE].astype(np.float32)
    backend, kept_attention = TransformersBackend(WHISPERS["tiny"].fetch(Task()), "cpu"), []
    backend._pipeline.model.get_encoder().register_forward_hook(
        lambda _, __, output: kept_attention.append(output.attentions)
    )
    (words,) = backend.transcribe([clip], None, "transcribe", "Xamarin, Blazor.", 6)
    assert not any("Xamarin" in word.text for word in words)
    (rings,) = (word for word in words if "further" in word.text)
    assert cues[1][0] < rings.start < cues[1][0] + 1.5
    assert kept_attention and not any(kept_attention)
    encoder = backend._pipeline.model.get_encoder()
    assert encoder.layers[-1].self_attn.config._attn_implementation == "sdpa"


def test_only_a_clip_whose_text_loops_is_decoded_again():
    def transcribe(clips, language, whisper_task, prompt="", no_repeat_tokens=0):
        texts = ["Once more."] if no_repeat_tokens else clips
        return [distribute_words(split_words(text), 0, 9) for text in texts]

    backend = SimpleNamespace(transcribe=transcribe)
    clips = [" ".join(LINES[:4]), "and so on " * 20, ""]
    results = whisper.words_in(backend, "cuda", clips, "en", "transcribe", "")
    assert list(map(join_words, results)) == [clips[0], "Once more.", ""]
