"""The labels of a recording's shorts, and the targets that they give each sentence."""

from dataclasses import dataclass, field

import numpy as np

from nextcut_engine.arrays import Floats, Ints
from nextcut_engine.models.trunet.shorts.ban import BEST, END, GOOD, HIGHLIGHT, INSIDE, START

# The grades of the shorts in a review.
DROPPED, KEPT = 0, 3
# From this IoU on, a proposal is another cut of a passage, and has that passage's grade.
SAME_PLACE_IOU = 0.5


@dataclass(frozen=True)
class ShortsLabels:
    """What is known of one recording's shorts. Spans are starts and ends in seconds."""

    # Passages that stand alone, and their grades: 1 is dull, 2 is good and 3 is worth posting.
    # A passage that the user dropped in a review has the grade 0.
    spans: Floats
    grades: Ints
    # Whether these are all such passages, so that the rest of the recording is background.
    is_complete: bool
    # What the producer put into a teaser. These are often only a sentence or two.
    highlights: Floats = field(default_factory=lambda: np.zeros((0, 2)))

    def on_sentences(self, starts: Floats, ends: Floats) -> Floats:
        """Returns the spans, each moved onto the sentences whose middles it holds."""
        first, end = np.searchsorted((starts + ends) / 2, self.spans).T
        first = first.clip(0, len(starts) - 1)
        return np.stack([starts[first], ends[np.maximum(end - 1, first)]], 1)

    def sentence_targets(self, starts: Floats, ends: Floats) -> Floats:
        """Returns the BAN's targets for these sentences: 1, 0, or NaN where it is not known."""
        middles = (starts + ends) / 2
        targets = np.full((len(starts), HIGHLIGHT + 1), np.nan, np.float32)
        if self.is_complete:
            targets[:, [START, END, INSIDE]] = 0
        for (first, end), grade in zip(middles.searchsorted(self.spans), self.grades, strict=True):
            if first < end:
                targets[first, START] = targets[end - 1, END] = targets[first:end, INSIDE] = 1
                targets[first:end, [GOOD, BEST]] = grade >= 2, grade >= 3
        if len(self.highlights):
            overlaps = np.minimum(ends[:, None], self.highlights[:, 1])
            overlaps -= np.maximum(starts[:, None], self.highlights[:, 0])
            targets[:, HIGHLIGHT] = overlaps.max(1) > (ends - starts) / 3
        return targets
