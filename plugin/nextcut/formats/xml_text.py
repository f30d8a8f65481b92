"""XML helpers that the formats share: safe parsing, serialisation and file URLs."""

import re
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote

from lxml import etree

from nextcut.formats.errors import damaged_error, too_deep_error
from nextcut_proto.limits import read_bytes

Element: TypeAlias = etree._Element

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_xml(path: Path) -> Element:
    """Parses an XML file and returns its root, without loading external entities."""
    # huge_tree lifts the limit of 256 levels, which is too few for 64 nested timelines.
    # Entity expansion stays limited.
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, huge_tree=True)
    try:
        return etree.fromstring(read_bytes(path), parser)
    except etree.XMLSyntaxError as error:
        is_deep = "Excessive depth" in error.msg
        raise (too_deep_error(path) if is_deep else damaged_error(path, error.msg)) from error


def children_by_tag(parent: Element) -> dict[object, Element]:
    """Returns an element's first child of each tag. It is quicker than two calls of `find`."""
    return {child.tag: child for child in reversed(parent[:])}


def text_of(element: Element | None) -> str:
    """Returns an element's text, which is empty if it has none or is missing."""
    return "" if element is None else element.text or ""


def serialize_xml(root: Element, doctype: str | None = None) -> str:
    """Indents the tree in place, and returns it as text with an XML declaration."""
    etree.indent(root, " ")
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, doctype=doctype).decode()


def sanitize_text(text: str) -> str:
    """Replaces characters that XML cannot hold, such as most control codes, with spaces."""
    return text if text.isprintable() else _NOT_IN_XML.sub(" ", text)


def file_url(path: Path, host: str = "") -> str:
    """Returns a path's `file:` URL. It handles Windows paths on any system, for offline media."""
    text = str(path)
    if re.match(r"[A-Za-z]:|\\\\", text):
        text = text.replace("\\", "/")
    text = quote(text, safe="/:")
    return f"file:{text}" if text.startswith("//") else f"file://{host}/{text.lstrip('/')}"


def describe_unsupported_tags(root: Element, supported_tags: str) -> list[str]:
    """Returns a phrase that names up to three tags in the tree that would not be written again.

    `supported_tags` is separated by white space. The list is empty if the tree has no other tags.
    """
    supported = set(supported_tags.split())
    others = list(dict.fromkeys(str(e.tag) for e in root.iter("*") if e.tag not in supported))
    return [f"settings such as {', '.join(f'<{tag}>' for tag in others[:3])}"] if others else []
