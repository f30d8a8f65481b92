"""Reads OTIO's lists and metadata, for code that runs once for each clip.

OTIO throws a C++ exception at the end of every loop and for every missing key. That takes longer
than all else that is done with a clip, so these functions stop just short of it.
"""

from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any

from opentimelineio.core import SerializableObjectWithMetadata

RESOLVE_KEY = "Resolve_OTIO"


def listed(values: Collection[Any]) -> list[Any]:
    """Returns the members of an OTIO list, such as an item's effects or markers."""
    return list(islice(values, count)) if (count := len(values)) else []


def lookup(mapping: Mapping[str, Any], key: str, default: Any = None) -> Any:
    """Returns a value of an OTIO dictionary, such as an item's metadata, or else `default`."""
    count = len(mapping)
    return mapping[key] if count and key in islice(mapping, count) else default


def resolve_setting(owner: SerializableObjectWithMetadata, name: str, default: Any = None) -> Any:
    """Returns a value of the metadata that Resolve keeps on an object, or else `default`."""
    settings = lookup(owner.metadata, RESOLVE_KEY)
    return default if settings is None else lookup(settings, name, default)
