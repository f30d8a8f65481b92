"""Turns the choices that the user made in past reviews into training examples."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

from nextcut.projects.corrections import with_corrections
from nextcut.projects.shot_choices import Draft, ShotChoices
from nextcut.projects.store import Choices, read_choices, review_files
from nextcut.projects.story_choices import ReviewedStory, StoryChoices, StoryList
from nextcut_proto.errors import FileError
from nextcut_proto.values import EditExample, MediaRange, ReviewedShorts, Skipped, StoryExample

# The model sees this many shots of context, so earlier ones would say nothing about the review.
_CONTEXT_SHOTS = 4
# The engine itself moves an edge by less, onto a cut.
_MIN_TRIM_SECONDS = 2


def iter_reviewed_edits(skipped: list[Skipped]) -> Iterator[EditExample]:
    """Yields an example for each draft with accepted shots. Unreadable reviews go into
    `skipped`.
    """
    # A copied project starts with a copy of its choices, so the same draft can turn up twice.
    seen: set[tuple[MediaRange, ...]] = set()
    for path, choices in _read_reviews(ShotChoices, skipped):
        rejected = [take.range for take in choices.rejected]
        for number, draft in enumerate(filter(_is_approved, choices.drafts), 1):
            shots = (*draft.context[-_CONTEXT_SHOTS:], *(take.range for take in draft.accepted))
            if shots in seen:
                continue
            seen.add(shots)
            negatives: list[MediaRange] = []
            for shot in (*rejected, *draft.passed_over):
                if not any(_ranges_overlap(shot, other) for other in (*shots, *negatives)):
                    negatives.append(shot)
            name = f"{choices.name}, review {number} ({path.stem[-6:]})".replace("/", " ")
            yield EditExample(name, shots, (), tuple(negatives))


def _is_approved(draft: Draft) -> bool:
    """Whether the user chose a draft's shots or wrote them. The model must not teach itself."""
    is_chosen = draft.is_written or all(take.is_pinned for take in draft.accepted)
    # A cutaway over a new shot has no context of its own.
    return is_chosen and bool(draft.accepted) and not draft.host


def iter_reviewed_stories(skipped: list[Skipped]) -> Iterator[StoryExample]:
    """Yields an example for each reviewed recording. Unreadable reviews go into `skipped`.

    It takes the recording's list of topics that was changed or exported last.
    """
    for _, choices in _read_reviews(StoryChoices, skipped):
        for latest in [
            story_list for story_list in choices.lists if _is_full_segmentation(story_list)
        ][-1:]:
            kept = sorted(story.span for story in _topics(latest) if not story.is_dropped)
            yield StoryExample(with_corrections(choices.source), tuple(kept))


def iter_reviewed_shorts(skipped: list[Skipped]) -> Iterator[StoryExample]:
    """Yields an example for each reviewed list of shorts. Unreadable reviews go into `skipped`."""
    for _, choices in _read_reviews(StoryChoices, skipped):
        for story_list in choices.lists:
            if (length := story_list.wish.length) is None:
                continue
            judged = _judged_shorts(story_list.stories, length[0], choices.is_by_time)
            kept = tuple(story.span for story in judged if not story.is_dropped)
            # One may have been dropped for its subject, or be what a longer neighbour left of it.
            dropped = tuple(
                story.span
                for story in judged
                if story.is_dropped
                and not story_list.wish.about
                and story.span.duration >= length[0]
            )
            if kept or dropped:
                shorts = ReviewedShorts(*length, kept, dropped)
                yield StoryExample(with_corrections(choices.source), shorts=shorts)


def _judged_shorts(
    stories: Sequence[ReviewedStory], shortest: Fraction, is_by_time: bool
) -> list[ReviewedStory]:
    """Returns the shorts that the user has looked at, as far as a stored list tells.

    A list is read from the top, so these reach down to the last one that was changed. A list is
    stored only once it is changed or exported, so one without a change was taken as it is.
    """
    # What the user added has no score, and comes last wherever the user has got to.
    added, found = (
        [s for s in stories if bool(s.score) == has and not s.is_clip] for has in (False, True)
    )
    # A brief clip, or one within another short, may be only a quotation, and a dropped one a slip.
    added += [
        clip
        for clip in stories
        if clip.is_clip
        and not clip.is_dropped
        and clip.span.duration >= shortest
        and not any(s is not clip and s.span.overlap(clip.span) for s in stories)
    ]
    # Up to version 3, every title counts as the user's.
    tells_titles = not all(story.is_renamed for story in found)
    changed = [
        (rank, story.span)
        for rank, story in enumerate(found, 1)
        if story.is_dropped
        or not story.is_ticked
        or (tells_titles and story.is_renamed)
        or _is_trimmed(story)
    ]
    # The list may have been sorted by time before a change or after it, so both orders must agree.
    seen = [
        story
        for rank, story in enumerate(found, 1)
        if any(rank <= last and (story.span <= span or not is_by_time) for last, span in changed)
    ]
    if not changed and len(found) == len(stories):
        seen = found
    # One that is only left out this time is neither good nor bad.
    return [story for story in (*seen, *added) if story.is_ticked or story.is_dropped]


def _topics(story_list: StoryList) -> list[ReviewedStory]:
    """Returns the stories that divide the recording, which clips do not."""
    return [story for story in story_list.stories if not story.is_clip]


def _is_trimmed(story: ReviewedStory) -> bool:
    span, titled = story.span, story.titled_span or story.span
    return max(abs(span.start - titled.start), abs(span.end - titled.end)) >= _MIN_TRIM_SECONDS


def _is_full_segmentation(story_list: StoryList) -> bool:
    """Whether a list covers the recording's topics, so that whatever it leaves out is background.

    That is not so for shorts, for a selection on one subject, or if most of it was dropped.
    """
    kept, dropped = (
        sum(story.span.duration for story in _topics(story_list) if story.is_dropped == is_dropped)
        for is_dropped in (False, True)
    )
    return (
        story_list.wish.length is None
        and not (story_list.wish.about and dropped)
        and kept > dropped
    )


def _read_reviews(kind: type[Choices], skipped: list[Skipped]) -> Iterator[tuple[Path, Choices]]:
    """Yields the path and the choices of each stored review, and adds bad files to `skipped`."""
    for path in review_files(kind):
        try:
            yield path, read_choices(path, kind)
        except FileError as error:
            skipped.append(error.as_skipped(path))


def _ranges_overlap(one: MediaRange, other: MediaRange) -> bool:
    return one.path == other.path and one.span.overlap(other.span) is not None
