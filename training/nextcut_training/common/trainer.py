"""The training loop that every network shares.

It runs AdamW with a linear warm-up and decay and gradient clipping, on a GPU if there is one, and
with `DistributedDataParallel` under `torchrun`. It can resume after any finished epoch.
"""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim import AdamW, Optimizer
from torch.optim.lr_scheduler import LambdaLR

from nextcut_engine.encoders.device import best_device, free_unused_memory, limit_memory
from nextcut_engine.encoders.gpu_worker import close_shared_gpu
from nextcut_engine.runtime.task import Task
from nextcut_proto.atomic import write_atomically
from nextcut_proto.values import Phase
from nextcut_training.common import distributed

BatchT = TypeVar("BatchT")
Result = TypeVar("Result")

_gpu_has_failed = threading.Event()


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The hyperparameters of one run of `train_loop`."""

    epochs: int = 1
    steps_per_epoch: int = 1
    # The peak, which is reached at the end of the warm-up.
    learning_rate: float = 4e-3
    # The fraction of all steps over which the learning rate rises. It then falls to zero.
    warmup_fraction: float = 0.1
    weight_decay: float = 0.0
    # For fine-tuning: the penalty on the squared distance from the starting weights (L2-SP).
    l2_sp_weight: float = 0.0
    max_grad_norm: float = 1.0
    # PyTorch is seeded with `seed + epoch` in each epoch, so a resumed run gets the same dropout.
    seed: int = 0

    @property
    def total_steps(self) -> int:
        """The number of optimizer steps in all epochs together."""
        return self.epochs * self.steps_per_epoch


def training_device() -> str:
    """Returns the device that `train_loop` trains on."""
    device = "cpu" if _gpu_has_failed.is_set() else best_device()
    # gloo cannot exchange tensors that are on an Apple GPU.
    return "cpu" if device == "mps" and distributed.world_size() > 1 else device


def within_gpu_limit(work: Callable[[], Result]) -> Result:
    """Calls `work`, which trains, within nextcut's share of the GPU.

    If the GPU is full or fails, it is called again to train on the CPU, and resumes from its
    checkpoints. Under `torchrun` the error is raised, since the processes must stay in step.
    """
    if (device := training_device()) == "cpu":
        return work()
    close_shared_gpu()
    try:
        limit_memory(device)
        return work()
    except RuntimeError:
        if distributed.world_size() > 1:
            raise
        logging.getLogger(__name__).exception("The CPU takes over")
    _gpu_has_failed.set()
    with suppress(RuntimeError):
        free_unused_memory(device)
    return work()


def train_loop(
    model: nn.Module,
    epoch_batches: Callable[[int], Iterable[BatchT]],
    loss_fn: Callable[[BatchT], Tensor],
    config: TrainConfig,
    task: Task,
    *,
    checkpoint: Path | None = None,
    no_decay: Iterable[nn.Parameter] = (),
) -> None:
    """Trains the parameters of `model` that require gradients, and leaves it on the CPU.

    `epoch_batches(epoch)` gives this process's `config.steps_per_epoch` batches. `loss_fn` runs
    the model, which is then on `training_device()`, on one of them. The parameters in `no_decay`
    get no weight decay. With a `checkpoint`, the state is saved there after each epoch, and
    training resumes from it if the file exists.
    """
    model.to(training_device()).train()
    # Made before a checkpoint is loaded, so that L2-SP pulls towards the original weights.
    objective: nn.Module = _Objective(model, loss_fn, config.l2_sp_weight)
    parameters = _trainable_parameters(model)
    optimizer = _make_optimizer(parameters, set(no_decay), config)
    first_epoch = _load_checkpoint(checkpoint, model, optimizer) if checkpoint else 0
    scheduler = _make_scheduler(optimizer, config, first_epoch * config.steps_per_epoch)
    if distributed.world_size() > 1:
        # A loss need not use every parameter: a BAN skips the layers of absent streams.
        objective = DistributedDataParallel(objective, find_unused_parameters=True)

    stage = f"Training, resumed after epoch {first_epoch}" if first_epoch else "Training"
    for epoch in range(first_epoch, config.epochs):
        torch.manual_seed(config.seed + epoch)
        for step, batch in enumerate(epoch_batches(epoch), epoch * config.steps_per_epoch):
            task.progress(stage, _fraction_done(step, config), Phase.TRAINING)
            optimizer.zero_grad()
            objective(batch).backward()
            nn.utils.clip_grad_norm_(parameters, config.max_grad_norm)
            optimizer.step()
            scheduler.step()
        if checkpoint and distributed.rank() == 0:
            _save_checkpoint(checkpoint, model, optimizer, epoch + 1)
    model.cpu().eval()


class _Objective(nn.Module, Generic[BatchT]):
    """A model's loss plus the L2-SP penalty.

    It is a module because `DistributedDataParallel` has to see every use of the parameters within
    one `forward`, and some losses call other methods of their model.
    """

    def __init__(
        self, model: nn.Module, loss_fn: Callable[[BatchT], Tensor], l2_sp_weight: float
    ) -> None:
        super().__init__()
        self.model = model
        self._loss_fn = loss_fn
        self._l2_sp_weight = l2_sp_weight
        self._with_initial_values = [(p, p.detach().clone()) for p in _trainable_parameters(model)]

    def forward(self, batch: BatchT) -> Tensor:
        loss = self._loss_fn(batch)
        if self._l2_sp_weight:
            distances = [(p - initial).square().sum() for p, initial in self._with_initial_values]
            loss = loss + self._l2_sp_weight * torch.stack(distances).sum()
        return loss


def _trainable_parameters(model: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in model.parameters() if parameter.requires_grad]


def _make_optimizer(
    parameters: list[nn.Parameter], no_decay: set[nn.Parameter], config: TrainConfig
) -> Optimizer:
    groups: list[dict[str, object]] = [
        {"params": [p for p in parameters if p not in no_decay]},
        {"params": [p for p in parameters if p in no_decay], "weight_decay": 0.0},
    ]
    return AdamW(groups, lr=config.learning_rate, weight_decay=config.weight_decay, fused=True)


def _make_scheduler(optimizer: Optimizer, config: TrainConfig, first_step: int) -> LambdaLR:
    """Returns a linear warm-up followed by a linear decay to zero, entered at `first_step`."""

    def factor(step: int) -> float:
        done = _fraction_done(first_step + step, config)
        return min(done / config.warmup_fraction, (1 - done) / (1 - config.warmup_fraction))

    return LambdaLR(optimizer, factor)


def _fraction_done(step: int, config: TrainConfig) -> float:
    """Returns the progress at the middle of a step, so that no step has a learning rate of 0."""
    return (step + 0.5) / config.total_steps


def _save_checkpoint(path: Path, model: nn.Module, optimizer: Optimizer, epochs: int) -> None:
    """Saves the weights, the optimizer's state and the number of finished epochs."""
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in state.items()}
    copies = {name: tensor.cpu().clone() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(copies | {"epochs": torch.tensor(epochs)}))


def _load_checkpoint(path: Path, model: nn.Module, optimizer: Optimizer) -> int:
    """Restores a checkpoint and returns its finished epochs: 0 if it is missing or damaged."""
    try:
        tensors = safetensors.torch.load(path.read_bytes())
    except (FileNotFoundError, safetensors.SafetensorError):
        tensors = {}
    # Only rank 0 writes checkpoints, and the others may be on other machines.
    if not (tensors := distributed.broadcast_tensors(tensors)):
        return 0
    epochs = int(tensors.pop("epochs"))
    model_state, optimizer_state = {}, optimizer.state_dict()
    for name, tensor in tensors.items():
        owner, *keys = name.split("/")
        if owner == "model":
            model_state[keys[0]] = tensor
        else:
            optimizer_state["state"].setdefault(int(keys[0]), {})[keys[1]] = tensor
    model.load_state_dict(model_state)
    optimizer.load_state_dict(optimizer_state)
    return epochs
