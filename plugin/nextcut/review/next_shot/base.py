"""What the parts of the next-shot review share: the arrangement, the place, and the bin."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from nextcut.client.engine import Engine
from nextcut.files import network_shares
from nextcut.files.bins import VISUAL_SUFFIXES, Bin, gather_bin
from nextcut.projects.shot_choices import Draft, ShotChoices, Take
from nextcut.projects.store import ChoiceStore, choices_path
from nextcut.review.background import BackgroundJob
from nextcut.review.export_presets import EditorCallback, OutputLocation
from nextcut.review.next_shot.export import frame_origin_for
from nextcut.review.next_shot.matching import ShotProject, recover_choices
from nextcut.review.next_shot.shot_json import ShotDescriber, take_id
from nextcut.review.page_state import StaleItemError
from nextcut.review.session import Review
from nextcut.timeline.times import FrameOrigin
from nextcut.workflows.arranging import rearranging
from nextcut.workflows.arranging.arrangement import Arrangement
from nextcut.workflows.arranging.candidates import CandidateSource
from nextcut.workflows.arranging.open_edit import OpenEdit
from nextcut.workflows.arranging.places import Place, time_of
from nextcut.workflows.arranging.result import Result
from nextcut_proto.values import Skipped

# What the side of the page shows. Only that is searched for.
Panel = Literal["suggestions", "bin", "draft"]


class ShotSession(Review[ShotChoices]):
    """The state of a review of shots, without its actions. Those name a take by `take_id`."""

    def __init__(
        self,
        location: OutputLocation,
        project: ShotProject,
        edit: OpenEdit,
        list_bin: Callable[[], Bin],
        engine: Engine,
        editor: EditorCallback[Result] | None = None,
    ) -> None:
        """Opens the choices that are saved for `project`.

        `list_bin` is called for each fresh search, so that footage added meanwhile is found.
        """
        store = ChoiceStore(choices_path(ShotChoices, project.key), ShotChoices(location.name))
        super().__init__(location, store, engine, editor)
        self._edit, self._list_bin = edit, list_bin
        try:
            recover_choices(store, project, edit, list_bin, engine.fork().probe)
            store.choices = replace(store.choices, drafts=edit.claim(store.choices.drafts))
            self._probe_choices(engine.fork())
        except BaseException:
            store.close()
            raise
        self._describer = ShotDescriber(edit, self.previews)
        self._asked_place = Place(edit.first_draft)
        self._arranged: Arrangement | None = None
        # By the key of the export preset. Finding one asks the disk, and a click needs it often.
        self._origins: dict[object, FrameOrigin] = {}
        # The source of candidates, after the added footage that its bin has.
        self._source: tuple[tuple[Path, ...], CandidateSource] | None = None
        self._prefetch_job = BackgroundJob(engine, self._lock, lambda: None)
        self._mix_job = BackgroundJob(engine, self._lock, self._notify_page)
        self._notes: Sequence[str] = edit.document.notes
        self._skipped: Sequence[Skipped] = ()
        is_drafted = store.choices.first_cut.is_drafted and edit.is_empty
        is_drafted |= not all(take.is_pinned for take in self._arrangement.takes)
        self._panel: Panel = "draft" if is_drafted else "suggestions"

    @property
    def _arrangement(self) -> Arrangement:
        """The saved shots. At mixed frame rates, where their frames fall depends on the format."""
        drafts, old = self.store.choices.drafts, self._arranged
        if (origin := self._origins.get(key := self.preset_key)) is None:
            origin = self._origins[key] = frame_origin_for(self._edit, self._chosen_preset())
        if old is None or old.drafts is not drafts or old.origin is not origin:
            old = self._arranged = Arrangement(self._edit, drafts, origin)
        return old

    @property
    def _place(self) -> Place:
        """Where the next shot goes: where the user asked, unless that was over a removed shot."""
        if (
            self._asked_place.position.host
            and time_of(self._arrangement, self._asked_place) is None
        ):
            return Place(self._edit.first_draft)
        return self._asked_place

    @property
    def _draft(self) -> Draft:
        """The saved draft that the place is in, or an empty one."""
        return self._place.draft_in(self.store.choices.drafts)

    def _find_shot(self, id: str) -> Take | None:
        return next((take for take in self._arrangement.takes if take_id(take) == id), None)

    def _get_shot(self, id: str) -> Take:
        """Returns the accepted shot with this id."""
        if (take := self._find_shot(id)) is None:
            raise StaleItemError()
        return take

    def _trying(self, take: Take) -> Arrangement:
        """Returns the arrangement with a take at the place. Nothing is saved."""
        return rearranging.put(self._arrangement, self._place, [take])

    def _add(self, arrangement: Arrangement, takes: Sequence[Take], **changes: Any) -> None:
        """Saves shots at the place, which then lies after them. `changes` are to their draft."""
        place = self._place
        after = place.split(self._draft)[2]
        self._save(rearranging.put(arrangement, place, takes, **changes))
        self._asked_place = Place(place.position, after[0].key if after else None)
        self._search_if_stale()

    def _change(
        self, arrangement: Arrangement | None = None, gesture: str = "", **others: Any
    ) -> None:
        """Saves the user's change to the shots, and to any other fields of the choices."""
        self._save(arrangement or self._arrangement, gesture, **others)
        self._search_if_stale()

    def _save(self, arrangement: Arrangement, gesture: str = "", **others: Any) -> None:
        self.store.change(replace(self.store.choices, drafts=arrangement.drafts, **others), gesture)
        self._arranged = arrangement

    def _note_speech(self) -> None:
        """Has the shots placed again, since more may be known of the speech under them."""
        if not self._edit.is_empty and self._arrangement.shots:
            self._arranged = None

    def _cancel_jobs(self) -> None:
        super()._cancel_jobs()
        self._prefetch_job.cancel()
        self._mix_job.cancel()

    def _open_bin(self, engine: Engine) -> CandidateSource:
        """Returns the source of candidates. It is slow after `_source` or the footage changes."""
        footage, known = self.store.choices.footage, self._source
        if known and known[0] == footage:
            return known[1]
        own = self._list_bin()
        added = gather_bin(filter(network_shares.may_open, footage), VISUAL_SUFFIXES)
        files = tuple(dict.fromkeys((*own.files, *added.files)))
        bin = replace(own, files=files, skipped=(*own.skipped, *added.skipped))
        self._probe_choices(engine)
        with self._publishing(engine):
            self._source, self._arranged = (
                (footage, source := CandidateSource(self._edit, bin)),
                None,
            )
        return source

    def _probe_choices(self, engine: Engine) -> None:
        choices = self.store.choices
        takes = (*choices.rejected, *(take for d in choices.drafts for take in d.accepted))
        self._edit.probe((take.path for take in takes), engine)

    def _all_notes(self) -> Sequence[str]:
        return self._notes

    def _all_skipped(self) -> Sequence[Skipped]:
        return self._skipped
