"""The edits that a user can make to a list of stories. Each returns a new list, best first.

Kept stories never overlap each other. `trim_dropped` then clears dropped ones out of their way.
Clips are the exception: they may overlap anything, and nothing makes room for them.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count

from nextcut.projects.story_choices import HandEdits, ReviewedStory
from nextcut.review.page_state import StaleItemError
from nextcut.review.session import Edge
from nextcut.workflows.stories.cutting import StoryCutter, overlapping
from nextcut.workflows.stories.words import Words
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span, format_span
from nextcut_proto.values import Outline, Story

Stories = tuple[ReviewedStory, ...]

_NEW_STORY_SECONDS = 30


def from_stories(found: Sequence[Story]) -> Stories:
    """Converts the engine's stories to editable ones without titles, whose ids are their ranks."""
    return tuple(
        ReviewedStory(rank, s.span, "", s.score, is_renamed=False, verdict=s.verdict)
        for rank, s in enumerate(found, 1)
    )


def sentence_range(span: Span, outline: Outline) -> range:
    """Returns the indices of a span's sentences, which are those whose midpoints lie in it."""
    first, end = (_first_sentence_from(time, outline) for time in (span.start, span.end))
    return range(first, end)


def to_story(story: ReviewedStory, cutter: StoryCutter, current: HandEdits) -> Story:
    """Converts a story back for exporting, with a title and the first and last that it says."""
    words = cutter.words
    rows = sentence_range(story.span, words.outline)
    first, last = (
        next(filter(None, (cutter.kept_text(words.of_sentence(n), current) for n in order)), "")
        for order in (rows, rows[::-1])
    )
    title = story.title or format_span(story.span)
    return Story(story.span, story.score, title, first, last, has_title=bool(story.title))


def get_story(stories: Stories, id: int) -> ReviewedStory:
    for story in stories:
        if story.id == id:
            return story
    raise StaleItemError()


def replace_stories(stories: Stories, *newer: ReviewedStory) -> Stories:
    """Replaces the stories that have the same ids as the newer ones."""
    by_id = {story.id: story for story in newer}
    return tuple(by_id.get(story.id, story) for story in stories)


def rename(stories: Stories, id: int, title: str) -> Stories:
    """Gives a story the user's title. An empty one leaves the title to the engine again."""
    title = " ".join(title.split())
    story = replace(get_story(stories, id), title=title, is_renamed=bool(title), titled_span=None)
    return replace_stories(stories, story)


def move_edge(stories: Stories, id: int, edge: Edge, time: Fraction, outline: Outline) -> Stories:
    """Moves a story's start or end to a time. A neighbour that it runs into gets shorter."""
    story = get_story(stories, id)
    start, end = (time, story.span.end) if edge == "first" else (story.span.start, time)
    if start >= end:
        raise BadRequestError("A story must start before it ends.")
    changed = [_with_span(story, Span(start, end))]
    earlier_end, later_start = _edges_at(time, outline)
    for other in _rivals(stories, story):
        if not story.is_dropped and other.span.overlap(Span(start, end)):
            rest = (
                (other.span.start, earlier_end)
                if edge == "first"
                else (later_start, other.span.end)
            )
            if rest[0] >= rest[1]:
                raise BadRequestError(
                    "That would cover all of another story. Keep it and merge them."
                )
            changed.append(_with_span(other, Span(*rest)))
    return replace_stories(stories, *changed)


def merge(stories: Stories, id: int) -> Stories:
    """Merges a story with the next kept one in time.

    The result has the better one's rank, and the first title that the user gave either.
    """
    story = get_story(stories, id)
    if story.is_clip:
        raise BadRequestError("A clip cannot be merged. Move its in or out point instead.")
    later = (other for other in _other_kept(stories, story) if other.span.start >= story.span.end)
    if story.is_dropped or (other := min(later, key=lambda s: s.span, default=None)) is None:
        raise BadRequestError("Only a story that is kept, with another after it, can be merged.")
    between = Span(story.span.end, other.span.start)
    if any(entry.is_dropped and entry.span.overlap(between) for entry in _rivals(stories, story)):
        raise BadRequestError(
            "A dropped story lies between them. Keep it first, to merge all three."
        )
    span, score = Span(story.span.start, other.span.end), max(story.score, other.score)
    both = _with_users_title(replace(_with_span(story, span), score=score), story, other)
    better, worse = sorted((story, other), key=stories.index)
    return tuple(both if entry is better else entry for entry in stories if entry is not worse)


def split(stories: Stories, id: int, time: Fraction, outline: Outline) -> Stories:
    """Splits a story at a time. If the user has given it a title, the first part keeps that."""
    story, (earlier_end, later_start) = get_story(stories, id), _edges_at(time, outline)
    if not story.span.start < earlier_end <= later_start < story.span.end:
        raise BadRequestError("Put the playhead inside the story, where it should be split.")
    first = _with_users_title(_with_span(story, Span(story.span.start, earlier_end)), story)
    second, index = _new_story(stories, Span(later_start, story.span.end)), stories.index(story)
    second = replace(_with_span(story, second.span), id=second.id)
    second = _with_users_title(second)
    return (*stories[:index], first, second, *stories[index + 1 :])


def add(stories: Stories, time: Fraction, outline: Outline) -> Stories:
    """Adds a story of about 30 seconds that starts at a time, and ranks it last."""
    for free in Span(Fraction(0), outline.duration).without(_covered(stories)):
        if time in free:
            end = time + round(_NEW_STORY_SECONDS * outline.rate) / outline.rate
            end = next((s.span.end for s in outline.sentences if s.span.end >= end), end)
            return (*stories, _new_story(stories, Span(time, min(end, free.end))))
    raise BadRequestError(
        "The playhead is inside a story. Split that, or move to a part that is in no story."
    )


def add_clip(stories: Stories, run: range, words: Words) -> Stories:
    """Adds a clip of some words, and ranks it last."""
    clip = replace(_new_story(stories, words.clip(run)), is_clip=True, rough_words=words.mark(run))
    return refine_clips((*stories, clip), words)


def clip_words(clip: ReviewedStory, words: Words) -> range:
    """Returns the words of a clip, as far as their times are known."""
    return words.marked(clip.rough_words) if clip.rough_words else words.within(clip.span)


def refine_clips(stories: Stories, words: Words) -> Stories:
    """Gives each new clip its exact span, once the words at both of its edges are timed."""
    runs = ((story, clip_words(story, words)) for story in stories if story.rough_words)
    exact = (
        replace(story, span=words.clip(run), rough_words=None)
        for story, run in runs
        if run and all(words.are_timed(words.beside(edge)) for edge in (run.start, run.stop))
    )
    return replace_stories(stories, *exact)


def restore(stories: Stories, id: int) -> Stories:
    """Keeps a dropped story again, or the longest part of it that no kept story covers."""
    story = get_story(stories, id)
    free = story.span.without(other.span for other in _other_kept(stories, story))
    if not free:
        raise BadRequestError("Another story has taken its place.")
    span = max(free, key=lambda part: part.duration)
    return replace_stories(stories, replace(_with_span(story, span), is_dropped=False))


def trim_dropped(stories: Stories) -> Stories:
    """Shrinks or splits each dropped story to the parts that no kept story covers."""
    kept = _covered(stories)
    ids = count(1 + max((story.id for story in stories), default=0))

    def trimmed(story: ReviewedStory) -> list[ReviewedStory]:
        if story.is_clip or not story.is_dropped:
            return [story]
        parts = enumerate(story.span.without(overlapping(kept, story.span)))
        return [replace(_with_span(story, p), id=next(ids) if n else story.id) for n, p in parts]

    return tuple(part for story in stories for part in trimmed(story))


def rerank(stories: Stories, found: Sequence[Story]) -> Stories:
    """Sorts stories best first, by the mean score of the engine's stories that each overlaps.

    That mean is weighted by the lengths of the overlaps.
    """

    def score(story: ReviewedStory) -> float:
        parts = [(part.duration, s.score) for s in found if (part := s.span.overlap(story.span))]
        total = sum(seconds for seconds, _ in parts)
        return sum(float(seconds / total) * value for seconds, value in parts)

    scored = (replace(story, score=score(story)) for story in stories)
    return tuple(sorted(scored, key=lambda story: -story.score))


def refine_edges(stories: Stories, coarse: Sequence[Story], exact: Sequence[Story]) -> Stories:
    """Moves the edges that came from the engine's coarse result to those of its exact result.

    Edges that the user has set stay where they are. The same words are said, so verdicts stay too.
    """
    starts, ends = {}, {}
    for guess in (story.span for story in coarse):
        for span in (story.span for story in exact):
            if _mostly_overlap(span, guess):
                starts[guess.start], ends[guess.end] = span.start, span.end
    # Inwards first, since that makes the room for a neighbour to move outwards.
    for outwards in (False, True):
        for story in (story for story in stories if not story.is_clip):
            old = story.span
            start, end = starts.get(old.start, old.start), ends.get(old.end, old.end)
            if outwards:
                others = [o.span for o in _other_kept(stories, story) if not story.is_dropped]
                start = max([start, *(o.end for o in others if o.end <= old.start)])
                end = min([end, *(o.start for o in others if o.start >= old.end)])
            else:
                start, end = max(start, old.start), min(end, old.end)
            if start < end:
                stories = replace_stories(stories, replace(story, span=Span(start, end)))
    return stories


def _first_sentence_from(time: Fraction, outline: Outline) -> int:
    """Returns the index of the first sentence whose midpoint is not before a time."""
    return bisect_left(outline.middles, float(time))


def _mostly_overlap(one: Span, other: Span) -> bool:
    part = one.overlap(other)
    return part is not None and part.duration > max(one.duration, other.duration) / 2


def _other_kept(stories: Stories, story: ReviewedStory) -> list[ReviewedStory]:
    return [other for other in _rivals(stories, story) if not other.is_dropped]


def _rivals(stories: Stories, story: ReviewedStory) -> list[ReviewedStory]:
    """Returns the other stories that a story may not overlap, if both are kept."""
    return [
        other for other in stories if not (other.id == story.id or other.is_clip or story.is_clip)
    ]


def _covered(stories: Stories) -> list[Span]:
    """Returns the spans in order that have no room for another story."""
    return sorted(story.span for story in stories if not (story.is_dropped or story.is_clip))


def _new_story(stories: Stories, span: Span) -> ReviewedStory:
    """Returns a story with an unused id, and no title."""
    id = 1 + max((story.id for story in stories), default=0)
    return ReviewedStory(id, span, "", 0, is_renamed=False)


def _with_span(story: ReviewedStory, span: Span) -> ReviewedStory:
    """Returns a story with the span that an edit gives it. A verdict holds only for the old one."""
    return (
        story if span == story.span else replace(story, span=span, verdict=None, rough_words=None)
    )


def _with_users_title(story: ReviewedStory, *sources: ReviewedStory) -> ReviewedStory:
    """Returns a story with the first title that the user gave any of its sources, or with none."""
    title = next((source.title for source in sources if source.is_renamed and source.title), "")
    return replace(story, title=title, is_renamed=bool(title), titled_span=None)


def _edges_at(time: Fraction, outline: Outline) -> tuple[Fraction, Fraction]:
    """Returns the end of the earlier story and the start of the later one, for a cut at a time.

    Both are that time, unless it is at the edge of a sentence. Then neither story gets the pause.
    """
    sentences = outline.sentences
    index = _first_sentence_from(time, outline)
    if 0 < index < len(sentences) and time in (
        ends := (sentences[index - 1].span.end, sentences[index].span.start)
    ):
        return min(ends[0], time), max(ends[1], time)
    return time, time
