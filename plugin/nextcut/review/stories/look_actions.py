"""The actions of a story review that change its picture: the frame, the captions and the crops."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from nextcut.projects.story_choices import MovedCrop
from nextcut.review.page_state import ShortText, StaleItemError, action
from nextcut.review.stories.recording import ReviewedRecording
from nextcut.workflows.options import named_member
from nextcut.workflows.stories.by_hand import changes_the_picture
from nextcut.workflows.stories.editing import ASPECTS, edit_options
from nextcut.workflows.stories.render_options import caption_options
from nextcut.workflows.stories.shot_framing import EditedShot, with_crop, with_layout
from nextcut_proto.errors import BadRequestError
from nextcut_proto.framing import Layout

_Share = Annotated[float, Field(ge=0, le=1)]
_Zoom = Annotated[float, Field(ge=1, le=3)]


class LookActions:
    """Chooses the frame's shape and the captions, and each shot's layout and crops."""

    def __init__(self, recording: ReviewedRecording) -> None:
        self._recording = recording

    @action
    def start_as_shorts(self) -> None:
        """Makes the videos vertical and captioned, unless there has been a look or a length."""
        choices = self._recording.choices
        queries = choices.wish, *(saved.wish for saved in choices.lists)
        is_chosen = changes_the_picture(choices.edits) or any(query.length for query in queries)
        if self._recording.has_picture and not is_chosen:
            look = replace(choices.edits, aspect=ASPECTS["9:16"], captions=caption_options(True))
            self._recording.store.save(replace(choices, edits=look))

    @action
    def set_shape(self, shape: ShortText) -> None:
        """Chooses a shape such as "9:16" for the frame, or with "" the recording's own."""
        self._change_look(aspect=edit_options(aspect=shape or None).aspect)

    @action
    def set_captions(self, style: ShortText, position: ShortText = "auto") -> None:
        """Chooses the captions' style and position. An empty style turns them off."""
        self._change_look(
            captions=caption_options(style=style, position=position) if style else None
        )

    @action
    def set_title_card(self, is_shown: bool) -> None:
        self._change_look(title_card=is_shown)

    @action
    def set_layout(self, id: int, layout: ShortText, frame: int | None = None) -> None:
        """Gives a layout to a story's shot at a frame, or else to all of its shots.

        That also undoes any move of their crops.
        """
        changed, chosen = self._recording.hand_edits, named_member("layout", layout, Layout)
        for shot in self._shots(id, frame):
            changed = with_layout(changed, shot, chosen)
        self._recording.change_edits(changed)

    @action
    def move_crop(
        self, id: int, frame: int, pane: int, x: _Share, y: _Share, zoom: _Zoom = 1
    ) -> None:
        """Centres the crop of a pane on a point of the picture, in a story's shot at a frame."""
        old, shot = self._recording.hand_edits, self._shots(id, frame)[0].framed
        if old.aspect is None or not 0 <= pane < len(shot.panes):
            raise StaleItemError()
        crop = MovedCrop(shot.span, old.aspect, shot.layout, pane, x, y, zoom)
        self._recording.change_edits(with_crop(old, crop), f"crop {shot.span} {pane}")

    def _change_look(self, **changes: Any) -> None:
        self._recording.refuse_if_early()
        if not self._recording.has_picture:
            raise BadRequestError("This recording has no picture.")
        self._recording.change_edits(replace(self._recording.hand_edits, **changes))

    def _shots(self, id: int, frame: int | None) -> list[EditedShot]:
        """Returns a story's shot at a frame, or all of its shots. It refuses if there is none."""
        span, editor = self._recording.span_of(id), self._recording.ready_editor()
        current = self._recording.hand_edits
        shots = editor.framer.shots(span, current) if current.aspect else []
        if frame is not None:
            time = self._recording.time_of(frame)
            shots = [shot for shot in shots if time in shot.framed.span]
        if not shots:
            raise StaleItemError()
        return shots
