"""Tests putting a converted model in its place, and deleting the copies that it supersedes."""

from contextlib import suppress
from pathlib import Path

import pytest

from nextcut_engine.encoders import ct2_convert, parakeet
from nextcut_engine.encoders.converted import converted_folder
from nextcut_engine.encoders.flan_t5 import TitleWriter
from nextcut_engine.encoders.hub import WHISPERS, HubModel
from nextcut_engine.encoders.minilm import TextEncoder
from nextcut_engine.encoders.parakeet import ParakeetTranscriber
from nextcut_engine.runtime.process_pool import ProcessPool
from nextcut_engine.runtime.task import Task
from nextcut_proto import atomic
from nextcut_proto.errors import StorageError


def convert(*arguments):
    arguments[-1].mkdir()
    (arguments[-1] / "model.bin").write_bytes(b"weights")


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """The folder of converted models. Conversions run in this process, and the models never do."""

    def stream(_, task, work, *given):
        if convert in (given[0], getattr(given[0], "func", None)):
            return work(*given)
        raise InterruptedError

    monkeypatch.setenv("NEXTCUT_HOME", str(tmp_path))
    monkeypatch.setattr(ProcessPool, "stream", stream)
    return tmp_path / "cache/converted"


def test_a_refused_rename_is_tried_again_and_then_reported(copies, monkeypatch):
    def rename(folder, target):
        if refusals:
            raise refusals.pop()
        folder.replace(target)

    monkeypatch.setattr(atomic, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(Path, "rename", rename)
    refusals = [PermissionError()] * 5
    with pytest.raises(StorageError):
        converted_folder("model", convert, Task())
    assert (converted_folder("model", convert, Task()) / "model.bin").read_bytes() == b"weights"


def test_superseded_copies_are_deleted_and_all_that_jobs_use_stay(copies, monkeypatch):
    tiny = WHISPERS["tiny"].revision
    for name in (f"{tiny}-4.0.0", f"{'0' * 40}-onnx-1", "not ours"):
        (copies / name).mkdir(parents=True)
    text = TextEncoder()
    uses = [
        lambda: TitleWriter().write(["a"], Task()),
        lambda: text.encode(["a"], Task()),
        lambda: text.encode_in_context(["a"], Task()),
        lambda: text.judge_openings([["a"]], Task()),
        lambda: ParakeetTranscriber().transcribe([[]], "en", Task()),
        *(
            lambda w=w: ct2_convert.convert_to_ct2(Path(w.revision), Task())
            for w in WHISPERS.values()
        ),
    ]
    # Undone after the test, these patches would bring back the fast tests' refusal to fetch.
    with monkeypatch.context() as patch:
        patch.setattr(HubModel, "fetch", lambda model, _: Path(model.revision))
        for module in (ct2_convert, parakeet):
            patch.setattr(module, "_convert", convert)
        for use in uses:
            with suppress(InterruptedError):
                use()
    converted_folder("last", convert, Task())
    kept = {path.name for path in copies.iterdir()} - {"last"}
    assert len(kept) == len(uses) + 1
    assert "not ours" in kept and f"{tiny}-4.0.0" not in kept
