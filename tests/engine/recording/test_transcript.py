"""Tests a transcript whose gaps could not be filled."""

from unittest.mock import Mock

import numpy as np
import pytest

from nextcut_engine.recording.transcript import Transcript, _transcribe_gaps
from nextcut_proto.codes import Code
from nextcut_proto.errors import ModelUnavailableError


@pytest.mark.parametrize(
    "code", [Code.DOWNLOAD_FAILED, Code.LARGE_SPEECH_DOWNLOAD_FAILED, Code.MODEL_UNAVAILABLE]
)
def test_speech_that_was_missed_for_lack_of_a_model_is_tried_again(code):
    failing = Mock(side_effect=ModelUnavailableError("There is no connection.", code=code))
    chooser = Mock(notes=[], transcribe_speech=failing)
    words = _transcribe_gaps(chooser, [], np.ones(100, bool), Mock())
    assert Transcript(words, notes=tuple(chooser.notes)).lacks_a_model
    assert not Transcript(words, notes=("The subtitles were used.",)).lacks_a_model
