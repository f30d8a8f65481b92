"""Reads corrections off the differences between a transcript and the user's edit of it."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from nextcut_engine.text.corrections.applying import anchored
from nextcut_engine.text.corrections.phrases import Passage, units_of
from nextcut_engine.text.words import UNSPACED_SCRIPTS, Word
from nextcut_proto.values import Correction

_TOKEN = re.compile(rf"[{UNSPACED_SCRIPTS}]|[^\s{UNSPACED_SCRIPTS}]+")
# An edit that keeps less than this share of the transcript is some other text.
_MIN_KEPT_FRACTION = 0.5


def differences(words: Sequence[Word], edited: str) -> list[Correction] | None:
    """Returns the corrections that turn the words into the edited text, to be applied in order.

    Returns None if the text is not an edit of these words.
    """
    passage = Passage(words)
    old, new = list(_TOKEN.finditer(passage.text)), list(_TOKEN.finditer(edited))
    if not _is_edit(passage.text, edited):
        return None
    corrections = []
    for first, end, new_first, new_end in _changed_ranges([t[0] for t in old], [t[0] for t in new]):
        start, stop = old[first].start(), old[end - 1].end()
        tokens = new[new_first:new_end]
        written = edited[tokens[0].start() : tokens[-1].end()] if tokens else ""
        correction = Correction(passage.text[start:stop], written)
        corrections.append(anchored(passage, (start, stop), correction))
    return corrections


def _is_edit(text: str, edited: str) -> bool:
    old, new = (units_of(side.casefold()) for side in (text, edited))
    kept = sum(block.size for block in SequenceMatcher(None, old, new).get_matching_blocks())
    return bool(old) and kept >= _MIN_KEPT_FRACTION * len(old)


def _folded(tokens: Sequence[str]) -> list[str]:
    return list(units_of(" ".join(tokens).casefold()))


def _changed_ranges(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yields the ranges of tokens that differ, in `old` and in `new`. Each old one has a word.

    A change without any, such as an insertion, takes in the next word of its sentence on one side.
    """
    pending: tuple[int, int, int, int] | None = None
    for kind, first, end, new_first, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        if kind == "insert":
            # A repeat takes in what it repeats, or the text would seem to be corrected already.
            added, size = _folded(new[new_first:new_end]), new_end - new_first
            if added == _folded(old[end : end + size]):
                end, new_end = end + size, new_end + size
            elif added == _folded(old[max(0, first - size) : first]):
                first, new_first = first - size, new_first - size
        while not units_of("".join(old[first:end])):
            starts_sentence = not first or (first == end and not old[first - 1][-1].isalnum())
            if starts_sentence and end < len(old):
                end, new_end = end + 1, new_end + 1
            else:
                first, new_first = first - 1, new_first - 1
        if pending and first < pending[1]:
            first, new_first = min(first, pending[0]), min(new_first, pending[2])
        elif pending:
            yield pending
        pending = first, end, new_first, new_end
    if pending:
        yield pending
