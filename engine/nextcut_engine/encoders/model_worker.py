"""Runs the speech and text models in a worker process, which holds either kind but never both.

These models cannot be interrupted and never free their memory, so they need a process that can be
killed.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from nextcut_engine.encoders.hub import FLAN_T5, MINILM, HubModel
from nextcut_engine.encoders.large_models import make_room_for
from nextcut_engine.runtime.process_pool import ProcessPool, Value, WorkerError
from nextcut_engine.runtime.task import JobLock, Task
from nextcut_proto.errors import ModelUnavailableError
from nextcut_proto.home import log_file

_POOL = ProcessPool(max_idle=1)
_worker_lock = JobLock()
# What the worker holds, as long as it lives.
_loaded_models: set[HubModel] = set()
# These are used in turn for one request, and are small enough to be held together.
_TEXT_MODELS = {MINILM, FLAN_T5}
_LARGE_MEGABYTES = 800


def run_in_model_worker(
    model: HubModel,
    prepare: Callable[[Path, Task], Path],
    task: Task,
    function: Callable[..., Iterable[Value]],
    *arguments: Any,
    on_item: Callable[[int], None] = lambda _: None,
) -> list[Value]:
    """Runs `function(folder, *arguments)` in the model worker, and returns what it yields.

    `prepare` turns the model's download folder into that `folder`, for instance by converting the
    model. `on_item` is called with the number of items so far. If the worker holds a model that
    does not go with this one, it is restarted.
    """
    with task.holding(_worker_lock):
        if model.megabytes > _LARGE_MEGABYTES:
            make_room_for(_free_large_model, task)
        if model not in _loaded_models and not {model, *_loaded_models} <= _TEXT_MODELS:
            free_model_worker()
        # A worker also ends when it is freed, is cancelled or crashes.
        if not _POOL.has_idle_worker:
            _loaded_models.clear()
        if model not in _loaded_models:
            _loaded_models.add(model)
            task.always_reported().progress(f"Starting the {model.title}")
        folder = prepare(model.fetch(task), task)
        items: list[Value] = []
        try:
            for item in _POOL.stream(task, function, folder, *arguments):
                items.append(item)
                on_item(len(items))
        except WorkerError as error:
            raise ModelUnavailableError(
                f"The {model.title} {error}. Free some memory, and try again; the details are in "
                f"{log_file()}."
            ) from error
        return items


def free_model_worker(idle_seconds: float = 0) -> None:
    """Frees the worker's memory, if it has been idle for so long. A busy one is left alone."""
    _POOL.close_idle(idle_seconds)


def _free_large_model() -> None:
    if any(model.megabytes > _LARGE_MEGABYTES for model in _loaded_models.copy()):
        free_model_worker()
