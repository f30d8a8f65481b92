"""Builds small Kdenlive projects, in the old layout or the one with sequences.

Times are frames, or MLT's clock text.
"""

import json
from collections import Counter
from xml.sax.saxutils import escape

from lxml import etree

MAIN, INNER = "{00000000-0000-4000-8000-000000000001}", "{00000000-0000-4000-8000-000000000002}"


def properties(values):
    """Returns the XML of MLT properties. In a name, `k:` is short for `kdenlive:`."""
    texts = {n: json.dumps(v) if isinstance(v, list) else str(v) for n, v in values.items()}
    return "".join(
        f'<property name="{name.replace("k:", "kdenlive:")}">{escape(text)}</property>'
        for name, text in texts.items()
    )


def file(id, path, length=1500, tag="chain", **more):
    values = {"length": length, "resource": path, "mlt_service": "avformat", "k:id": id[1:]}
    values["k:control_uuid"] = f"{{00000000-0000-4000-8000-1{id[1:]:0>11}}}"
    values |= {name.replace("k_", "k:"): value for name, value in more.items()}
    return f'<{tag} id="{id}" out="{length - 1}">{properties(values)}</{tag}>'


def entry(id, first, last, inner=""):
    link = properties({"k:id": {MAIN: 90, INNER: 91}.get(id, id[1:])})
    return f'<entry producer="{id}" in="{first}" out="{last}">{link}{inner}</entry>'


def blank(length):
    return f'<blank length="{length}"/>'


def effect(name):
    return f"<filter>{properties({'mlt_service': name, 'kdenlive_id': name})}</filter>"


def track(*entries, sound=False, second="", inner="", hide=None, **settings):
    """Returns a function that gives the track's XML once it is told the track's id."""

    def text(id):
        values = {"k:audio_track": 1} if sound else {}
        values |= {f"k:{name}": value for name, value in settings.items()}
        hidden = hide or ("video" if sound else "audio")
        halves = "".join(f'<track producer="{id}{n}" hide="{hidden}"/>' for n in "ab")
        return (
            f'<playlist id="{id}a">{"".join(entries)}</playlist><playlist id="{id}b">{second}'
            f'</playlist><tractor id="{id}" in="0">{properties(values)}{halves}{inner}</tractor>'
        )

    return text


def sequence(id, tracks, values, inner=""):
    """Returns the XML of a sequence. Audio tracks must come first, as Kdenlive lists them."""
    stem = f"t{id[-2]}"
    black = properties(
        {
            "length": 10**6,
            "resource": "black",
            "mlt_service": "color",
            "k:playlistid": "black_track",
        }
    )
    listed = "".join(f'<track producer="{stem}{n}"/>' for n in ("black", *range(len(tracks))))
    return (
        f'<producer id="{stem}black" in="0" out="999">{black}</producer>'
        + "".join(track_xml(f"{stem}{n}") for n, track_xml in enumerate(tracks))
        + f'<tractor id="{id}" in="0" out="999">{properties(values)}{listed}{inner}</tractor>'
    )


def project(
    path, files, tracks, *, old=False, rate=(25, 1), copies="", nested=(), inner="", **settings
):
    """Writes a project and returns its path. `settings` are the sequence's, such as its guides."""
    in_bin = [etree.fromstring(text).get("id") for text in files]
    document = {"version": 1.04 if old else 1.1, "documentid": 1700000000000, "profile": "custom"}
    document["kdenliveversion"] = "22.12.3" if old else "24.12.3"
    if old:
        document |= settings
        before, after = "", copies + sequence("main_", tracks, {}, inner)
    else:
        document |= {"uuid": MAIN, "activetimeline": MAIN, "opensequences": MAIN}
        before = copies
        for id, its_tracks, name in [(INNER, nested, "Inner")] * bool(nested) + [
            (MAIN, tracks, "Edit")
        ]:
            values = {"k:uuid": id, "k:control_uuid": id, "k:clipname": name, "k:producer_type": 17}
            values |= {"k:id": 90 + (id == INNER), "k:duration": 1000}
            values |= {f"k:sequenceproperties.{n}": v for n, v in settings.items() if id == MAIN}
            before += sequence(id, its_tracks, values, inner * (id == MAIN))
            in_bin.append(id)
        wrapper = properties({"k:projectTractor": 1})
        after = f'<tractor id="all">{wrapper}<track producer="{MAIN}"/></tractor>'
    values = {f"k:docproperties.{name}": value for name, value in document.items()}
    entries = "".join(f'<entry producer="{id}"/>' for id in in_bin)
    path.write_text(
        f'<mlt producer="main_bin" LC_NUMERIC="C" root="{path.parent}" version="7.30.0">'
        f'<profile width="320" height="180" frame_rate_num="{rate[0]}" frame_rate_den="{rate[1]}" '
        'progressive="1" sample_aspect_num="1" sample_aspect_den="1" display_aspect_num="16" '
        f'display_aspect_den="9" colorspace="709" description="small"/>{"".join(files)}{before}'
        f'<playlist id="main_bin">{properties(values | {"xml_retain": 1})}{entries}</playlist>'
        f"{after}</mlt>",
        encoding="utf-8",
    )
    return path


def elements(path):
    """Counts a file's XML elements by nearest ancestor with an id, tag, attributes and text."""
    return Counter(
        (
            next(
                (ancestor.get("id") for ancestor in element.iterancestors() if ancestor.get("id")),
                None,
            ),
            element.tag,
            tuple(sorted(element.attrib.items())),
            "" if len(element) else (element.text or "").strip(),
        )
        for element in etree.parse(path).getroot().iterdescendants("*")
    )
