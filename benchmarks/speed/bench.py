"""The footage and the engine that the parts of the speed benchmark share."""

from contextlib import AbstractContextManager
from pathlib import Path

import pysubs2

from benchmarks import footage
from benchmarks.films import read_films
from benchmarks.footage import FULL_HD, SMALL
from benchmarks.stopwatch import PeakMemory, warm_engine, write_edit

STORIES = "stories", "--titles", "none"
_SPOKEN_SECONDS = 240


class Bench:
    """Footage from `data`, which is encoded into `work` when it is first needed."""

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work, self.films = data, work, read_films(data / "footage")
        self.longest = max(self.films, key=lambda film: film.valid_until)
        self.subtitles, self._other_subtitles = sorted((data / "talks").glob("*.srt"))[:2]

    @property
    def film(self) -> Path:
        """The longest film, at 1080p."""
        return footage.encode_film(self.longest, FULL_HD, self.work)

    @property
    def spoken(self) -> Path:
        """That film with a voice over it."""
        return footage.add_voice_over(self.film, _text_of(self.subtitles)[:6000], _SPOKEN_SECONDS)

    @property
    def call(self) -> Path:
        """A minute of a call's recording, with a keyframe every 10 seconds."""
        return footage.make_call(self.data / "presenter", self.work)

    @property
    def screen(self) -> Path:
        """A minute of slides with that call in a corner."""
        return footage.make_screen_recording(self.call, _text_of(self.subtitles))

    def talk(self, video: Path, seconds: int) -> tuple[Path, Path]:
        """Returns a recording of talk over `video`, which is repeated, and its subtitles."""
        return footage.make_talk(video, self.data / "talks", seconds, self.work)

    @property
    def large_bin(self) -> Path:
        """A folder of 2,000 clips of four seconds at 360p."""
        return footage.make_large_bin(self.films, 2000, self.work)

    def engine(self, *options: object) -> AbstractContextManager[PeakMemory]:
        """Starts an engine with an empty cache, warmed up by a `stories` run with these options."""
        other = footage.encode_film(self.films[-1], SMALL, self.work)
        video = footage.add_voice_over(other, _text_of(self._other_subtitles)[:400], 20)
        stories = (*STORIES, video, *(options or ("--transcript", self._other_subtitles)))
        return warm_engine(self.home, stories)

    @property
    def home(self) -> Path:
        """The engine's folder. Its cache is emptied often, so it is never the user's own."""
        return self.work / "home"

    def edit(self, folder: Path, first: int = 0) -> Path:
        """Writes a timeline of four consecutive clips of the folder, and returns its path."""
        return write_edit(sorted(folder.iterdir())[first : first + 4], self.home / "edit.otio")


def _text_of(subtitles: Path) -> str:
    return " ".join(cue.plaintext for cue in pysubs2.load(str(subtitles)))
