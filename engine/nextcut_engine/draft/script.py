"""Makes a section of each line of a script, or of each sentence of a voice-over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.arrays import Flags
from nextcut_engine.draft.footage import Footage
from nextcut_engine.draft.sections import Section, count_views
from nextcut_engine.next_shot.query import QueryScores, score_by_query, score_by_speech
from nextcut_engine.next_shot.shot_features import QueryMatch
from nextcut_engine.runtime.task import Task
from nextcut_engine.text.sentences import Sentence, sentences_of
from nextcut_engine.text.words import distribute_words, split_words

# A longer line is a paragraph.
_MAX_LINE_WORDS = 25
# A line this short may be a description, such as "the harbour at dawn", and no sentence.
# If it ends in a stop, it may have only half as many words.
_MAX_DESCRIPTION_WORDS = 6
# A shorter sentence shares its shots with the next.
_MIN_LINE_SECONDS = 1.5
# The picture changes this long before a sentence starts, so that it is seen as it is named.
_LEAD_SECONDS = 0.2


@dataclass(frozen=True)
class Line:
    """A line of a script. That of a voice-over has the time at which the next one takes over."""

    text: str
    end: Fraction | None = None


def written_lines(script: Sequence[str]) -> list[Line]:
    """Returns a text's lines. Each sentence of a paragraph is one."""
    texts = [text.strip() for text in script if text.strip()]
    lines = []
    for text in texts:
        words = split_words(text)
        is_paragraph = len(texts) == 1 or len(words) > _MAX_LINE_WORDS
        sentences = sentences_of(distribute_words(words, 0, 0)) if is_paragraph else []
        lines += [Line(sentence.text) for sentence in sentences] or [Line(text)]
    return lines


def lines_of(sentences: Sequence[Sentence], end: Fraction) -> list[Line]:
    """Returns a voice-over's lines, which cover the time from 0 to `end` between them."""
    groups: list[list[Sentence]] = []
    cuts = [0.0]
    for sentence in (sentence for sentence in sentences if sentence.start < end):
        if not groups:
            groups.append([])
        else:
            cut = max(sentence.start - _LEAD_SECONDS, (groups[-1][-1].end + sentence.start) / 2)
            if min(cut - cuts[-1], float(end) - cut) >= _MIN_LINE_SECONDS:
                groups.append([])
                cuts.append(cut)
        groups[-1].append(sentence)
    ends = [*(Fraction(cut).limit_denominator(1000) for cut in cuts[1:]), end]
    return [
        Line(" ".join(s.text for s in group), at) for group, at in zip(groups, ends, strict=False)
    ]


def line_sections(
    store: AnalysisStore, footage: Footage, lines: Sequence[Line], task: Task
) -> list[Section]:
    """Returns a section for each line: the takes that show it, and the rest of their scenes.

    A line that nothing shows goes on in the scenes of its neighbour if it is spoken, and has no
    section if it is only written.
    """
    scores = [_score_line(store, footage, line.text, task) for line in lines]
    numbers = footage.scene_numbers
    shows = np.array([[bool(match) for match in s.matches] for s in scores]) & (numbers >= 0)
    shows = _give_out(shows, scores)
    shown = np.flatnonzero(shows.any(axis=1))
    sections = []
    for index, line in enumerate(lines):
        if line.end is None and index not in shown:
            continue
        in_scenes = numbers >= 0
        if len(shown):
            nearest = shown[max(0, int(np.sum(shown <= index)) - 1)]
            in_scenes = np.isin(numbers, numbers[shows[nearest]])
        rows = np.flatnonzero(shows[index] | (in_scenes & ~shows[index + 1 :].any(axis=0)))
        matches = [
            m if own else None for m, own in zip(scores[index].matches, shows[index], strict=True)
        ]
        reasons = ["shows its line" if match else "" for match in matches]
        sections.append(
            Section(
                rows,
                QueryScores(scores[index].term, reasons, matches),
                weight=float(np.sqrt(len(split_words(line.text)))),
                shots=count_views([footage.candidates[row] for row in rows]),
                line=line.text,
                end=line.end,
            )
        )
    return sections


def _score_line(store: AnalysisStore, footage: Footage, text: str, task: Task) -> QueryScores:
    """Scores the takes that show what a line names, or failing that, what a short one describes.

    A search with a whole sentence would take a figure of speech literally.
    """
    request = replace(footage.request, about=text)
    described, _ = score_by_query(store, footage.inputs.index, request, task)
    named = score_by_speech(store, footage.candidates, text, task)
    most_words = _MAX_DESCRIPTION_WORDS if text[-1].isalnum() else _MAX_DESCRIPTION_WORDS // 2
    if not named.term.any() and len(split_words(text)) <= most_words:
        return described
    anywhere = QueryMatch(0, np.inf, is_among_best=False)
    matches = [
        (match or anywhere) if term else None
        for match, term in zip(described.matches, named.term, strict=True)
    ]
    return QueryScores((described.term + named.term) / 2, named.reasons, matches)


def _give_out(shows: Flags, scores: Sequence[QueryScores]) -> Flags:
    """Gives each take to one of the lines that it shows. Both arrays are (lines, takes).

    The lines take turns to choose their best, and the one with the fewest matches starts.
    """
    free, given = shows.copy(), np.zeros_like(shows)
    while free.any():
        for line in np.argsort(shows.sum(axis=1), kind="stable"):
            if free[line].any():
                take = np.where(free[line], scores[line].term, -np.inf).argmax()
                given[line, take], free[:, take] = True, False
    return given
