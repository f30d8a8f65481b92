"""Tests the shipped shot-scale classifier on real footage."""

from fractions import Fraction as F

import pytest

from nextcut_engine.checkpoints import (
    load_scale_head,
)
from nextcut_engine.runtime.task import Task
from nextcut_proto.time import Span


def test_the_scale_head_orders_real_shots(data, store):
    media = store.open(data / "footage" / "tears_of_steel_battle.webm", Task())
    head = load_scale_head()
    # A hand on a rifle, a soldier from the waist up, and a whole hall.
    images = [
        (frame_features := store.exact_analysis(media, span, Task(), True).features).embedding[
            frame_features.rows_in(span)
        ]
        for span in (Span(F(103, 2), F(519, 10)), Span(F(101, 2), F(51)), Span(F(30), F(32)))
    ]
    assert head.probabilities_at(head.position_of(images[0])).sum() == pytest.approx(1)
    assert head.scale_of(images[0]) <= 2
    assert head.scale_of(images[0]) < head.scale_of(images[1]) < head.scale_of(images[2])
