"""Tests that the edit's shots and the offers are decoded in parallel, with the same results."""

import threading
from fractions import Fraction as F
from pathlib import Path
from types import SimpleNamespace

import pytest

from clips import take, write
from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.next_shot import edit_shots
from nextcut_engine.next_shot.pipeline import suggest_next
from nextcut_engine.next_shot.refine import Trimmer
from nextcut_engine.runtime.cache import Cache
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import UnreadableFileError
from nextcut_proto.time import Span
from nextcut_proto.values import NEAREST_MODEL, MediaRange, NextRequest
from stub_encoders import StubEncoders


def load_context(monkeypatch, names, before_loading=lambda: None):
    """Loads an edit with a shot for each name. Those in capitals cannot be read."""

    def open_media(path, _):
        if path.name.isupper():
            raise UnreadableFileError("is damaged.", path=path)
        return SimpleNamespace(path=path, info=SimpleNamespace(video=True))

    def load(store, media, span, task, at_its_start=False):
        before_loading()
        return SimpleNamespace(name=media.path.name, jitter=0)

    monkeypatch.setattr(edit_shots, "load_exact_features", load)
    context = tuple(MediaRange(Path(name), Span(F(0), F(1))) for name in names)
    request = NextRequest(context, (), (), 1, F(1))
    return edit_shots.load_edit_shots(SimpleNamespace(open=open_media), request, Task())


def test_earlier_shots_make_up_for_unreadable_ones_and_keep_their_order(monkeypatch):
    edit = load_context(monkeypatch, "AbcdEfGh")
    assert [shot.name for shot in edit.context] == list("cdfh")
    assert [entry.path.name for entry in edit.skipped] == list("GE")


def test_an_edit_with_no_readable_shot_is_an_error_about_its_last(monkeypatch):
    with pytest.raises(UnreadableFileError) as raised:
        load_context(monkeypatch, "ABCDE")
    assert raised.value.path.name == "E"


def test_two_shots_of_the_edit_are_loaded_at_once(monkeypatch):
    edit = load_context(monkeypatch, "ab", threading.Barrier(2, timeout=30).wait)
    assert [shot.name for shot in edit.context] == list("ab")


def test_all_offers_from_one_file_are_decoded_ahead(tmp_path, monkeypatch):
    def prepare_and_list(trimmer, candidates):
        prepare(trimmer, candidates)
        prepared.update(cache.folder.iterdir())

    cache, prepare, prepared = Cache(tmp_path / "cache", 10**9), Trimmer.prepare, set()
    monkeypatch.setattr(Trimmer, "prepare", prepare_and_list)
    video = write(tmp_path / "long.mp4", take(13, 150), keyframe_every=50)
    request = NextRequest((), (), (video,), 2, F(1), model=NEAREST_MODEL)
    result = suggest_next(AnalysisStore(cache, encoders=StubEncoders()), request, Task())
    assert len(result.suggestions) == 2
    assert set(cache.folder.iterdir()) == prepared
