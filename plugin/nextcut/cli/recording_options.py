"""The options that say what to listen to in a recording."""

from pathlib import Path
from typing import Annotated

import typer

from nextcut.workflows.options import SpeechModel
from nextcut.workflows.stories.job import MAX_AUDIO_TRACK

_AUDIO_PANEL = "Audio and transcription"


Transcript = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Subtitles or a transcript with times.", rich_help_panel=_AUDIO_PANEL
    ),
]
AudioTracks = Annotated[
    list[int] | None,
    typer.Option(
        min=1,
        max=MAX_AUDIO_TRACK,
        metavar="N",
        help="The audio track to use, counting from 1. Repeat it to mix several.",
        rich_help_panel=_AUDIO_PANEL,
    ),
]
Language = Annotated[
    str,
    typer.Option(
        metavar="CODE",
        help="The spoken language, such as de, if it is detected wrongly.",
        rich_help_panel=_AUDIO_PANEL,
    ),
]
SpeechModelName = Annotated[
    SpeechModel | None,
    typer.Option(
        help="The transcription model: Parakeet, or a size of Whisper. "
        "The default suits the language and the computer.",
        rich_help_panel=_AUDIO_PANEL,
    ),
]
