"""Tests that cache entries are read as NumPy reads them."""

import io

import numpy as np
import pytest

from nextcut_engine.runtime.npz import read_npz


def saved(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def test_every_kind_of_array_comes_back_whole():
    grid = np.arange(12, dtype="f2").reshape(3, 4)
    arrays = {
        "rows.grid": grid,
        "columns": grid.T,
        "strided": grid[:, ::2],
        "empty": np.zeros((0, 5)),
        "number": np.array(7),
        "text": np.array("naïve 語"),
        "no text": np.array(""),
        "words": np.array(["a", "PK\x03\x04"]),
        "flags": np.array([True, False, True]),
        "records": np.ones(2, [("a", "u1"), ("b", "f8")]),
    }
    found = read_npz(saved(**arrays))
    assert list(found) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array, strict=True)
        assert found[name].flags.writeable
    assert read_npz(saved()) == {}


def test_objects_are_refused():
    with pytest.raises(ValueError, match="objects"):
        read_npz(saved(anything=np.array([{}])))
