"""The options for the shape and the captions of a video, which `stories` and `tighten` share."""

from pathlib import Path
from typing import Annotated

import typer

from nextcut.workflows.stories.editing import ASPECTS
from nextcut.workflows.stories.render_options import MAX_CAPTION_PERCENT, MIN_CAPTION_PERCENT

VIDEO_PANEL, CAPTION_PANEL = "Videos and their shape", "Captions (each option turns them on)"

Vertical = Annotated[
    bool, typer.Option("--vertical", help="The same as --aspect 9:16.", rich_help_panel=VIDEO_PANEL)
]
Aspect = Annotated[
    str | None,
    typer.Option(
        metavar="W:H",
        help=f"The shape of the videos and of the timeline: {', '.join(ASPECTS)}.",
        rich_help_panel=VIDEO_PANEL,
    ),
]
LayoutName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="How the picture fills that shape: follow the speaker, split the screen, put a slide "
        "above its speaker, or fit all of it. The default, auto, chooses for each shot.",
        rich_help_panel=VIDEO_PANEL,
    ),
]
Srt = Annotated[
    bool,
    typer.Option(
        help="Write subtitles beside each video. Without them and without captions, rendering "
        "needs no transcription.",
        rich_help_panel=VIDEO_PANEL,
    ),
]
Captions = Annotated[
    bool,
    typer.Option(
        "--captions", help="Burn captions into the videos.", rich_help_panel=CAPTION_PANEL
    ),
]
CaptionStyleName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="bold (the default), box or clean.", rich_help_panel=CAPTION_PANEL
    ),
]
CaptionColour = Annotated[
    str | None,
    typer.Option(
        "--caption-colour",
        "--caption-color",
        metavar="COLOUR",
        help="The text's colour: a name such as white, or hex digits such as FFD400.",
        rich_help_panel=CAPTION_PANEL,
    ),
]
HighlightColour = Annotated[
    str | None,
    typer.Option(
        "--highlight-colour",
        "--highlight-color",
        metavar="COLOUR",
        help="The colour that marks the word being spoken.",
        rich_help_panel=CAPTION_PANEL,
    ),
]
CaptionSize = Annotated[
    str | None,
    typer.Option(
        metavar="PERCENT",
        help=f"From {MIN_CAPTION_PERCENT} to {MAX_CAPTION_PERCENT}. The style's own size is 100.",
        rich_help_panel=CAPTION_PANEL,
    ),
]
CaptionPositionName = Annotated[
    str | None,
    typer.Option(
        metavar="PLACE",
        help="top, middle or bottom. The default, auto, stays off faces and slides.",
        rich_help_panel=CAPTION_PANEL,
    ),
]
Font = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A .ttf, .otf or .ttc font.", rich_help_panel=CAPTION_PANEL),
]
