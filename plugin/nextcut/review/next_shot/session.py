"""The next-shot review: an edit, with shots added anywhere in it, and all that changes them."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal

from nextcut.client.engine import Engine
from nextcut.projects.shot_choices import FirstCut, Take
from nextcut.review.export_presets import ExportPreset
from nextcut.review.messages import MESSAGES
from nextcut.review.next_shot.arranging import Arranging, Frame
from nextcut.review.next_shot.base import Panel
from nextcut.review.next_shot.browsing import Browsing
from nextcut.review.next_shot.drafting import Drafting
from nextcut.review.next_shot.export import VIDEO_OF_EDIT, export_result, presets_for
from nextcut.review.next_shot.shot_json import Json, frames_json, music_json, preview_of
from nextcut.review.next_shot.suggesting import Suggesting
from nextcut.review.page_state import ShortText, action, short_id
from nextcut.review.preview import PreviewSource
from nextcut.review.session import Edge
from nextcut.timeline.times import ZERO
from nextcut.workflows.arranging import rearranging
from nextcut.workflows.arranging.arrangement import Arrangement
from nextcut.workflows.arranging.places import Place, place_for_cutaway, place_for_shot, time_of
from nextcut.workflows.arranging.result import Result
from nextcut.workflows.written import Written
from nextcut_proto.errors import BadRequestError
from nextcut_proto.time import Span


class ShotReview(Suggesting, Arranging, Browsing, Drafting):
    """A review of next shots. It joins its parts, and has the actions that concern several."""

    # The card, or the clip of the bin, that the page wants to play in its place.
    _watched_id = ""
    # The result with that take in it, after what it was made from.
    _trial: tuple[object, Arrangement] | None = None

    @property
    def edit_files(self) -> set[Path]:
        """The files that the user's edit plays, whether they are online or not."""
        return self._edit.job.edit.files

    @action
    def show(self, panel: Panel) -> None:
        self._panel = panel
        self._search_if_stale()

    @action
    def ask(self, kind: Literal["shot", "cutaway"], frame: Frame) -> None:
        """Asks for a cutaway at a frame of the result, or for a shot at the nearest cut."""
        find = place_for_shot if kind == "shot" else place_for_cutaway
        self._ask_at(find(self._arrangement, self._time_of_frame(frame)))

    @action
    def swap(self, id: str) -> None:
        """Looks for the runners-up of an accepted shot. The one that is accepted replaces it."""
        key = self._get_shot(id).key
        self._ask_at(Place(self._arrangement.find(key)[0].draft, key, is_swap=True))

    @action
    def draft_sequence(self) -> None:
        # It would take the draft's job.
        if self._is_drafting:
            raise BadRequestError("A draft is being made. Wait for it, or cancel it.")
        super().draft_sequence()

    @action
    def trim(self, id: str, edge: Edge, frame: int) -> None:
        """Moves the in or out point of a shot, a card or a bin clip to a frame of its file."""
        shot, clip = self._find_shot(id), self._find_bin_take(id)
        take, gesture = shot or clip or self._get_exact_card(id), f"{id} {edge}"
        self._edit.check_online([take])
        preview = PreviewSource.from_media(self._edit.media_info[take.path])
        span = _move_edge(take.span, edge, frame, preview)
        take = replace(take, span=span, is_pinned=True, is_timed=False)
        if shot:
            self._change(rearranging.change(self._arrangement, take), gesture)
        elif clip:
            self._mark(take, gesture)
        else:
            self._trim_card(take, gesture)

    @action
    def watch(self, id: ShortText) -> None:
        """Names the card or the clip that the state's `trial` has in the result."""
        self._watched_id = id

    def outline(self) -> Json:
        return self._describer.edit_json()

    def _start_search(self) -> None:
        if self._is_drafting:
            return
        self._source, self._heard, self._browsed = None, None, None
        self._forget_cards()
        if self._unfinished:
            self._start_draft(*self._unfinished)
        elif self._panel == "draft":
            self._search_job.start("Looking through the bin", self._open_bin)
        self._search_if_stale()

    def _search_if_stale(self) -> None:
        self._listen_if_stale()
        # The panels share one job, so what another was searching for may be unfinished.
        if self._panel != "suggestions" or self._is_drafting:
            self._forget_cards()
        if self._panel != "bin" or self._is_drafting:
            self._browsed = None
        if self._panel == "draft" or self._is_drafting:
            return
        self._unfinished = None
        if self._panel == "bin":
            self._browse_if_stale()
        else:
            self._suggest_if_stale()

    def _state(self) -> Json:
        arrangement, describer, choices = self._arrangement, self._describer, self.store.choices
        shots, left = describer.shots_json(arrangement), self._left_behind
        return {
            "accepted": shots,
            "result": self._result_json(arrangement, shots),
            "trial": self._trial_json(),
            "inserts": [
                frames_json(r.position, arrangement.grid.rate) for r in arrangement.inserts
            ],
            "panel": self._panel,
            "place": self._place_json(),
            "cards": [describer.card_json(c) | self._sound_json(c.take) for c in self._offered],
            "about": self._draft.about,
            "bin": self._bin_json() if self._panel == "bin" else None,
            "draft": self._draft_json(),
            "rejected": [describer.take_json(take) for take in choices.rejected],
            "leftBehind": len(self._edit.takes_missing(left)) if left else 0,
        }

    def _draft_json(self) -> Json:
        wish, is_film = self.store.choices.first_cut, self._edit.is_empty
        return {
            "isFilm": is_film,
            "isRunning": self._is_drafting,
            "isOutdated": wish != FirstCut() and is_film and not wish.is_drafted,
            "seconds": wish.seconds and float(wish.seconds),
            "about": wish.about,
            "music": music_json(wish.music, self._mix) if wish.music and is_film else None,
            "mixing": asdict(self._mix_job.status),
            "notes": MESSAGES.notes(self._draft_notes),
        }

    def _place_json(self) -> Json:
        arrangement, draft = self._arrangement, self._draft
        time, rate = time_of(arrangement, self._place) or ZERO, arrangement.grid.rate
        replaced = self._place.split(draft)[1]
        return {
            "frame": round(time * rate),
            "timecode": self._describer.timecode(time, rate),
            "kind": draft.kind,
            "replaces": replaced and self._describer.take_json(replaced)["id"],
        }

    def _sound_json(self, take: Take) -> Json:
        """Says whether a candidate would be heard at the place."""
        arrangement = self._arrangement
        start = time_of(arrangement, self._place) or ZERO
        position = Span(start, start + arrangement.fit(take).duration)
        return {"keepsAudio": arrangement.is_heard(self._draft, position)}

    def _trial_json(self) -> Json | None:
        """Describes the result as it would be with the watched card or clip accepted."""
        cards = {self._describer.take_json(c.take)["id"]: c.take for c in self._offered}
        if not (take := cards.get(self._watched_id) or self._find_bin_take(self._watched_id)):
            return None
        (take,) = rearranging.with_new_keys(self._arrangement, [take])
        made_from = self._arrangement, self._place, take
        if self._trial is None or self._trial[0] != made_from:
            self._trial = made_from, self._trying(take)
        trial = self._trial[1]
        frames = frames_json(trial.find(take.key)[1].position, trial.grid.rate)
        preview = self._result_json(trial, self._describer.shots_json(trial))
        return {"id": self._watched_id, "preview": preview, **frames}

    def _result_json(self, arrangement: Arrangement, shots: list[Json]) -> Json:
        """Allows the page to play the very timeline that would be written, and describes that."""
        edit, wish, engine = self._edit, self.store.choices.first_cut, self.engine
        played = [[shot.get(key) for key in _PLAYED_KEYS] for shot in shots]
        id = short_id(played, len(arrangement.inserts), arrangement.origin, wish.music)

        def build() -> PreviewSource:
            own = engine.fork()
            return preview_of(edit, Result.of(arrangement, wish, own).edit(own))

        self.previews.register_later(id, build)
        is_heard = bool(wish.music or edit.job.edit.audio_clips)
        return {
            "id": id,
            "rate": float(arrangement.grid.rate),
            "frameCount": round(arrangement.duration * arrangement.grid.rate),
            "hasVideo": bool(shots or edit.job.edit.shots),
            "hasAudio": is_heard or any(shot["keepsAudio"] for shot in shots),
        }

    def _presets(self) -> list[ExportPreset]:
        return presets_for(self._edit, self.location)

    def _make_exporter(self, preset: ExportPreset | None) -> Callable[[Engine], Written | str]:
        arrangement, wish, editor = self._arrangement, self.store.choices.first_cut, self._editor
        if not arrangement.placed:
            raise BadRequestError("There is nothing to write yet. Accept a shot first.")
        self._edit.check_online(arrangement.takes)

        def export(engine: Engine) -> Written | str:
            result = Result.of(arrangement, wish, engine)
            outcome: Written | str
            if preset is None:
                assert editor is not None
                outcome = editor.send(result)
            else:
                outcome = export_result(result, self.location, preset, engine)
            # After watching a video of a timeline, the user has yet to get the shots into that.
            if preset is not VIDEO_OF_EDIT or not self._edit.is_saved_timeline:
                with self._lock:
                    self._note_written(arrangement)
            return outcome

        return export

    def _note_written(self, arrangement: Arrangement) -> None:
        written, choices = {run.draft.accepted for run in arrangement.placed}, self.store.choices
        drafts = (
            replace(d, is_written=d.is_written or d.accepted in written) for d in choices.drafts
        )
        self._save_quietly(replace(choices, drafts=tuple(drafts)))


# What the sound and the picture of the result depend on.
_PLAYED_KEYS = ("id", "first", "end", "at", "until", "keepsAudio", "isCutaway")


def _move_edge(span: Span, edge: Edge, frame: int, preview: PreviewSource) -> Span:
    """Returns a span with one edge moved. Past the other edge, it shifts the whole span instead."""
    first, end = preview.frame_range(span).values()
    if edge == "first":
        frame = min(max(frame, 0), preview.frame_count - 1)
        first, end = frame, end if frame < end else frame + end - first
    else:
        frame = min(max(frame, 1), preview.frame_count)
        first, end = first if frame > first else frame - end + first, frame
    return Span(preview.time_of(first), preview.time_of(end))
