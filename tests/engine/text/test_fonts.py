"""Tests which font each character gets, and how a line in any script is shaped."""

from string import ascii_letters, digits

import pytest

from block_fonts import glyph_name, use_as_system_fonts, write_collection, write_font
from messages import raises_in_terminal
from nextcut_engine.text.directions import is_right_to_left, visual_order
from nextcut_engine.text.fonts import Fonts
from nextcut_engine.text.shaping import ink_bounds, shape_line
from nextcut_proto.errors import BadRequestError, UnreadableFileError


@pytest.fixture(autouse=True)
def system(tmp_path, monkeypatch):
    (folder := tmp_path / "fonts").mkdir()
    use_as_system_fonts(monkeypatch, folder)
    return folder


def glyphs_of(text, user_font=None, weight=900, right_to_left=False):
    fonts = Fonts(user_font, weight)
    fonts.prepare(text)
    return shape_line([text], fonts, right_to_left).words[0]


def families(text, **options):
    return [glyph.font.face.get_name(1) for glyph in glyphs_of(text, **options)]


def names(text, **options):
    return [glyph.font.get_glyph_name(glyph.number) for glyph in glyphs_of(text, **options)]


def test_a_known_heavy_upright_family_comes_first(system):
    write_font(system / "a.ttf", "ab", "Aardvark Party", 900)
    write_font(system / "b.ttf", "ab", "Montserrat", 300)
    write_font(system / "c.ttf", "ab", "Segoe UI", 900, italic=True)
    write_font(system / "d.ttf", "ab", "Noto Sans Mono", 900)
    write_font(system / "e.ttf", "ab", "DejaVu Sans", 700)
    assert families("ab") == 2 * ["DejaVu Sans"]
    write_font(system / "f.ttf", "ab", "Roboto", 700)
    assert families("ab") == 2 * ["Roboto"]


@pytest.mark.parametrize("is_from_user", [False, True])
def test_a_collection_gives_the_face_of_the_nearest_weight(system, is_from_user):
    faces = [write_font(system / f"{w}.ttf", "a", "Avenir Next", w) for w in (400, 900, 600)]
    file = write_collection(system / "Avenir Next.ttc", faces)
    for weight, index in ((900, 1), (600, 2)):
        (glyph,) = glyphs_of("a", file if is_from_user else None, weight)
        assert glyph.font.face.index == index


def test_a_variable_font_is_set_to_the_weight_and_only_a_light_system_font_is_thickened(system):
    def width(*arguments):
        left, _, right, _ = ink_bounds(glyphs_of("a", *arguments))
        return right - left

    light = write_font(system / "light.ttf", "a", "Roboto")
    assert width(light) == pytest.approx(0.4) and width() > 0.41
    write_font(system / "variable.ttf", "a", "Inter", max_weight=900)
    assert width() == pytest.approx(0.5) and width(None, 650) == pytest.approx(0.45)


@pytest.mark.parametrize(
    ("text", "region"), [("直す", "JP"), ("直说", "SC"), ("直說", "TC"), ("直한", "KR")]
)
def test_han_characters_get_the_font_of_their_language(system, text, region):
    for name in ("JP", "KR", "SC", "TC"):
        write_font(system / f"{name}.ttf", "直す说說한", f"Noto Sans CJK {name}", 700)
    assert set(families(text)) == {f"Noto Sans CJK {region}"}


def test_a_script_keeps_to_one_font_and_a_symbol_does_not_change_it(system):
    write_font(system / "a.ttf", "Dvok", "Inter", 900)
    write_font(system / "b.ttf", "Dvořák", "Roboto", 900)
    write_font(system / "c.ttf", "Dvořák♪", "DejaVu Sans", 700)
    assert families("Dvořák ♪") == [*6 * ["Roboto"], "DejaVu Sans"]


def test_what_the_users_font_lacks_comes_from_the_system(system, tmp_path):
    write_font(system / "a.ttf", "東京ab", "Roboto", 900)
    own = write_font(tmp_path / "Ünïcode 字.ttf", "東京")
    assert families("東京ab", user_font=own) == ["Blocks", "Blocks", "Roboto", "Roboto"]


def test_english_needs_no_installed_font_and_a_damaged_one_is_passed_over(system):
    (system / "broken.ttf").write_bytes(write_font(system / "broken.ttf", "H").read_bytes()[:90])
    (system / "empty.otf").touch()
    assert len(glyphs_of("Hello")) == 5


def test_a_script_without_a_font_is_refused_until_one_is_installed(system):
    with raises_in_terminal(BadRequestError, "name it with --font"):
        Fonts(None).prepare("A long text in English, with a short title", "東京")
    write_font(system / "new.ttf", "東京")
    assert len(glyphs_of("東京")) == 2


@pytest.mark.parametrize("content", [None, b"", b"not a font"])
def test_a_file_that_is_no_font_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "a.ttf").write_bytes(content)
    with pytest.raises(UnreadableFileError, match="is no font"):
        Fonts(tmp_path / "a.ttf")


def test_arabic_letters_join(system):
    forms = ("init", "medi", "fina")
    features = "languagesystem arab dflt;" + "".join(
        f"feature {form} {{ sub {glyph_name('ب')} by {form}; }} {form};" for form in forms
    )
    write_font(system / "a.ttf", "ب", features=features, extra=forms)
    assert names("ببب", right_to_left=True) == ["fina", "medi", "init"]


def test_the_hindi_vowel_i_goes_before_its_consonant(system):
    write_font(system / "a.ttf", "कि")
    assert names("कि") == [glyph_name("ि"), glyph_name("क")]


def test_brackets_face_the_right_way_in_hebrew(system):
    write_font(system / "a.ttf", f"אב(){ascii_letters}{digits}")
    assert names("(אב) Pro 15", right_to_left=True) == [*map(glyph_name, "Pro15(בא)")]


@pytest.mark.parametrize(
    ("line", "right_to_left", "shown"),
    [
        ("אב iPhone 15", True, "iPhone 15 בא"),
        ("iPhone אב!", True, "!בא iPhone"),
        ("אב 3.5 גד", True, "דג 3.5 בא"),
        ("אב Mac (Pro)", True, "Mac (Pro) בא"),
        ("say אב גד!", False, "say דג בא!"),
        ("a\U000e0067b" + 60 * "c", False, "a\U000e0067b" + 60 * "c"),
    ],
)
def test_mixed_directions_are_ordered_as_unicode_says(line, right_to_left, shown):
    assert "".join(line[index] for index, _ in visual_order(line, right_to_left)) == shown


def test_a_sentence_has_the_direction_of_its_language_and_not_of_a_name_in_it():
    assert is_right_to_left("iPhone 15 זה טלפון") and is_right_to_left("הורדתי Visual Studio Code")
    assert not is_right_to_left("They say שלום to greet you") and not is_right_to_left("15")
