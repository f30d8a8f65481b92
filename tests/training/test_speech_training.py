"""Tests the recipe for the filler classifier and the phonetic projection."""

import numpy as np
import safetensors.numpy

from nextcut_engine.encoders.speech import PHONETIC_DIM, SpeechHeads
from nextcut_training.speech.augment import splice_fillers, vary
from nextcut_training.speech.clips import SpeechClip, speakers_of
from nextcut_training.speech.heads import EncodedClip, fit_heads


def test_the_labels_follow_the_fillers_through_every_variation():
    rng, is_filler = np.random.default_rng(0), np.arange(160_000) // 8000 == 3
    samples = np.where(is_filler, np.sin(np.arange(160_000) / 5), 0).astype(np.float32)
    clip = SpeechClip("a", samples, is_filler, tuple(range(0, 160_000, 12_000)))
    for _ in range(5):
        varied = vary(splice_fillers(clip, rng), [rng.normal(size=1000)], rng)
        assert varied.is_filler.mean() > 1.5 * is_filler.mean()
        assert varied.samples[varied.is_filler].std() > 4 * varied.samples[~varied.is_filler].std()


def test_the_heads_find_fillers_and_ignore_what_all_states_share(tmp_path):
    rng = np.random.default_rng(0)

    def clip():
        is_filler, states = rng.random(3000) < 0.1, 5 + rng.normal(size=(3000, 160))
        states[:, 0] += 8 * is_filler
        states[:, 1] *= 30
        return EncodedClip("a", states.astype(np.float32), is_filler, np.ones(3000, bool))

    safetensors.numpy.save_file(fit_heads([clip()]), tmp_path / "heads")
    heads, unseen = SpeechHeads(tmp_path / "heads"), clip()
    assert np.mean((heads.filler_logits(unseen.states) > 0) == unseen.is_filler) > 0.98
    vectors = heads.phonetic_vectors(unseen.states)
    assert vectors.shape[1] == PHONETIC_DIM
    assert np.abs(np.sum(vectors[1:] * vectors[:-1], 1)).mean() < 0.1


def test_the_meetings_of_a_series_are_held_out_together():
    names = "ami_EN2001a", "ami_EN2001e", "ami_EN2002a", "solo_take1", "solo_ums"
    assert [*map(speakers_of, names)] == ["ami_EN2001"] * 2 + ["ami_EN2002", "solo", "solo"]
