"""Stands in for the pretrained networks, so that tests of caching need no download."""

import zlib
from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from nextcut_engine.analysis import audio_features, voice_activity
from nextcut_engine.arrays import l2_normalize
from nextcut_engine.encoders.flan_t5 import TitleCandidate
from nextcut_engine.encoders.hub import WHISPERS
from nextcut_engine.encoders.minilm import TEXT_EMBEDDING_DIM
from nextcut_engine.encoders.resnet import EMBEDDING_DIM, TEXTURE_DIM
from nextcut_engine.encoders.vad import VAD_WINDOW_SAMPLES
from nextcut_engine.text.words import Word


def embed(items, size):
    """Returns a unit vector for each text or image. Only equal items get similar ones."""
    seeds = (zlib.crc32(np.asarray(item).tobytes()) for item in items)
    vectors = np.float32([np.random.default_rng(seed).random(size) ** 8 for seed in seeds])
    return l2_normalize(vectors.reshape(-1, size))


@contextmanager
def stub_voice_detector():
    """Makes everything that is not silent count as speech."""

    def speech_probability(samples):
        windows = np.pad(samples, (0, -len(samples) % VAD_WINDOW_SAMPLES))
        return np.float32(np.abs(windows).reshape(-1, VAD_WINDOW_SAMPLES).max(1) > 0.01)

    with pytest.MonkeyPatch.context() as patch:
        for module in (audio_features, voice_activity):
            patch.setattr(module, "speech_probability", speech_probability)
        yield


class StubEncoders:
    """Has the networks of `Encoders`, and counts in `calls` how often each one runs.

    `hear` returns the words in a clip's samples. By default, every clip has the same three.
    """

    def __init__(self, hear=None):
        self.calls = Counter()
        batcher = SimpleNamespace(size=8)
        self.resnet = SimpleNamespace(
            batcher=batcher,
            encode_with_textures=self._counted(
                "resnet", lambda images: (embed(images, EMBEDDING_DIM), embed(images, TEXTURE_DIM))
            ),
        )
        siglip = self._counted("siglip", lambda items: embed(items, 768))
        self.siglip = SimpleNamespace(batcher=batcher, encode_images=siglip, encode_texts=siglip)
        self.minilm = SimpleNamespace(
            encode=self._counted("minilm", lambda texts: embed(texts, TEXT_EMBEDDING_DIM)),
            encode_in_context=self._counted(
                "context", lambda texts: embed(texts, TEXT_EMBEDDING_DIM)
            ),
            judge_openings=self._counted(
                "openings", lambda passages: 4 * embed(map(" ".join, passages), 4)[:, 0] - 2
            ),
            # The longer a word, the rarer.
            surprisals=self._counted(
                "surprisals", lambda words: np.float32([4 + 2 * len(word) for word in words])
            ),
        )
        # What the title model writes for any prompt, best first.
        self.titles, self.prompts = ["A first title", "Another one"], []
        self.flan_t5 = SimpleNamespace(write=self._counted("flan_t5", self._write_titles))
        words = [
            Word(n / 2, (n + 1) / 2, text) for n, text in enumerate([" One", " two", " three"])
        ]
        whisper = SimpleNamespace(
            transcribe=self._counted(
                "whisper", lambda clips: [hear(c) if hear else words for c in clips]
            ),
            translate_to_english=self._counted("whisper", lambda _: "One two three"),
        )
        self.whisper = dict.fromkeys(WHISPERS, whisper)
        # The seconds of a clip in which each word is heard. It attends to no other word.
        self.heard = {}
        self.word_attention = SimpleNamespace(attend=self._attend)

    def _attend(self, samples, words, task):
        self.calls["word attention"] += 1
        attention = np.zeros((len(words), 1, 1500), np.float32)
        for row, word in zip(attention, words, strict=True):
            first, end = (round(50 * time) + 1 for time in self.heard.get(word.strip(), (0, 0)))
            row[0, first:end] = 1 / max(1, end - first)
        return list(attention)

    def _write_titles(self, prompts):
        self.prompts += prompts
        return [[TitleCandidate(text, -n) for n, text in enumerate(self.titles)] for _ in prompts]

    def _counted(self, name, function):
        def run(inputs, *_):
            self.calls[name] += 1
            return function(inputs)

        return run
