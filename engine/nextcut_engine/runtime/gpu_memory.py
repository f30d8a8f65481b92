"""Divides the GPU memory that nextcut may take, since the user's editor needs the rest."""

import os

from nextcut_proto.errors import BadRequestError

_DEFAULT_MEGABYTES = "3000"
# An estimate of what the driver takes for a process, which torch neither counts nor limits.
_DRIVER_BYTES = 400 * 10**6


def limit_bytes() -> int:
    """Returns how much nextcut may take in all, which is set by `NEXTCUT_GPU_MB`."""
    megabytes = os.environ.get("NEXTCUT_GPU_MB") or _DEFAULT_MEGABYTES
    if not megabytes.isdecimal():
        raise BadRequestError(f"NEXTCUT_GPU_MB is {megabytes!r}. Give a whole number.")
    return int(megabytes) * 10**6


def decoder_bytes() -> int:
    """Returns the share for the frames that the hardware decoder holds."""
    return limit_bytes() // 5


def network_bytes() -> int:
    """Returns the share for the weights and the activations of all the networks together."""
    return max(0, limit_bytes() - decoder_bytes() - _DRIVER_BYTES)
