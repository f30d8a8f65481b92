"""Tests that values and errors cross gRPC unchanged, and that the stubs are current."""

import dataclasses
import pickle
from fractions import Fraction as F
from inspect import getmembers, isclass
from pathlib import Path

import grpc
import pytest

from nextcut_proto import (
    cutaways,
    drafts,
    errors,
    framing,
    rendering,
    tightening,
    transcripts,
    values,
)
from nextcut_proto.codes import Code
from nextcut_proto.status import error_from_call, status_code_of, trailing_metadata_of
from nextcut_proto.time import Span
from nextcut_proto.wire import from_message, message_type, to_message
from scripts.generate_stubs import PROTO_ROOT, generate


def test_the_committed_stubs_are_fresh(tmp_path):
    assert generate(tmp_path) == 0
    fresh = list((tmp_path / "nextcut_proto").iterdir())
    assert len(fresh) == 3
    for stub in fresh:
        committed = (PROTO_ROOT / "nextcut_proto" / stub.name).read_text()
        assert committed == stub.read_text(), "run: uv run python scripts/generate_stubs.py"


MODULES = values, cutaways, drafts, framing, rendering, tightening, transcripts
CLASSES = {name: kind for module in MODULES for name, kind in getmembers(module, isclass)}


@pytest.mark.parametrize("kind", [*filter(dataclasses.is_dataclass, CLASSES.values())])
def test_each_value_has_the_fields_of_its_message(kind):
    names = {field.name for field in dataclasses.fields(kind)}
    assert names == set(message_type(kind).DESCRIPTOR.fields_by_name)


def test_a_result_crosses_the_wire_exactly():
    picture = values.VideoInfo(F(30000, 1001), 90, 160, 90, F(4, 3))
    media = values.MediaInfo(Path("/é #1.mov"), F(1001, 250), picture, F(1, 3), (), 0)
    photo = values.MediaInfo(Path("/a.jpg"), F(0), values.VideoInfo(None, 4, 3))
    span = Span(F(1001, 30000), F(2))
    suggestions = [
        values.Suggestion(m, span, 0.5, values.Scale.FULL, ("a",)) for m in (media, photo)
    ]
    result = values.NextResult((), tuple(suggestions), ())
    sent = to_message(result)
    assert (
        from_message(type(sent).FromString(sent.SerializeToString()), values.NextResult) == result
    )


@pytest.mark.parametrize(
    "kind",
    [
        kind
        for kind in vars(errors).values()
        if isinstance(kind, type) and issubclass(kind, Exception) and kind is not errors.FileError
    ],
)
def test_each_error_comes_back_as_itself(kind):
    assert type(error_from_call(status_code_of(kind("why")), "why", ())) is kind
    sent = kind("why: é", path=Path("/a: b.mov"), code=Code.NO_VIDEO, option="at", value="1")
    received = error_from_call(status_code_of(sent), "", trailing_metadata_of(sent))
    assert (type(received), vars(received)) == (kind, vars(sent))
    # A worker process sends its errors pickled.
    assert vars(pickle.loads(pickle.dumps(sent))) == vars(sent)


def test_a_bug_is_an_internal_error():
    assert status_code_of(ZeroDivisionError()) is grpc.StatusCode.INTERNAL
