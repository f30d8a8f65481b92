"""Reads what `numpy.savez` wrote, several times as fast as `numpy.load` for small arrays.

It checks nothing, so the data must be known to be whole.
"""

import io
import struct
from functools import lru_cache

import numpy as np

from nextcut_engine.arrays import Arrays

_MEMBER_SIGNATURE = b"PK\x03\x04"
# A zip member's header, which ends with the lengths of its name and of its extra field.
_MEMBER_HEADER = struct.Struct("<26xHH")
# The start of a `.npy` file, which ends with the length of the rest of its header.
_ARRAY_PREFIX = struct.Struct("<8xH")


def read_npz(data: bytes) -> Arrays:
    """Returns the arrays of an uncompressed `.npz` file, by name."""
    arrays, offset = {}, 0
    while data.startswith(_MEMBER_SIGNATURE, offset):
        name_length, extra_length = _MEMBER_HEADER.unpack_from(data, offset)
        offset += _MEMBER_HEADER.size
        name = data[offset : offset + name_length].decode().removesuffix(".npy")
        offset += name_length + extra_length
        start = offset + _ARRAY_PREFIX.size + _ARRAY_PREFIX.unpack_from(data, offset)[0]
        shape, is_fortran, dtype = _parse_header(data[offset:start])
        values = np.ndarray(shape, dtype, data, start, order="F" if is_fortran else "C")
        arrays[name], offset = values.copy("K"), start + values.nbytes
    return arrays


@lru_cache(maxsize=1024)
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    file = io.BytesIO(header)
    np.lib.format.read_magic(file)
    shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ValueError("an array of objects cannot be read")
    return shape, is_fortran, dtype
