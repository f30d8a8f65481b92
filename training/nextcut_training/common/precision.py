"""Chooses the precision in which the large networks are trained."""

import torch

from nextcut_engine.encoders.device import prefers_bfloat16
from nextcut_training.common.trainer import training_device


def trains_in_bfloat16() -> bool:
    """Whether bfloat16 is the faster type. A CPU that lacks it is many times slower in it."""
    device = training_device()
    return device != "cpu" or prefers_bfloat16(device)


def mixed_precision() -> torch.autocast:
    """Returns a context in which a network computes in the faster type."""
    return torch.autocast(training_device(), torch.bfloat16, enabled=trains_in_bfloat16())
