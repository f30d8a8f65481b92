"""Builds indented XML as text.

A long edit is over a million of lxml's nodes, which take several times as long to build, to indent
and to free. Here an element that holds only text is one line, and needs no node.
"""

from functools import lru_cache
from html import escape

from nextcut.formats.xml_text import sanitize_text


class Node:
    """An element that holds other elements. Its attributes are not escaped."""

    __slots__ = ("_indent", "attributes", "children", "tag")

    def __init__(self, tag: str, depth: int = 0) -> None:
        self.tag, self._indent = tag, " " * depth
        self.attributes: dict[str, str] = {}
        # Nodes, or the lines of finished ones.
        self.children: list[Node | str] = []

    def add(self, tag: str, **texts: object) -> "Node":
        """Appends an element that has a child with text for each keyword argument."""
        self.children.append(child := Node(tag, len(self._indent) + 1))
        child.add_texts(**texts)
        return child

    def add_texts(self, **texts: object) -> None:
        """Appends an element with text for each keyword argument."""
        for tag, value in texts.items():
            text = value if isinstance(value, int) else _escape(str(value))
            self.children.append(f"{self._indent} <{tag}>{text}</{tag}>")

    def __str__(self) -> str:
        start = f"{self._indent}<{self.tag}"
        for name, value in self.attributes.items():
            start += f' {name}="{value}"'
        if not self.children:
            return f"{start}/>"
        return "\n".join([f"{start}>", *map(str, self.children), f"{self._indent}</{self.tag}>"])


@lru_cache(maxsize=1 << 10)
def _escape(text: str) -> str:
    # A parser would turn a bare carriage return into a line feed.
    return escape(sanitize_text(text), quote=False).replace("\r", "&#13;")
