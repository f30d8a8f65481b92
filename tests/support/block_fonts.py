"""Makes fonts whose letters are blocks, so that a test can tell where each one was drawn."""

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection, TTFont
from fontTools.ttLib.tables.TupleVariation import TupleVariation


def glyph_name(char):
    return f"u{ord(char):05X}"


def write_font(
    path, chars, family="Blocks", weight=400, italic=False, max_weight=None, features="", extra=()
):
    """Each character is a block of 0.4 by 0.7 em, and 0.6 em wide. The font has a space too.

    With `max_weight` it is variable, and its blocks grow to 0.5 em. `extra` names further glyphs.
    """
    pen = TTGlyphPen(None)
    pen.moveTo((100, 0))
    for corner in ((100, 700), (500, 700), (500, 0)):
        pen.lineTo(corner)
    pen.closePath()
    block, blank = pen.glyph(), TTGlyphPen(None).glyph()
    names = {ord(char): glyph_name(char) for char in sorted(set(chars) - {" "})}
    blocks = [*names.values(), *extra]
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "space", *blocks])
    builder.setupCharacterMap({ord(" "): "space", **names})
    builder.setupGlyf({".notdef": blank, "space": blank, **dict.fromkeys(blocks, block)})
    builder.setupHorizontalMetrics(
        {".notdef": (0, 0), "space": (400, 0), **dict.fromkeys(blocks, (600, 100))}
    )
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": family, "styleName": "Regular"})
    builder.setupOS2(usWeightClass=weight, fsSelection=int(italic))
    builder.setupPost(italicAngle=-10 * italic)
    if max_weight:
        builder.setupFvar([("wght", weight, weight, max_weight, "Weight")], [])
        deltas = [(0, 0), (0, 0), (100, 0), (100, 0), *4 * [(0, 0)]]
        builder.setupGvar({name: [TupleVariation({"wght": (0, 1, 1)}, deltas)] for name in blocks})
    if features:
        builder.addOpenTypeFeatures(features)
    builder.save(path)
    return path


def write_collection(path, files):
    """Moves font files into one .ttc file."""
    collection = TTCollection()
    collection.fonts = [TTFont(file) for file in files]
    collection.save(path)
    collection.close()
    for file in files:
        file.unlink()
    return path


def use_as_system_fonts(monkeypatch, folder):
    monkeypatch.setattr("nextcut_engine.text.typefaces.FONT_FOLDERS", (str(folder),))
