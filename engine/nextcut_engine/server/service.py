"""The gRPC `Engine` service, which runs each job in a thread and streams back its events."""

import logging
import os
import queue
import threading
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import grpc
from google.protobuf.message import Message

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.cutaways.pipeline import find_cutaways
from nextcut_engine.draft.pipeline import make_draft
from nextcut_engine.framing.pipeline import find_framing
from nextcut_engine.jobs.corrections import find_corrections
from nextcut_engine.jobs.cuts import find_cuts
from nextcut_engine.jobs.diagnose import diagnose
from nextcut_engine.jobs.downloads import list_downloads
from nextcut_engine.jobs.index import index_files, probe_files
from nextcut_engine.jobs.preview import preview, preview_render
from nextcut_engine.jobs.ray.submit import index_files_with_ray
from nextcut_engine.jobs.shots import find_shots
from nextcut_engine.jobs.speech import find_speech
from nextcut_engine.jobs.transcribe import transcribe_recording
from nextcut_engine.jobs.trim import trim
from nextcut_engine.jobs.words import find_sentences, time_words
from nextcut_engine.next_shot.pipeline import suggest_next
from nextcut_engine.rendering.pipeline import render
from nextcut_engine.runtime.task import ProgressReporter, Task
from nextcut_engine.runtime.worker_messages import decode_counters
from nextcut_engine.server.scheduler import Priority, Scheduler
from nextcut_engine.stories.pipeline import find_stories, write_titles
from nextcut_engine.tightening.pipeline import tighten
from nextcut_proto import engine_pb2, engine_pb2_grpc, values
from nextcut_proto.cutaways import CutawaysRequest
from nextcut_proto.drafts import DraftRequest
from nextcut_proto.errors import BadRequestError, NextcutError
from nextcut_proto.framing import FramingRequest
from nextcut_proto.home import log_file
from nextcut_proto.rendering import RenderPreviewRequest, RenderRequest
from nextcut_proto.status import status_code_of, trailing_metadata_of
from nextcut_proto.tightening import TightenRequest
from nextcut_proto.transcripts import CorrectionsRequest, TranscribeRequest, WordTimesRequest
from nextcut_proto.version import build_version
from nextcut_proto.wire import from_message, to_message

_MAX_QUEUED_PARTS = 8
_EVENT_FIELDS = {values.Progress: "progress", bytes: "chunk", values.EarlyStories: "early_stories"}
_log = logging.getLogger(__name__)

Job = Callable[[AnalysisStore, Any, Task], object]
# What a job may send before its result: the next bytes of a file, or the stories so far.
Part = bytes | values.EarlyStories
SendPart = Callable[[Part], object]
SendingJob = Callable[[AnalysisStore, Any, Task, SendPart], object]
Handler = Callable[["EngineService", Message, grpc.ServicerContext], Iterator[Message]]


def _streaming_rpc(
    job: Job,
    request_type: type,
    event: Callable[..., Message],
    priority: Priority = Priority.INTERACTIVE,
) -> Handler:
    """Returns an RPC method that parses its request, runs `job`, and streams `event` messages."""

    @wraps(job)
    def send_nothing(store: AnalysisStore, request: Any, task: Task, _: SendPart) -> object:
        return job(store, request, task)

    return _sending_rpc(send_nothing, request_type, event, priority)


def _sending_rpc(
    job: SendingJob, request_type: type, event: Callable[..., Message], priority: Priority
) -> Handler:
    """Works like `_streaming_rpc`, for a job that sends parts before its result."""

    def handle(
        service: "EngineService", message: Message, context: grpc.ServicerContext
    ) -> Iterator[Message]:
        try:
            request: object = from_message(message, request_type)
        except ValueError as error:
            _abort(context, BadRequestError(f"The request is malformed: {error}."))
        yield event(progress=to_message(values.Progress("Starting", phase=values.Phase.STARTING)))
        for item in service.run(job, request, priority, context):
            value = item if isinstance(item, bytes) else to_message(item)
            yield event(**{_EVENT_FIELDS.get(type(item), "result"): value})

    return handle


def _abort(context: grpc.ServicerContext, error: Exception) -> None:
    """Ends the call with its error, as text and as data. An unexpected one is only logged."""
    if not isinstance(error, NextcutError):
        _log.error("A job failed", exc_info=error)
        kind = type(error).__name__
        error = NextcutError(f"The engine failed with {kind}. The details are in {log_file()}.")
    context.set_trailing_metadata(trailing_metadata_of(error))
    context.abort(status_code_of(error), str(error))


def _index(store: AnalysisStore, request: values.FilesRequest, task: Task) -> values.FilesResult:
    """Indexes the files on this machine, unless the request names a Ray cluster."""
    return (index_files_with_ray if request.ray_address else index_files)(store, request, task)


class EngineService(engine_pb2_grpc.EngineServicer):
    """Implements the RPCs of `engine.proto`, each as a job function with a priority."""

    Probe = _streaming_rpc(probe_files, values.FilesRequest, engine_pb2.FilesEvent)
    Index = _streaming_rpc(_index, values.FilesRequest, engine_pb2.FilesEvent, Priority.BACKGROUND)
    FindShots = _streaming_rpc(
        find_shots, values.ShotsRequest, engine_pb2.ShotsEvent, Priority.LONG_RUNNING
    )
    SuggestNext = _streaming_rpc(suggest_next, values.NextRequest, engine_pb2.NextEvent)
    Draft = _streaming_rpc(make_draft, DraftRequest, engine_pb2.DraftEvent, Priority.LONG_RUNNING)
    FindCutaways = _streaming_rpc(
        find_cutaways, CutawaysRequest, engine_pb2.CutawaysEvent, Priority.LONG_RUNNING
    )
    FindStories = _sending_rpc(
        find_stories, values.StoriesRequest, engine_pb2.StoriesEvent, Priority.LONG_RUNNING
    )
    WriteTitles = _streaming_rpc(
        write_titles, values.TitlesRequest, engine_pb2.TitlesEvent, Priority.LONG_RUNNING
    )
    Transcribe = _streaming_rpc(
        transcribe_recording, TranscribeRequest, engine_pb2.TranscribeEvent, Priority.LONG_RUNNING
    )
    FindSentences = _streaming_rpc(
        find_sentences, TranscribeRequest, engine_pb2.SentencesEvent, Priority.LONG_RUNNING
    )
    TimeWords = _streaming_rpc(
        time_words, WordTimesRequest, engine_pb2.WordTimesEvent, Priority.LONG_RUNNING
    )
    FindCorrections = _streaming_rpc(
        find_corrections, CorrectionsRequest, engine_pb2.CorrectionsEvent, Priority.LONG_RUNNING
    )
    Tighten = _streaming_rpc(
        tighten, TightenRequest, engine_pb2.TightenEvent, Priority.LONG_RUNNING
    )
    FindFraming = _streaming_rpc(
        find_framing, FramingRequest, engine_pb2.FramingEvent, Priority.LONG_RUNNING
    )
    Render = _sending_rpc(render, RenderRequest, engine_pb2.RenderEvent, Priority.LONG_RUNNING)
    Trim = _sending_rpc(trim, values.TrimRequest, engine_pb2.TrimEvent, Priority.LONG_RUNNING)
    Preview = _streaming_rpc(preview, values.PreviewRequest, engine_pb2.PreviewEvent)
    PreviewRender = _streaming_rpc(preview_render, RenderPreviewRequest, engine_pb2.PreviewEvent)
    FindCuts = _streaming_rpc(find_cuts, values.CutsRequest, engine_pb2.CutsEvent)
    FindSpeech = _streaming_rpc(find_speech, values.SpeechRequest, engine_pb2.SpeechEvent)
    Diagnose = _streaming_rpc(diagnose, values.DiagnoseRequest, engine_pb2.DiagnoseEvent)
    # A download must not pause the other jobs.
    ListDownloads = _streaming_rpc(
        list_downloads, values.DownloadsRequest, engine_pb2.DownloadsEvent, Priority.LONG_RUNNING
    )

    def __init__(self, store: AnalysisStore) -> None:
        self.scheduler = Scheduler()
        self.stop_requested = threading.Event()
        self.finish_jobs = False
        self._store = store
        self._version = build_version()

    def GetStatus(self, request: Message, context: grpc.ServicerContext) -> Message:
        """Returns the engine's version, process ID, number of jobs and number of decoded frames."""
        return to_message(
            values.Status(
                self._version, os.getpid(), self.scheduler.job_count, decode_counters.frames
            )
        )

    def Stop(self, request: engine_pb2.StopRequest, context: grpc.ServicerContext) -> Message:
        """Asks the engine to shut down, either at once or after its running jobs have finished."""
        self.finish_jobs = request.finish_jobs
        self.stop_requested.set()
        return engine_pb2.StopReply()

    def run(
        self, job: SendingJob, request: object, priority: Priority, context: grpc.ServicerContext
    ) -> Iterator[object]:
        """Runs a job in a new thread, and yields its progress, any parts, and its result.

        The job is cancelled if the client disconnects. If the job fails, the call is aborted.
        """
        outbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        free_slots = threading.Semaphore(_MAX_QUEUED_PARTS)

        def send(part: Part) -> None:
            while not free_slots.acquire(timeout=0.1):
                task.check()
            outbox.put(part)

        task = Task(ProgressReporter(outbox.put))
        if not context.add_callback(task.cancel):
            return

        def work() -> None:
            with self.scheduler.running(task, priority):
                try:
                    outcome = job(self._store, request, task, send)
                except Exception as error:  # noqa: BLE001 - the caller's thread reports it
                    outcome = error
            outbox.put(outcome)

        threading.Thread(target=work, name=job.__name__).start()
        while isinstance(item := outbox.get(), values.Progress | Part):
            yield item
            if isinstance(item, Part):
                free_slots.release()
        if isinstance(item, Exception):
            _abort(context, item)
        yield item
