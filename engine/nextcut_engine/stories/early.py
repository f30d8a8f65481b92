"""Finds stories in the part of a recording that is transcribed, while the rest is not yet."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from nextcut_engine.recording.audio import AudioAnalysis
from nextcut_engine.recording.audio_mix import AudioMix
from nextcut_engine.recording.composition import Composition
from nextcut_engine.recording.corrections import correct_transcript
from nextcut_engine.recording.transcript import Transcript
from nextcut_engine.stories.inputs import to_fraction
from nextcut_engine.text.words import Word
from nextcut_proto.errors import NothingFoundError
from nextcut_proto.values import EarlyStories, StoriesRequest, StoriesResult, TitleKind

_FIRST_SECONDS = 90
# Each part is this many times as long as the last, so all of them cost little more than the last.
_GROWTH = 2
# With less than this to go, the whole result is near enough.
_MIN_REMAINING_SECONDS = 240


class EarlyStoryFinder:
    """Follows a transcription, and sends the stories of ever longer parts of it.

    A part is treated as a subtitle file is, so it waits for no analysis of the video.
    """

    def __init__(
        self,
        recording: Composition,
        request: StoriesRequest,
        find: Callable[[Composition, AudioAnalysis, StoriesRequest], StoriesResult],
        send: Callable[[EarlyStories], object],
    ) -> None:
        self._recording, self._find, self._send = recording, find, send
        # A count is for the whole recording.
        self._request = replace(request, count=None, with_outline=True, titles=TitleKind.NONE)
        self._due_seconds: float = _FIRST_SECONDS

    def on_words(self, words: Sequence[Word], seconds: float) -> None:
        """Takes the words of the first `seconds`, and sends their stories if it is time to."""
        whole = self._recording
        is_due = self._due_seconds <= seconds <= whole.duration - _MIN_REMAINING_SECONDS
        if not (words and is_due):
            return
        self._due_seconds = _GROWTH * seconds
        part = Composition(whole.source, to_fraction(seconds), whole.rate)
        transcript = correct_transcript(Transcript(list(words)), whole)
        audio = AudioAnalysis(AudioMix("", part.duration, ()), None, transcript)
        with suppress(NothingFoundError):
            found = self._find(part, audio, self._request)
            assert found.outline is not None
            self._send(EarlyStories(found.stories, found.outline))
