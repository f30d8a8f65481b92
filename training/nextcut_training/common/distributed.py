"""The process group for training under `torchrun`. Without `torchrun` there is one process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module

import torch
from torch import Tensor, distributed


def rank() -> int:
    """Returns the index of this process. Rank 0 is the one that writes files."""
    return distributed.get_rank() if distributed.is_initialized() else 0


def world_size() -> int:
    """Returns the number of processes that train together."""
    return distributed.get_world_size() if distributed.is_initialized() else 1


@contextmanager
def process_group() -> Iterator[None]:
    """Joins the process group if `torchrun` has started several processes."""
    if int(os.environ.get("WORLD_SIZE", "1")) == 1:
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    # Imported later, as training would do, it keeps the group in its default arguments. gloo's
    # threads then outlive the group, and can abort the process as it exits.
    import_module("torch.distributed.nn")
    # The gradients are so small that gloo is fast enough, even on GPUs. The timeout is long
    # because one process may wait for days while another analyses footage.
    distributed.init_process_group("gloo", timeout=timedelta(days=7))
    yield
    distributed.destroy_process_group()


def broadcast_tensors(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Returns rank 0's `tensors` in every process."""
    objects = [tensors]
    if world_size() > 1:
        distributed.broadcast_object_list(objects)
    return objects[0]
