"""Tests that spans which are decoded together get just what each would get alone."""

from fractions import Fraction as F

import numpy as np
import pytest

from clips import take, write
from nextcut_engine.analysis.exact_batches import cache_exact_analyses
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_proto.errors import FileError
from nextcut_proto.time import Span
from stub_encoders import StubEncoders

# They start the file, overlap, lie within another, cross a keyframe, and end the file.
SPANS = [
    Span(F(start), F(end))
    for start, end in [(0, 0.5), (2.25, 3.5), (2.75, 3.25), (3, 4.5), (6, 6.5), (7.25, 8)]
]


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".avi"])
def test_a_batch_caches_what_single_requests_would_and_decodes_less(tmp_path, suffix):
    frames = take(1, 31, speed=1) + take(2, 49, speed=1)
    path = write(tmp_path / f"film{suffix}", frames, 10, keyframe_every=40)
    together, alone = (
        AnalysisStore(Cache(tmp_path / name, 10**9), encoders=StubEncoders()) for name in "ab"
    )
    media = together.open(path, Task())

    def counting(work):
        before = decode_counters.frames
        return work(), decode_counters.frames - before

    def analyse(store):
        return [store.unrounded_exact_analysis(media, span, Task()).to_arrays() for span in SPANS]

    def prepare():
        cache_exact_analyses(together, [(media, span) for span in SPANS], "Searching", Task())

    expected, many = counting(lambda: analyse(alone))
    assert counting(prepare)[1] < many
    found, more = counting(lambda: analyse(together))
    np.testing.assert_equal(found, expected)
    assert more == counting(prepare)[1] == 0


def test_a_file_that_is_being_rewritten_is_reported_as_changed(tmp_path):
    path = write(tmp_path / "film.mp4", take(1, 10), 10)
    store = AnalysisStore(Cache(tmp_path / "cache", 10**9), encoders=StubEncoders())
    media = store.open(path, Task())
    path.write_bytes(b"not yet a video")
    with pytest.raises(FileError, match="changed while it was read"):
        cache_exact_analyses(store, [(media, SPANS[0])], "Searching", Task())
