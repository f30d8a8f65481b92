"""The part of the next-shot review that lists and searches the bin, and adds any range of it."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated

from pydantic import Field

from nextcut.client.engine import Engine
from nextcut.files.bins import VISUAL_SUFFIXES, check_has_footage, gather_bin
from nextcut.projects.shot_choices import Take
from nextcut.review.next_shot.base import ShotSession
from nextcut.review.next_shot.shot_json import take_id
from nextcut.review.page_state import ShortText, StaleItemError, action
from nextcut.review.picker import PickedPath
from nextcut.timeline.times import ZERO
from nextcut.workflows.arranging.candidates import Card
from nextcut.workflows.options import check_text
from nextcut_proto.time import Span

_PAGE_SIZE = 20
# A clip of the bin is marked this long at first, or whole if it is not much longer.
_MARKED_SECONDS = Fraction(4)
# A shot of the bin may be a card or in the edit too, and its id must differ from theirs.
_ID_PREFIX = "bin-"


class Browsing(ShotSession):
    """Shows one page of the bin's files, or the shots in it that show something."""

    _bin_text = ""
    _is_by_content = False
    _bin_page = 0
    _bin_cards: Sequence[Card] = ()
    # How many files have the text in their name, or None until the bin has been listed.
    _bin_count: int | None = None
    # What the cards are for.
    _browsed: object = None

    @action
    def browse(
        self, text: ShortText = "", page: Annotated[int, Field(ge=0)] = 0, by_content: bool = False
    ) -> None:
        """Lists the files whose names have all these words, or the shots that show them."""
        check_text("about", text)
        self._bin_text, self._bin_page, self._panel = text.strip(), page, "bin"
        self._is_by_content = by_content and bool(self._bin_text)
        self._search_if_stale()

    @action
    def add(self, id: str) -> None:
        """Puts the marked range of a clip of the bin at the place."""
        take = self._get_bin_take(id)
        self._edit.check_online([take])
        self._add(self._arrangement, [replace(take, anchor=take.span.middle)])

    @action
    def add_footage(self, paths: Annotated[list[PickedPath], Field(min_length=1)]) -> None:
        """Adds files and folders to this project's bin."""
        check_has_footage(gather_bin(paths, VISUAL_SUFFIXES))
        self._change(footage=tuple(dict.fromkeys((*self.store.choices.footage, *paths))))

    def _find_bin_take(self, id: str) -> Take | None:
        cards = (card for card in self._marked_cards if not card.is_coarse)
        return next((card.take for card in cards if _ID_PREFIX + take_id(card.take) == id), None)

    def _get_bin_take(self, id: str) -> Take:
        if (take := self._find_bin_take(id)) is None:
            raise StaleItemError()
        return take

    def _mark(self, take: Take, gesture: str) -> None:
        others = (other for other in self.store.choices.marked if other.key != take.key)
        self._change(gesture=gesture, marked=(*others, take))

    @property
    def _marked_cards(self) -> list[Card]:
        marks = {take.key: take for take in self.store.choices.marked}
        return [replace(c, take=marks.get(c.take.key, c.take)) for c in self._bin_cards]

    def _browse_if_stale(self) -> None:
        text, page, is_by_content = self._bin_text, self._bin_page, self._is_by_content
        if (wanted := (text, page, is_by_content, self.store.choices.footage)) == self._browsed:
            return
        self._browsed = wanted

        def list_files(engine: Engine) -> None:
            files = _named(self._open_bin(engine).bin.files, text)
            first = min(page, max(0, len(files) - 1) // _PAGE_SIZE) * _PAGE_SIZE
            self._edit.probe(shown := files[first : first + _PAGE_SIZE], engine)
            with self._publishing(engine):
                self._bin_cards = [Card(self._whole_clip(path)) for path in shown]
                self._bin_count, self._bin_page = len(files), first // _PAGE_SIZE

        def find_shots(engine: Engine) -> None:
            for cards in self._open_bin(engine).iter_matches(text, engine):
                with self._publishing(engine):
                    self._bin_cards, self._bin_count = cards, len(cards)

        if is_by_content:
            self._bin_cards, self._bin_count, self._bin_page = (), None, 0
        self._search_job.start(
            "Looking through the bin", find_shots if is_by_content else list_files
        )

    def _whole_clip(self, path: Path) -> Take:
        media = self._edit.media_info.get(path)
        is_short = media and not media.is_photo and media.duration <= 2 * _MARKED_SECONDS
        span = media.span if media and is_short else Span(ZERO, _MARKED_SECONDS)
        return Take(path, span, span.middle, None)

    def _bin_json(self) -> dict[str, object]:
        used = self._edit.job.edit.files | {take.path for take in self._arrangement.takes}
        return {
            "text": self._bin_text,
            "isByContent": self._is_by_content,
            "count": self._bin_count,
            "page": self._bin_page,
            "pageCount": -(-(self._bin_count or 0) // _PAGE_SIZE),
            "items": [
                self._describer.card_json(card)
                | {"id": _ID_PREFIX + take_id(card.take), "isUsed": card.take.path in used}
                for card in self._marked_cards
                if not card.is_coarse or self._search_job.is_running
            ],
        }


def _named(files: Sequence[Path], text: str) -> list[Path]:
    """Returns the files that have every word in their name or their folder's."""
    words = text.casefold().split()
    names = (f"{path.parent.name}/{path.name}".casefold() for path in files)
    return [path for path, name in zip(files, names, strict=True) if all(w in name for w in words)]
