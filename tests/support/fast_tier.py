"""Fails a test that starts an engine or loads a pretrained model without being marked slow."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from command import Command
from nextcut.client import engine, launcher
from nextcut_engine.encoders.hub import HubModel
from nextcut_engine.encoders.lazy import LazyModel

REMEDY = "mark this test with @pytest.mark.slow"


@contextmanager
def slow_work_forbidden():
    """Refuses slow work inside the block, and then fails the test if any was attempted."""
    attempts = []

    def refuse(what):
        def refusal(*_, **__):
            attempts.append(what)
            raise RuntimeError(f"It {what}: {REMEDY}.")

        return refusal

    with pytest.MonkeyPatch.context() as patch:
        for module in (launcher, engine):
            patch.setattr(module, "ensure_engine", refuse("starts an engine"))
        patch.setattr(Command, "start", refuse("runs the command, which may start an engine"))
        patch.setattr(HubModel, "fetch", refuse("loads a pretrained model"))
        # An earlier slow test may have loaded the model already.
        patch.setattr(LazyModel, "_on_cpu", refuse("uses a pretrained model"))
        # The whole module is replaced, since importing it to patch it would take seconds.
        vad = SimpleNamespace(get_vad_model=refuse("loads the pretrained voice detector"))
        patch.setitem(sys.modules, "faster_whisper.vad", vad)
        # Patches do not reach a child process. With this, it starts no engine and prints the value.
        patch.setenv("NEXTCUT_IDLE_SECONDS", REMEDY)
        try:
            yield
        finally:
            # The code under test may have caught the error, or raised it in another thread.
            if attempts:
                pytest.fail(f"It {attempts[0]}: {REMEDY}.", pytrace=False)
