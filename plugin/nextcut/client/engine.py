"""Calls the engine over gRPC, with the value types in place of protobuf messages."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import grpc

from nextcut.client.launcher import ensure_engine, open_channel
from nextcut.client.remote import RemoteEngine
from nextcut_proto import engine_pb2, engine_pb2_grpc, values
from nextcut_proto.cutaways import CutawaysRequest, CutawaysResult
from nextcut_proto.drafts import DraftRequest, DraftResult
from nextcut_proto.endpoint import Endpoint
from nextcut_proto.errors import CancelledError, EngineUnavailableError, NextcutError
from nextcut_proto.framing import FramingRequest, FramingResult
from nextcut_proto.home import log_file
from nextcut_proto.rendering import RenderPreviewRequest, RenderRequest, RenderResult
from nextcut_proto.status import error_from_call
from nextcut_proto.tightening import TightenRequest, TightenResult
from nextcut_proto.transcripts import (
    CorrectionsRequest,
    CorrectionsResult,
    SentencesResult,
    TranscribeRequest,
    TranscribeResult,
    WordTimesRequest,
    WordTimesResult,
)
from nextcut_proto.wire import Value, from_message, to_message

ProgressCallback = Callable[[values.Progress], None]
EarlyCallback = Callable[[values.EarlyStories], None]


def _ignore(progress: values.Progress) -> None:
    pass


class Engine:
    """One job's connection to the engine. The local engine is started when a call needs it.

    It runs one call at a time, and each call raises the error that its work raised in the engine.
    `engine.proto` describes the calls in full.
    """

    def __init__(
        self, on_progress: ProgressCallback = _ignore, remote: RemoteEngine | None = None
    ) -> None:
        """Without `remote`, it uses the engine that the environment names, or else the
        local one.
        """
        self._on_progress, self._given_remote = on_progress, remote
        self.cancelled = threading.Event()
        self._stream: grpc.Future[object] | None = None

    @cached_property
    def _remote(self) -> RemoteEngine | None:
        return self._given_remote or RemoteEngine.from_options()

    def fork(self, on_progress: ProgressCallback = _ignore) -> "Engine":
        """Returns a connection to the same engine for another job, to be cancelled separately."""
        return Engine(on_progress, self._given_remote)

    def cancel(self) -> None:
        """Makes the running call and all later ones raise CancelledError, from any thread."""
        self.cancelled.set()
        if self._stream is not None:
            self._stream.cancel()

    def check(self) -> None:
        """Raises CancelledError if the job was cancelled."""
        if self.cancelled.is_set():
            raise CancelledError("The job was cancelled.")

    def probe(self, paths: Iterable[Path]) -> values.FilesResult:
        """Reads each file's metadata, without analysing its content."""
        return self._call("Probe", values.FilesRequest(tuple(paths)), values.FilesResult)

    def index(self, paths: Iterable[Path], ray_address: str = "") -> values.FilesResult:
        """Analyses files ahead of time, on a Ray cluster if `ray_address` is given."""
        request = values.FilesRequest(tuple(paths), ray_address)
        return self._call("Index", request, values.FilesResult)

    def find_shots(self, path: Path) -> values.ShotsResult:
        """Finds every shot of a video."""
        return self._call("FindShots", values.ShotsRequest(path), values.ShotsResult)

    def suggest_next(self, request: values.NextRequest) -> values.NextResult:
        """Ranks the candidates for the next shot of an edit."""
        return self._call("SuggestNext", self._with_remote_model(request), values.NextResult)

    def draft(self, request: DraftRequest) -> DraftResult:
        """Cuts the footage in a bin into a whole film."""
        return self._call("Draft", self._with_remote_model(request), DraftResult)

    def find_cutaways(self, request: CutawaysRequest) -> CutawaysResult:
        """Finds the footage to show over a talk, and where."""
        return self._call("FindCutaways", request, CutawaysResult)

    def find_stories(
        self, request: values.StoriesRequest, on_early: EarlyCallback | None = None
    ) -> values.StoriesResult:
        """Finds the stories of a recording. `on_early` gets any that the request wants early."""

        def on_part(message: engine_pb2.EarlyStories) -> None:
            if on_early:
                on_early(from_message(message, values.EarlyStories))

        mapped = self._with_remote_model(request)
        return self._call("FindStories", mapped, values.StoriesResult, on_part)

    def write_titles(self, request: values.TitlesRequest) -> values.TitlesResult:
        """Writes a title for each of some spans of a recording."""
        return self._call("WriteTitles", self._with_remote_model(request), values.TitlesResult)

    def transcribe(self, request: TranscribeRequest) -> TranscribeResult:
        """Returns all that is said in a recording, with the time of each word."""
        return self._call("Transcribe", request, TranscribeResult)

    def find_sentences(self, request: TranscribeRequest) -> SentencesResult:
        """Returns the sentences of a recording's outline, without finding its stories."""
        return self._call("FindSentences", request, SentencesResult)

    def time_words(self, request: WordTimesRequest) -> WordTimesResult:
        """Times the words in one span of a recording by its sound."""
        return self._call("TimeWords", request, WordTimesResult)

    def find_corrections(self, request: CorrectionsRequest) -> CorrectionsResult:
        """Turns changes to a recording's transcript into corrections of its files."""
        return self._call("FindCorrections", request, CorrectionsResult)

    def tighten(self, request: TightenRequest) -> TightenResult:
        """Finds the long pauses, fillers and retakes in some spans of a recording."""
        return self._call("Tighten", request, TightenResult)

    def find_framing(self, request: FramingRequest) -> FramingResult:
        """Chooses how each shot of some spans is fitted into a frame of another shape."""
        return self._call("FindFraming", request, FramingResult)

    def render(
        self, request: RenderRequest, write: Callable[[bytes], object], label: str = ""
    ) -> RenderResult:
        """Encodes a span as an MP4 file, and passes its bytes to `write`.

        `label` is appended to each progress stage, to tell this video from others.
        """
        return self._call("Render", request, RenderResult, write, label)

    def trim(
        self, request: values.TrimRequest, write: Callable[[bytes], object]
    ) -> values.TrimResult:
        """Copies a range of a file into a file of its own, and passes its bytes to `write`."""
        return self._call("Trim", request, values.TrimResult, write)

    def preview(self, request: values.PreviewRequest) -> values.PreviewResult:
        """Returns small images and audio of a recording, for a browser to play."""
        return self._call("Preview", request, values.PreviewResult)

    def preview_render(self, request: RenderPreviewRequest) -> values.PreviewResult:
        """Returns small images of some frames, as a render would draw them."""
        return self._call("PreviewRender", request, values.PreviewResult)

    def find_cuts(self, request: values.CutsRequest) -> values.CutsResult:
        """Finds the shot boundaries within a span of a recording."""
        return self._call("FindCuts", request, values.CutsResult)

    def find_speech(self, ranges: Iterable[values.MediaRange]) -> values.SpeechResult:
        """Finds where someone speaks within some ranges, without transcribing."""
        return self._call("FindSpeech", values.SpeechRequest(tuple(ranges)), values.SpeechResult)

    def diagnose(self, download: bool = False, gpu: bool = False) -> values.DiagnoseResult:
        """Checks the engine's device, models and cache, and can download the missing models."""
        return self._call("Diagnose", values.DiagnoseRequest(download, gpu), values.DiagnoseResult)

    def list_downloads(self, request: values.DownloadsRequest) -> values.DownloadsResult:
        """Lists the pretrained models that have yet to be downloaded, and can download them."""
        return self._call("ListDownloads", request, values.DownloadsResult)

    def _with_remote_model(
        self,
        request: values.NextRequest | values.StoriesRequest | values.TitlesRequest | DraftRequest,
    ) -> object:
        """Maps the model's path for a remote engine, which the wire misses since it is a str."""
        if self._remote is None:
            return request
        return replace(request, model=self._remote.to_remote_path(request.model))

    def _call(
        self,
        method: str,
        request: object,
        result_type: type[Value],
        on_part: Callable[[Any], object] = len,
        label: str = "",
        retries: int = 3,
    ) -> Value:
        """Makes a streaming call, passes on its progress and its parts, and returns its result."""

        def report(progress: values.Progress) -> None:
            self._on_progress(replace(progress, stage=f"{progress.stage} {label}".strip()))

        self.check()
        report(values.Progress("Starting the engine", phase=values.Phase.STARTING))
        remote = self._remote
        if remote:
            remote.check_release(lambda: status_of(remote).version)
        endpoint = remote or ensure_engine()
        to_remote, to_local = (
            (remote.to_remote_path, remote.to_local_path) if remote else (str, str)
        )
        got_event = False
        # Closing the channel, as Ctrl+C does, cancels the job.
        with open_channel(endpoint) as channel:
            call = getattr(engine_pb2_grpc.EngineStub(channel), method)
            try:
                events = self._stream = call(
                    to_message(request, to_remote), metadata=endpoint.metadata
                )
                self.check()
                for event in events:
                    got_event = True
                    if event.HasField("result"):
                        return from_message(event.result, result_type, to_local)
                    if event.HasField("progress"):
                        report(from_message(event.progress, values.Progress))
                    else:
                        on_part(getattr(event, event.WhichOneof("event")))
                error = _connection_lost_error(remote)
            except grpc.RpcError as failure:
                error = _error_of(failure, remote)
        self.check()
        # An idle engine may have exited just before the call. A retry starts a new one.
        if (
            remote is None
            and isinstance(error, EngineUnavailableError | CancelledError)
            and not got_event
            and retries
        ):
            return self._call(method, request, result_type, on_part, label, retries - 1)
        raise error


def status_of(endpoint: Endpoint | RemoteEngine) -> values.Status:
    """Asks a running engine for its status, without starting one."""
    with open_channel(endpoint) as channel:
        stub = engine_pb2_grpc.EngineStub(channel)
        try:
            reply = stub.GetStatus(engine_pb2.StatusRequest(), 20, endpoint.metadata)
        except grpc.RpcError as failure:
            if isinstance(endpoint, RemoteEngine):
                raise _error_of(failure, endpoint) from failure
            raise EngineUnavailableError(
                f"The engine (process {endpoint.pid}) does not answer. Run `nextcut engine stop`."
            ) from failure
    return from_message(reply, values.Status)


def _error_of(failure: grpc.RpcError, remote: RemoteEngine | None) -> NextcutError:
    metadata: Any = failure.trailing_metadata() or ()
    to_local = remote.to_local_path if remote else str
    error = error_from_call(failure.code(), failure.details() or "", metadata, to_local)
    return _connection_lost_error(remote) if isinstance(error, EngineUnavailableError) else error


def _connection_lost_error(remote: RemoteEngine | None) -> NextcutError:
    if remote:
        return remote.unreachable_error()
    return EngineUnavailableError(
        f"The engine stopped before it had finished. Try again; if it recurs, see {log_file()}."
    )
