"""Tests that splitting a word with only its own pieces gives what the whole vocabulary does."""

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from nextcut_engine.encoders.minilm_tokenizer import MinilmTokenizer


def test_the_tokens_are_those_of_the_whole_tokenizer(tmp_path):
    rng = np.random.default_rng(0)

    def text(letters, longest):
        return "".join(rng.choice(list(letters), rng.integers(1, longest)))

    pieces = sorted({"\u2581" * rng.integers(2) + text("abc面", 5) for _ in range(150)})
    # Whole scores make many splits equally likely.
    vocabulary = [("<s>", 0), ("<unk>", 0), *((p, -float(rng.integers(1, 20))) for p in pieces)]
    whole = Tokenizer(models.Unigram(vocabulary, 1, False))
    whole.normalizer = normalizers.NFKC()
    steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    whole.pre_tokenizer = pre_tokenizers.Sequence(steps)
    whole.enable_truncation(128)
    whole.save(str(tmp_path / "tokenizer.json"))

    ours = MinilmTokenizer(tmp_path)
    texts = ["", " ", "ab " * 200, *(text("aabbc面\uff41?! ", 40) for _ in range(300))]
    assert list(map(ours.ids, texts)) == [encoding.ids for encoding in whole.encode_batch(texts)]
    assert ours.word_ids("abc") == [token.id for token in whole.model.tokenize("abc")]
    assert ours.word_ids(" abc") == whole.encode("abc").ids
