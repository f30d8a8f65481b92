"""Tests what the captions and the title card show, when, and where."""

import pickle
from itertools import pairwise, product
from string import printable

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from block_fonts import use_as_system_fonts, write_font
from messages import raises_in_terminal
from nextcut_engine.rendering.captions import CaptionRenderer
from nextcut_engine.text.words import Word, split_words
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import Rect
from nextcut_proto.rendering import CaptionOptions, CaptionPosition, CaptionStyle

VERTICAL, WORD_SECONDS = (540, 960), 0.3
RED, GREEN = 0xA00000, 0x00FF00
SENTENCE = "Nobody tells you this, but the first million is the hardest."
FOREIGN = "אבגדהمرحباकिताब東京の博物館で見ました。ıİçğÇĞΟΔΣοδός"


@pytest.fixture(autouse=True)
def system_fonts(tmp_path, monkeypatch):
    write_font(tmp_path / "blocks.ttf", printable[:95] + FOREIGN, weight=900)
    use_as_system_fonts(monkeypatch, tmp_path)


def spoken(text, start=0.0):
    texts = enumerate(split_words(f" {text}"))
    return [Word(start + n * WORD_SECONDS, start + (n + 1) * WORD_SECONDS, t) for n, t in texts]


def renderer_of(text, keep_clear=(), title="", size=VERTICAL, **options):
    options = CaptionOptions(**{"colour": GREEN, "highlight_colour": RED} | options)
    return CaptionRenderer(spoken(text), size, options, keep_clear, title)


def during(word):
    return (word + 0.7) * WORD_SECONDS


def pixels(overlay, colour=None):
    """Returns the columns and rows in the frame that are mostly opaque, or of just that colour."""
    image = overlay.image
    found = image[..., 3] > 160 if colour is None else (image == [*colour.to_bytes(3), 255]).all(2)
    rows, columns = np.nonzero(found)
    return columns + overlay.left, rows + overlay.top


def bounds(overlay, size=VERTICAL):
    columns, rows = pixels(overlay)
    sides = columns.min(), rows.min(), columns.max(), rows.max()
    return Rect(*(side / whole for side, whole in zip(sides, 2 * size, strict=True)))


def texts(renderer):
    return [" ".join("".join(line).strip() for line in c.lines) for c in renderer._captions]


@pytest.mark.parametrize("style", CaptionStyle)
@pytest.mark.parametrize(
    ("text", "from_the_left"),
    [
        ("ab cd ef", [0, 1, 2]),
        ("אב גד הא", [2, 1, 0]),
        ("אב X 15 גד", [3, 1, 2, 0]),
        ("X مر 15 حبا", [3, 2, 1, 0]),
        ("कि ता ब", [0, 1, 2]),
    ],
)
def test_the_spoken_word_is_highlighted_in_any_direction(style, text, from_the_left):
    renderer, middles = renderer_of(text, style=style, size=(960, 540)), []
    for word in range(len(from_the_left)):
        (overlay,) = renderer.overlays_at(during(word))
        middles.append(pixels(overlay, RED)[0].mean())
        assert len(pixels(overlay, GREEN)[0])
    assert np.argsort(middles).tolist() == from_the_left


def test_the_styles_are_an_outline_a_box_and_a_plate():
    bold, box, clean = (renderer_of("ab cd", style=s).overlays_at(0.2)[0] for s in CaptionStyle)
    assert len(pixels(bold, 0)[0]) > 500 and not len(pixels(clean, 0)[0])
    # The spoken word is red, or green on a red box.
    assert pixels(bold, RED)[0].max() < pixels(bold, GREEN)[0].min()
    assert pixels(box, RED)[0].min() < pixels(box, GREEN)[0].min() < pixels(box, RED)[0].max()
    assert 128 < np.median(clean.image[..., 3]) < 220


def test_dark_text_gets_a_white_outline_and_the_size_can_be_set():
    small, large = (renderer_of("ab", colour=0, scale=s).overlays_at(0.2)[0] for s in (1, 1.5))
    assert len(pixels(small, 0xFFFFFF)[0]) > 200
    assert bounds(large).height == pytest.approx(1.5 * bounds(small).height, rel=0.1)
    for scale in (0, -1, float("nan")):
        with raises_in_terminal(BadRequestError, "--caption-size"):
            renderer_of("ab", scale=scale)


def test_captions_break_at_phrases_and_keep_every_word():
    text = f"{SENTENCE} I quit my job in May and moved to New York with a bag of old shoes."
    for style in CaptionStyle:
        shown = [caption.lower() for caption in texts(renderer_of(text, style=style))]
        words = [[word.strip(".,") for word in caption.split()] for caption in shown]
        assert [w for ws in words for w in ws] == [w.strip(".,") for w in text.lower().split()]
        ends = {caption[-1] for caption in words}
        assert ends >= {"this", "hardest"} and max(map(len, words)) <= 8
        assert not ends & {"the", "a", "my", "in", "to", "with", "of", "and", "but", "i", "new"}


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("iki çığ", "İKİ ÇIĞ"),
        ("οδός.", "ΟΔΟΣ"),
        ("the U.S.", "THE U.S."),
        ("why?", "WHY?"),
        ("אבגד iPad אבגד", "אבגד iPad אבגד"),
        ("見ました。", "見ました"),
        (r"<b>{\an8}", r"<B>{\AN8}"),
    ],
)
def test_bold_captions_are_in_capitals_by_the_rules_of_their_language(text, shown):
    assert texts(renderer_of(text)) == [shown]


def test_a_caption_shows_from_its_first_word_and_not_through_a_pause():
    words = [*spoken("One two.", 1), *spoken("Three four.", 1.9), *spoken("Five", 9)]
    renderer = CaptionRenderer(words, VERTICAL, CaptionOptions())
    shown = {time: bool(renderer.overlays_at(time)) for time in (0.9, 1, 1.8, 2.6, 4, 8.9, 9, 11)}
    assert [time for time, is_shown in shown.items() if is_shown] == [1, 1.8, 2.6, 9]


def test_overlays_stay_the_same_objects_and_survive_pickling():
    renderer = renderer_of(SENTENCE, title="A title")
    copy = pickle.loads(pickle.dumps(renderer))
    (title, first), again, (same_title, second) = map(renderer.overlays_at, (0.1, 0.2, 0.4))
    assert again[1] is first and same_title is title and second is not first
    assert (copy.overlays_at(0.4)[1].image == second.image).all()


@pytest.mark.parametrize(("style", "position"), list(product(CaptionStyle, CaptionPosition)))
def test_captions_stay_clear_of_the_apps_buttons(style, position):
    text = f"So {'Donaudampfschiff' * 2} {'x' * 90} 東京の博物館で見ました。 {SENTENCE}"
    renderer = renderer_of(text, style=style, position=position, scale=1.3)
    boxes = [bounds(renderer.overlays_at(during(n))[0]) for n in range(len(spoken(text)))]
    assert all(b.left > 0.13 and b.right < 0.87 and b.top > 0.12 and b.bottom < 0.77 for b in boxes)
    low, high = {
        "AUTO": (0.6, 0.7),
        "TOP": (0.1, 0.15),
        "MIDDLE": (0.4, 0.5),
        "BOTTOM": (0.6, 0.7),
    }[position.name]
    assert low < boxes[-1].top < high


@pytest.mark.parametrize(
    ("size", "regions"),
    [
        (VERTICAL, [Rect(0.3, 0.5, 0.7, 0.8)]),
        (VERTICAL, [Rect(0.3, 0.1, 0.7, 0.35), Rect(0.3, 0.6, 0.7, 0.85)]),
        # There is room for one line only.
        (VERTICAL, [Rect(0, 0.1, 1, 0.44), Rect(0.3, 0.51, 0.7, 0.8)]),
        ((540, 540), [Rect(0.2, 0.4, 0.8, 0.95)]),
        ((540, 676), [Rect(0.2, 0.1, 0.8, 0.72)]),
        ((960, 540), [Rect(0, 0.3, 1, 1)]),
    ],
)
def test_captions_keep_off_faces_and_slides_and_hold_still(size, regions):
    for style in CaptionStyle:
        renderer = renderer_of(SENTENCE, [(0, 9, tuple(regions))], size=size, style=style)
        boxes = [bounds(renderer.overlays_at(during(n))[0], size) for n in range(11)]
        assert all(b.bottom <= r.top or b.top >= r.bottom for b in boxes for r in regions)
        assert np.ptp([box.top for box in boxes]) < 0.01


def test_captions_move_only_at_a_cut_and_only_if_they_must():
    faces = Rect(0.3, 0.1, 0.7, 0.5), Rect(0.3, 0.2, 0.7, 0.6), Rect(0.3, 0.5, 0.7, 0.9)
    renderer = renderer_of(SENTENCE, [(n, n + 1, (face,)) for n, face in enumerate(faces)])
    tops = [bounds(renderer.overlays_at(frame / 10)[0]).top for frame in range(30)]
    assert [n for n, (a, b) in enumerate(pairwise(tops), 1) if abs(a - b) > 0.02] == [20]


def test_the_title_opens_the_video_clear_of_the_face_and_the_captions():
    face = Rect(0.3, 0.1, 0.7, 0.45)
    renderer = renderer_of(SENTENCE, [(0, 9, (face,))], "Why the first million is hard")
    title, caption = map(bounds, renderer.overlays_at(0))
    assert face.bottom < title.top < title.bottom < caption.top
    assert 0 < renderer.overlays_at(2.9)[0].image[..., 3].max() < 255
    assert len(renderer.overlays_at(3.1)) == 1


@pytest.mark.parametrize("title", ["Hi", "many words " * 200, "x" * 5000, "東京の博物館で" * 40])
def test_a_title_of_any_length_fits_without_captions(title):
    renderer = renderer_of("", title=title)
    box = bounds(*renderer.overlays_at(0))
    assert box.left > 0.13 and box.right < 0.87 and 0.12 < box.top < box.bottom < 0.3
    assert not renderer.overlays_at(5)


def test_a_stray_symbol_is_left_out_but_a_script_without_a_font_is_refused():
    plain, odd = renderer_of("breadcrumbs"), renderer_of("breadcrumbs\U00013000")
    assert (plain.overlays_at(0)[0].image == odd.overlays_at(0)[0].image).all()
    assert not plain.notes and "\U00013000" in odd.notes[0]
    for text, title in (("\U00013000", ""), (SENTENCE * 3, "\U00013000")):
        with raises_in_terminal(BadRequestError, "name it with --font"):
            renderer_of(text, title=title)


ODD_TEXT = st.text(
    "ab אב東の.,(-\n\0\u0301\u200d\u202e\u2067\u2029\xa0\u3000\U0001f389", max_size=12
)


@settings(max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.builds(Word, st.floats(0, 3), st.floats(0, 3), ODD_TEXT), max_size=6),
    ODD_TEXT,
    st.sampled_from([(2, 2), (64, 36), (180, 320), (600, 20)]),
    st.sampled_from(CaptionStyle),
    st.sampled_from([1e-9, 1, 4, 1e9]),
)
@example([Word(0, 1, "")], "", (64, 36), CaptionStyle.BOLD, 1)
def test_any_text_times_and_size_give_overlays_that_fit_the_frame(words, title, size, style, scale):
    # Most letters are ones that a font has, even if an accent makes a new one of another.
    words, title = [*words, Word(3, 4, " b" * 90)], title and f"{title} {'b' * 60}"
    renderer = CaptionRenderer(words, size, CaptionOptions(style, scale=scale), (), title)
    for overlay in (o for time in np.arange(0, 3.2, 0.25) for o in renderer.overlays_at(time)):
        height, width, channels = overlay.image.shape
        assert channels == 4 and not any(n % 2 for n in (overlay.left, overlay.top, width, height))
        assert 0 <= overlay.left <= size[0] - width and 0 <= overlay.top <= size[1] - height
