"""Tests what a command prints into a file or a pipe."""

import io
import sys

import pytest

from nextcut.cli.common import run


@pytest.mark.parametrize("name", ["stdout", "stderr"])
def test_it_is_utf_8_even_where_windows_would_take_a_code_page(monkeypatch, name):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys, name, pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    run(lambda: print("Zoë 山田", end="", file=pipe, flush=True))
    assert pipe.buffer.getvalue().decode() == "Zoë 山田"
