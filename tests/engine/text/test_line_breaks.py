"""Tests where a line of a caption may break."""

import unicodedata

import pytest

from nextcut_engine.text.line_breaks import split_at_break_points, split_long_part


@pytest.mark.parametrize("text", ["ສະບາຍດີ ເຈົ້າໄປໃສ", "ខ្ញុំស្រឡាញ់ភាសាខ្មែរ", "เราไปเที่ยวกันเถอะ"])
def test_no_break_parts_a_letter_from_its_vowel_or_its_stacked_consonant(text):
    parts = split_at_break_points(text)
    assert "".join(parts) == text and len(parts) > 1
    assert not any(unicodedata.category(part[0]).startswith("M") for part in parts)
    assert not any(part.endswith(("ເ", "ໄ", "ໃ", "เ", "ไ", "\u17d2")) for part in parts)


@pytest.mark.parametrize(
    ("part", "pieces"),
    [
        (" Geschwindigkeit", [" Geschwindigkeit"]),
        (" Coding-Interview", [" Coding-", "Interview"]),
        ("スーパーコンピューター博物館で", ["スーパーコンピューター", "博物館で"]),
        ("x" * 40, ["x" * 20, "x" * 20]),
    ],
)
def test_a_part_that_is_too_wide_is_split_where_it_hurts_least(part, pieces):
    assert split_long_part(part, lambda text: len(text) / 10) == pieces


def test_a_dash_ends_a_line_unless_it_opens_a_reply():
    assert split_at_break_points("So \u2014 no. \u2014 Yes") == [
        "So \u2014",
        " no.",
        " \u2014",
        " Yes",
    ]
