"""The process behind `nextcut train` and `nextcut eval`. `engine.proto` describes its protocol."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from google.protobuf import json_format

from nextcut_engine.analysis.store import AnalysisStore
from nextcut_engine.runtime.task import ProgressReporter, Task
from nextcut_proto import engine_pb2
from nextcut_proto.errors import BadRequestError, NextcutError, NothingFoundError
from nextcut_proto.status import failure_of
from nextcut_proto.values import Skipped, TrainingRequest, TrainingResult
from nextcut_proto.wire import from_message, to_message
from nextcut_training.common import distributed
from nextcut_training.common.splits import RecordingT
from nextcut_training.common.trainer import within_gpu_limit
from nextcut_training.next_shot import evaluate as evaluate_next_shot
from nextcut_training.next_shot import train as train_next_shot
from nextcut_training.next_shot.loading import read_recordings
from nextcut_training.stories import evaluate as evaluate_stories
from nextcut_training.stories import train as train_stories
from nextcut_training.stories.loading import read_examples
from nextcut_training.stories.podcasts import is_show
from nextcut_training.stories.shorts import evaluate as evaluate_shorts
from nextcut_training.stories.shorts.loading import read_judged_shorts


def run(request: TrainingRequest, task: Task) -> TrainingResult:
    """Reads the data that the request names, and trains if it has an output, else evaluates."""
    if request.inputs not in ("relations", "raw"):
        raise BadRequestError("give relations or raw.", option="inputs", value=request.inputs)
    store = AnalysisStore.for_user()
    if request.stories:
        return _run_on_stories(store, request, task)
    loaded = read_recordings(store, request.files, request.edits, task)
    next_shot_job = train_next_shot.train if request.output else evaluate_next_shot.evaluate
    return _run_on(*loaded, next_shot_job, request, task)


def _run_on_stories(store: AnalysisStore, request: TrainingRequest, task: Task) -> TrainingResult:
    """Trains on stories and reviewed shorts together, or evaluates one of the two.

    The shorts are evaluated if the request asks for that, or if the data has nothing else.
    """
    reviews = [item for item in request.stories if item.shorts]
    others = [item for item in request.stories if not item.shorts]
    if request.shorts:
        found = read_judged_shorts(store, request.stories, task)
        return _run_on(*found, evaluate_shorts.evaluate, request, task)
    examples, skipped = read_examples(store, others, task)
    if request.output:
        shorts, unusable = read_judged_shorts(store, reviews, task.new_progress())
        recordings: list[train_stories.Recording] = [*examples, *shorts]
        return _run_on(recordings, skipped + unusable, train_stories.train, request, task)
    if not examples:
        shows = [item for item in others if is_show(item.source.path)]
        shorts, unusable = read_judged_shorts(store, [*shows, *reviews], task.new_progress())
        used = {item.source.path for item in shows} if shorts else set()
        skipped = [entry for entry in skipped if entry.path not in used] + unusable
        return _run_on(shorts, skipped, evaluate_shorts.evaluate, request, task)
    return _run_on(examples, skipped, evaluate_stories.evaluate, request, task)


def _run_on(
    recordings: list[RecordingT],
    skipped: list[Skipped],
    job: Callable[[Sequence[RecordingT], TrainingRequest, Task], TrainingResult],
    request: TrainingRequest,
    task: Task,
) -> TrainingResult:
    """Runs `job` on the recordings, and adds the skipped files to its result."""
    if not recordings:
        cause = NothingFoundError.from_skipped(skipped[0]) if skipped else None
        reason = f"Nothing here can be used. {cause or 'Name finished edits.'}"
        raise NothingFoundError(reason, code=cause.code if cause else None)
    result = within_gpu_limit(lambda: job(recordings, request, task))
    return replace(result, skipped=tuple(dict.fromkeys(skipped)))


def main() -> None:
    """Reads one request as JSON from standard input, and writes one JSON event a line."""
    # Whatever a library prints must not land among the events.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(**event: Any) -> None:
        line = json_format.MessageToJson(engine_pb2.TrainingEvent(**event), indent=None)
        print(line, file=events, flush=True)

    message = json_format.Parse(sys.stdin.buffer.read(), engine_pb2.TrainingRequest())
    task = Task(ProgressReporter(lambda progress: send(progress=to_message(progress))))
    try:
        with distributed.process_group():
            result = run(from_message(message, TrainingRequest), task)
        send(result=to_message(result))
    except NextcutError as error:
        send(failure=to_message(failure_of(error)))


if __name__ == "__main__":
    main()
