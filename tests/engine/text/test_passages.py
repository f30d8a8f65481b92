"""Tests how sentences are split for matching them with pictures."""

from nextcut_engine.text.passages import naming_spans, passage_spans


def parts(find, text):
    return [text[start:end] for start, end in find(text)]


def test_a_short_sentence_stays_whole_and_one_without_words_is_dropped():
    assert parts(passage_spans, "We went out, and it rained.") == ["We went out, and it rained."]
    assert parts(passage_spans, "... [laughter]") == []


def test_a_long_sentence_is_split_at_its_comma():
    first = "We had been driving for most of the day without seeing anyone at all,"
    second = "and then there was a lighthouse right at the very end of the road, far away."
    assert parts(passage_spans, f"{first} {second}") == [first, second]


def test_chinese_is_split_sooner():
    text = "我们那天开了一整天的车都没有看到人\uff0c后来在路的尽头看到了一座灯塔。"
    assert parts(passage_spans, text) == [
        "我们那天开了一整天的车都没有看到人\uff0c",
        "后来在路的尽头看到了一座灯塔。",
    ]
    assert "灯塔" in parts(naming_spans, text)
