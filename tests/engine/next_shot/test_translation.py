"""Tests which model translates the speech under a cutaway."""

from fractions import Fraction
from unittest.mock import Mock

import pytest

from nextcut_engine.encoders.hub import WHISPERS
from nextcut_engine.next_shot.query import transcribe_starts
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span


@pytest.mark.parametrize(("requested", "size"), [("base", "base"), ("parakeet", "small")])
def test_a_requested_whisper_also_translates(requested, size):
    span = Span(Fraction(0), Fraction(9))
    store, media = (
        Mock(**{"get_or_compute.return_value": {"words": ""}}),
        Mock(**{"info.duration": span.end}),
    )
    transcribe_starts(store, [(media, span)], Fraction(5), Task(), requested)
    assert WHISPERS[size] in store.get_or_compute.call_args.args[0].models
