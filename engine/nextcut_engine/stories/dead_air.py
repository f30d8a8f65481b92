"""Finds the seconds that belong to no story: dead air, slates and credits."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from nextcut_engine.analysis.audio_features import SILENCE_DB, STEPS_PER_SECOND, AudioFeatures
from nextcut_engine.arrays import Flags, Ints, fill_gaps, true_runs
from nextcut_engine.recording.composition import Composition
from nextcut_engine.recording.video_features import VideoFeatures
from nextcut_engine.text.sentences import Sentence
from nextcut_proto.time import Span

# How many seconds end a story: of silent black, of title cards, and of any other idle time.
_BLACK_SECONDS, _CARD_SECONDS, _IDLE_SECONDS = 3, 12, 45
_MIN_SLATE_SECONDS = 4
# A card this near to the first or the last content is at an end.
_END_SECONDS = 2
# If text fills more of the time than this, it is the content, as in a screen recording.
_MAX_CARD_FRACTION = 0.5
# A part this short beyond credits or a slate is a logo or a last joke, and not a story.
_LEFTOVER_SECONDS, _LEFTOVER_FRACTION = 20, 0.05


@dataclass(frozen=True)
class Speech:
    """What can be heard in each second of a recording. Only one without words can be dead air."""

    has_words: Flags
    is_audible: Flags

    @classmethod
    def of(
        cls, seconds: int, audio: AudioFeatures | None, sentences: Sequence[Sentence]
    ) -> "Speech":
        """Returns the masks of a recording that is `seconds` long."""
        has_words, is_audible = np.zeros(seconds, bool), np.zeros(seconds, bool)
        for sentence in sentences:
            has_words[int(sentence.start) : int(np.ceil(sentence.end))] = True
        if audio is not None:
            floor = max(SILENCE_DB, audio.pause_threshold_db + 4) if sentences else SILENCE_DB
            loud = audio.loudness_db.reshape(-1, STEPS_PER_SECOND)[:seconds] > floor
            is_audible[: len(loud)] = loud.mean(1) > (0.3 if sentences else 0)
        return cls(has_words, is_audible)

    def possibly_dropped(self, recording: Composition, skim: VideoFeatures) -> list[Span]:
        """Returns the pauses of which `DeadAir` could drop a part, once they are seen closely."""
        first, last = np.flatnonzero(self.has_words)[[0, -1]]
        is_silent = _long_runs(~self.has_words & ~self.is_audible, _BLACK_SECONDS)
        is_plain = skim.is_blank | skim.has_text

        def may_drop(start: int, end: int) -> bool:
            pause = Span(Fraction(start), Fraction(end))
            if start <= first + _END_SECONDS or end > last - _END_SECONDS:
                return True
            # A card that is dropped lasts long enough to show in a sample, unless those are rare.
            if end - start >= _CARD_SECONDS and (
                end - start >= 2 * _CARD_SECONDS
                or is_plain[start:end].any()
                or any(gap.duration >= _CARD_SECONDS for gap in skim.unseen_near(pause))
            ):
                return True
            return bool(is_silent[start:end].any()) and (
                bool(skim.is_blank[start:end].any()) or skim.may_hold_blank(recording, pause)
            )

        pauses = (run for run in true_runs(~self.has_words) if may_drop(*run))
        return [Span(Fraction(start), Fraction(end)) for start, end in pauses]

    def pauses_at(self, seconds: Ints) -> list[Span]:
        """Returns the pauses that hold one of these seconds."""
        return [
            Span(Fraction(start), Fraction(end))
            for start, end in true_runs(~self.has_words)
            if np.any((start <= seconds) & (seconds < end))
        ]


@dataclass(frozen=True)
class DeadAir:
    """Two masks with one flag for each second of a recording."""

    # A story neither starts nor ends with these, but may contain some. They include `dropped`.
    idle: Flags
    # These are removed from the streams before TruNet sees them.
    dropped: Flags

    @classmethod
    def of(cls, speech: Speech, video: VideoFeatures | None) -> "DeadAir":
        """Finds the dead air in a recording, from whatever streams it has."""
        has_words, is_audible = speech.has_words, speech.is_audible
        seconds, is_spoken = len(has_words), bool(has_words.any())
        if video is None:
            black = idle = ~has_words & ~is_audible
            cards = titles = np.zeros(seconds, bool)
        else:
            black = idle = video.is_blank & ~has_words & ~is_audible
            titles = video.is_title_card & ~has_words
            titles &= titles.mean() < _MAX_CARD_FRACTION
            cards = _find_cards(video, titles, has_words)
            if is_spoken:
                idle = (
                    (video.is_blank | video.is_frozen | video.is_studio) & ~has_words & ~is_audible
                )
        is_talk = is_spoken and (video is None or video.is_blank.mean() > 0.5)
        dropped = (
            cards
            | _long_runs(idle, _IDLE_SECONDS)
            | _long_runs(black, _IDLE_SECONDS if is_talk else _BLACK_SECONDS)
        )
        for start, end in true_runs(idle | dropped):
            dropped[start:end] |= start == 0 or end == seconds or dropped[start:end].any()
        content_runs = true_runs(~dropped)
        for start, end in content_runs[:1] + content_runs[-1:] if len(content_runs) > 1 else []:
            is_short = end - start < min(_LEFTOVER_SECONDS, _LEFTOVER_FRACTION * seconds)
            is_beside_card = cards[max(0, start - 5) : end + 5].any()
            dropped[start:end] = is_short and is_beside_card and not has_words[start:end].any()
        return cls(idle | dropped | titles, dropped)


def _find_cards(video: VideoFeatures, titles: Flags, has_words: Flags) -> Flags:
    """Flags slates and credits: title cards or colour bars that nobody speaks over."""
    cards = fill_gaps(titles, 8) & ~has_words
    shown = np.flatnonzero(~video.is_blank | has_words)
    first, last = (shown[0], shown[-1] + 1) if len(shown) else (0, 0)
    for start, end in true_runs(cards):
        is_at_an_end = start <= first + _END_SECONDS or end >= last - _END_SECONDS
        is_near_an_end = min(start - first, last - end) < max(30, 0.1 * len(has_words))
        is_long = end - start >= _CARD_SECONDS and (
            is_near_an_end or video.is_frozen[start:end].mean() > 0.5
        )
        is_dense = titles[start:end].mean() > 0.5
        cards[start:end] = is_dense and (
            is_long or (is_at_an_end and end - start >= _MIN_SLATE_SECONDS)
        )
    # Credits often start to roll over a picture, and only then over a plain ground.
    for start, end in true_runs(fill_gaps(cards | video.has_text, 8) & ~has_words):
        cards[start:end] |= cards[start:end].mean() > 0.5
    for start, end in true_runs((video.is_colour_bars & ~has_words) | cards)[:1]:
        cards[start:end] |= (
            start <= first + _END_SECONDS
            and _MIN_SLATE_SECONDS <= end - start < _MAX_CARD_FRACTION * len(has_words)
        )
    return cards


def _long_runs(flags: Flags, seconds: int) -> Flags:
    """Keeps only the runs of flags that last at least `seconds`."""
    long = flags.copy()
    for start, end in true_runs(flags):
        long[start:end] = end - start >= seconds
    return long
