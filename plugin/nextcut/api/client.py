"""The API's client, whose methods are also the functions of the `nextcut` package."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from opentimelineio import schema
from opentimelineio.opentime import RationalTime

from nextcut.api.arguments import (
    AspectName,
    EditorName,
    LayoutName,
    PathLike,
    Paths,
    Ranges,
    Rate,
    Seconds,
    copy_document,
    to_count,
    to_document,
    to_duration,
    to_editor,
    to_fill,
    to_length,
    to_model_name,
    to_path,
    to_paths,
    to_position,
    to_range_table,
    to_read_options,
    to_story_source,
    to_texts,
    to_timeline,
)
from nextcut.api.calls import Calls, log_notes, remedy_noted, word_notes, word_skipped, word_written
from nextcut.api.cutaways import FoundCutaways
from nextcut.api.drafts import Draft
from nextcut.api.results import (
    DetectedShot,
    DetectedShots,
    FoundStories,
    SuggestedShot,
    SuggestedShots,
)
from nextcut.api.transcripts import Transcript
from nextcut.client.engine import ProgressCallback
from nextcut.client.remote import RemoteEngine
from nextcut.files.bins import VISUAL_SUFFIXES, gather_bin
from nextcut.formats.read import DEFAULT_READ_OPTIONS
from nextcut.formats.write import Target
from nextcut.workflows import shots
from nextcut.workflows.cutaways.job import CutawayJob
from nextcut.workflows.draft.job import DraftJob, DraftOptions
from nextcut.workflows.messages import media_warnings
from nextcut.workflows.new_edit import bin_places, open_edit
from nextcut.workflows.next_shot.job import NextShotJob, NextShotOptions, all_reasons
from nextcut.workflows.options import named_member
from nextcut.workflows.stories.editing import edit_options
from nextcut.workflows.stories.job import StoryJob, StoryOptions
from nextcut.workflows.stories.render_options import RenderOptions
from nextcut.workflows.timelines import export_timeline
from nextcut.workflows.transcripts.changes import Changes, correction_pair, read_terms, tidy_terms
from nextcut.workflows.transcripts.job import TranscriptJob
from nextcut.workflows.written import Written
from nextcut_proto.cutaways import JumpCuts
from nextcut_proto.errors import BadRequestError
from nextcut_proto.values import SHIPPED_MODEL, TitleKind


class Client:
    """Runs jobs on an engine: this computer's, which starts when it is needed, or another's.

    Threads may share a client. Leaving a `with` block cancels the calls that are still running.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token_file: PathLike | None = None,
        tls_cert: PathLike | None = None,
        path_map: Mapping[str, str] | Mapping[Path, str] | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> None:
        """`address` is the HOST:PORT of an engine that runs `engine serve --listen`.

        `path_map` gives the path there of each folder here. With an address, no environment
        variable is read. `on_progress` serves every call that has no callback of its own.
        """
        if address is None and (token_file or tls_cert or path_map):
            raise BadRequestError("is needed to reach another machine's engine.", option="address")
        with remedy_noted():
            remote = (
                None
                if address is None
                else RemoteEngine(
                    address,
                    None if token_file is None else Path(token_file),
                    None if tls_cert is None else Path(tls_cert),
                    [(Path(here), there) for here, there in (path_map or {}).items()],
                )
            )
        self._calls = Calls(remote, on_progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def cancel(self) -> None:
        """Makes the running calls raise CancelledError. Later calls work as usual."""
        self._calls.cancel()

    def find_stories(
        self,
        source: PathLike | schema.Timeline,
        *,
        length: tuple[Seconds, Seconds] | str | None = None,
        count: int | None = None,
        top: int | None = None,
        about: str = "",
        titles: Literal["written", "keyphrases", "none"] = "written",
        ranges: Ranges | None = None,
        tighten: bool = False,
        aspect: AspectName | None = None,
        layout: LayoutName | None = None,
        transcript: PathLike | None = None,
        audio_tracks: int | Iterable[int] = (),
        language: str = "",
        speech_model: Literal["parakeet", "tiny", "base", "small"] | None = None,
        model: PathLike | None = None,
        relink: Paths | None = None,
        rate: Rate | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> FoundStories:
        """Cuts a video, an audio file, subtitles or a timeline into stories that stand alone.

        It returns a sequence, best first. Each story has `start`, `end`, `title` and `score`.

        `length` is the shortest and the longest in seconds, as in (30, 90). Without it, the stories
        are the recording's topics, and `count` can say how many to cut it into. `top` keeps only
        the best few, and `about` ranks by a subject.

        `titles` are "written" by a model for English, and are key phrases in other languages.
        "keyphrases" is quicker and needs no title model. With "none", a title is the story's times.

        `ranges` are used as they are, in place of finding any. They are a CSV file with the columns
        start, end and title, or a list such as [(10, 25.5, "Title"), ("1:05", "1:30")].

        `tighten` takes long pauses, fillers and retakes out of the stories. `aspect`, such as
        "9:16", is the shape of their timelines and videos, and `layout` says how the picture fills
        it. By default that is chosen for each shot.

        `transcript` names subtitles to use. Without any, the speech is transcribed, from the
        `audio_tracks` (counted from 1), in `language` (such as "de"), by the model
        `speech_model`. `model` is the name or the file of a trained model. `relink` and `rate` are
        as in `read_timeline`.
        """
        with self._calls.start(on_progress) as engine:
            table = None if ranges is None else to_range_table(ranges)
            options = StoryOptions(
                length=to_length(length),
                top=to_count(top),
                about=about,
                count=to_count(count),
                titles=named_member("titles", titles, TitleKind),
                ranges=table,
                edits=edit_options(tighten, aspect=aspect, layout=layout),
            )
            hints = to_read_options(relink, rate)
            asked, document = to_story_source(
                source, engine, hints, transcript, audio_tracks, language, speech_model
            )
            ranges_path = table.path if table else None
            job = StoryJob(asked, engine, to_model_name(model), hints, document, ranges_path)
            return FoundStories.of(job.find(options, engine), job, self._calls)

    def tighten(
        self,
        source: PathLike | schema.Timeline,
        *,
        aspect: AspectName | None = None,
        layout: LayoutName | None = None,
        transcript: PathLike | None = None,
        audio_tracks: int | Iterable[int] = (),
        language: str = "",
        speech_model: Literal["parakeet", "tiny", "base", "small"] | None = None,
        relink: Paths | None = None,
        rate: Rate | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> FoundStories:
        """Takes long pauses, fillers and retakes out of a whole video, audio file or timeline.

        It returns a sequence of one story, whose `kept` and `removed` say what plays and what does
        not. The arguments are as in `find_stories`.
        """
        with self._calls.start(on_progress) as engine:
            edits = edit_options(True, aspect=aspect, layout=layout)
            hints = to_read_options(relink, rate)
            asked, document = to_story_source(
                source, engine, hints, transcript, audio_tracks, language, speech_model
            )
            job = StoryJob(asked, engine, SHIPPED_MODEL, hints, document)
            return FoundStories.of(job.take_whole(edits, RenderOptions(), engine), job, self._calls)

    def transcribe(
        self,
        source: PathLike | schema.Timeline,
        *,
        correct: Mapping[str, str] | None = None,
        at: Seconds | RationalTime | str | None = None,
        edited: PathLike | None = None,
        terms: PathLike | Iterable[str] = (),
        undo: int | str | Iterable[int] = (),
        remove_terms: str | Iterable[str] = (),
        transcript: PathLike | None = None,
        audio_tracks: int | Iterable[int] = (),
        language: str = "",
        speech_model: Literal["parakeet", "tiny", "base", "small"] | None = None,
        relink: Paths | None = None,
        rate: Rate | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> Transcript:
        """Returns all that is said in a video, an audio file, subtitles or a timeline.

        It is a sequence of sentences, each with `start`, `end`, `text`, `speaker` and `words`.

        `correct` maps misheard words to the right ones: everywhere, or only near the time `at`.
        `edited` names a written transcript whose changes become corrections. `terms` are names and
        terms to expect. All of these are stored, and hold for every later call and command. `undo`
        takes numbers from the result's `corrections`, and `remove_terms` forgets terms. The other
        arguments are as in `find_stories`.
        """
        with self._calls.start(on_progress) as engine:
            changes = Changes(
                correct=[correction_pair(*pair) for pair in (correct or {}).items()],
                at=to_position(at),
                edited=None if edited is None else to_path(edited),
                terms=(read_terms if isinstance(terms, str | os.PathLike) else tidy_terms)(
                    to_texts(terms)
                ),
                undo=to_texts(undo),
                remove_terms=to_texts(remove_terms),
            )
            hints = to_read_options(relink, rate)
            asked, document = to_story_source(
                source, engine, hints, transcript, audio_tracks, language, speech_model
            )
            job = TranscriptJob(StoryJob(asked, engine, SHIPPED_MODEL, hints, document))
            notes, result = job.change(changes, engine), job.transcribe(engine)
        return Transcript.of(replace(result, notes=notes + result.notes), job, self._calls)

    def suggest_next(
        self,
        timeline: PathLike | schema.Timeline,
        bin: Paths | None = None,
        *,
        at: Seconds | RationalTime | str | None = None,
        top: int = 5,
        fill: int | str | None = None,
        about: str = "",
        insert: bool = False,
        model: PathLike | None = None,
        relink: Paths | None = None,
        rate: Rate | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> SuggestedShots:
        """Ranks what to cut to next, from the files and folders of `bin`.

        It returns a sequence, best first. Each shot has `path`, `start`, `end`, `score` and
        `reasons`. Without a bin, it chooses from a Kdenlive project's bin, or else from the unused
        parts of the edit's own files. A folder in place of the timeline starts a new edit.

        `at` is seconds from the timeline's start, or a timecode. By default it is a project's
        playhead, or else the end. `top` is how many alternatives to give, and `fill` asks for so
        many shots in a row instead, or for "30s". `about` says what the shot should show. `insert`
        moves later clips, instead of cutting away from them. `model` is the name or the file of a
        trained model. `relink` and `rate` are as in `read_timeline`.
        """
        with self._calls.start(on_progress) as engine:
            options = NextShotOptions(
                at=to_position(at),
                top=to_count(top),
                fill=to_fill(fill),
                insert=insert,
                about=about,
                model=to_model_name(model),
            )
            path = to_path(timeline) if isinstance(timeline, str | os.PathLike) else None
            places = bin_places(path, to_paths(bin)) if path else to_paths(bin)
            gathered = gather_bin(places, VISUAL_SUFFIXES) if bin is not None or places else None
            reading = to_read_options(relink, rate, places)
            if path:
                document = open_edit(path, engine, reading, gathered)
            else:
                document = to_document(timeline, engine, reading)
            options = replace(options, frame_origin=Target.of(None, None, document).frame_origin)
            job = NextShotJob(copy_document(document), options, engine)
            result = job.suggest(gathered)
        suggested = tuple(
            SuggestedShot(
                span=shot.span,
                path=shot.media.path,
                score=shot.score,
                scale=shot.scale.name.lower(),
                reasons=all_reasons(shot),
            )
            for shot in result.suggestions
        )
        warnings = media_warnings(shot.media for shot in result.suggestions)
        return SuggestedShots(
            items=suggested,
            notes=word_notes([*document.notes, *warnings, *result.notes]),
            skipped=word_skipped(result.skipped),
            at=float(job.at),
            _calls=self._calls,
            _document=document,
            _job=job,
            _result=result,
        )

    def draft(
        self,
        footage: Paths,
        *,
        length: Seconds | str | None = None,
        music: PathLike | None = None,
        script: PathLike | None = None,
        about: str = "",
        rate: Rate | None = None,
        model: PathLike | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> Draft:
        """Cuts the files and folders of `footage` into a whole first cut.

        It returns a sequence of shots, in playing order. Each has `path`, `start`, `end` and `at`.

        `length` is in seconds. `music` is a file to cut to. `script` is a text file with a line for
        each part, or a voice-over. `rate` is the timeline's frame rate, by default the footage's.
        """
        with self._calls.start(on_progress) as engine:
            options = DraftOptions(
                seconds=to_duration(length),
                about=about,
                music=None if music is None else to_path(music),
                script=None if script is None else to_path(script),
                rate=to_read_options(None, rate).rate,
                model=to_model_name(model),
            )
            job = DraftJob.from_places(to_paths(footage), options)
            return Draft.of(job.cut(engine), job, self._calls)

    def find_cutaways(
        self,
        source: PathLike | schema.Timeline,
        bin: Paths | None = None,
        *,
        jump_cuts: Literal["suited", "all", "none"] = "suited",
        transcript: PathLike | None = None,
        audio_tracks: int | Iterable[int] = (),
        language: str = "",
        speech_model: Literal["parakeet", "tiny", "base", "small"] | None = None,
        relink: Paths | None = None,
        rate: Rate | None = None,
        on_progress: ProgressCallback | None = None,
    ) -> FoundCutaways:
        """Covers a talk with footage from `bin` that shows what is said.

        It returns a sequence, in playing order. Each cutaway has `path`, `start`, `end`, `at` and
        `words`. The talk is a timeline, a video or a voice-over. Only a Kdenlive project needs no
        bin.

        `jump_cuts` says which jump cuts to hide: those for which there is footage that suits the
        talk, all of them, or none. The other arguments are as in `find_stories`.
        """
        with self._calls.start(on_progress) as engine:
            hidden, places = named_member("jump_cuts", jump_cuts, JumpCuts), to_paths(bin)
            hints = to_read_options(relink, rate, places)
            asked, document = to_story_source(
                source, engine, hints, transcript, audio_tracks, language, speech_model
            )
            job = CutawayJob(asked, engine, hints, document)
            found = job.find(
                None if bin is None else gather_bin(places, VISUAL_SUFFIXES), engine, hidden
            )
            return FoundCutaways.of(found, job, self._calls, engine)

    def detect_shots(
        self, video: PathLike, *, on_progress: ProgressCallback | None = None
    ) -> DetectedShots:
        """Finds every shot of an edited video, exact to the frame."""
        with self._calls.start(on_progress) as engine:
            found = shots.detect_shots(to_path(video), engine)
        return DetectedShots(
            items=tuple(DetectedShot(shot.span, shot.scale.name.lower()) for shot in found.shots),
            notes=word_notes(media_warnings([found.media])),
            skipped=(),
            transitions=tuple(found.transitions),
            cuts=tuple(map(float, found.cuts)),
            _calls=self._calls,
            _found=found,
        )

    def read_timeline(
        self, path: PathLike, *, relink: Paths | None = None, rate: Rate | None = None
    ) -> schema.Timeline:
        """Reads an .otio, .otioz, .kdenlive, .xml, .fcpxml or .edl file as an OTIO timeline.

        `relink` names folders in which to find moved media. `rate` is an EDL's frame rate.
        Notes about the reading go to the logger "nextcut", as warnings.
        """
        with self._calls.start() as engine:
            document = to_document(path, engine, to_read_options(relink, rate))
        log_notes(document.notes)
        return to_timeline(document.timeline, document)

    def write_timeline(
        self, timeline: schema.Timeline, path: PathLike, *, editor: EditorName | None = None
    ) -> Written:
        """Writes an OTIO timeline in the format that the path ends in.

        `editor` says who will import an .otio. The result's notes list what the format could not
        hold. The file that the timeline was read from is never replaced.
        """
        with self._calls.start() as engine:
            document = to_document(timeline, engine, DEFAULT_READ_OPTIONS)
            written = export_timeline(document, os.fspath(path), to_editor(editor), engine)
        return word_written(written)
