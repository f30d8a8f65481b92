"""Provides the place at which a file was recorded, as a point on the Earth."""

from contextlib import suppress

import numpy as np

from nextcut_engine.analysis.catalog import LOCATION
from nextcut_engine.analysis.store import AnalysisStore, Media
from nextcut_engine.arrays import Arrays, Floats
from nextcut_engine.media.isolated import call_in_worker
from nextcut_engine.media.location import read_location
from nextcut_engine.runtime.task import Task
from nextcut_proto.errors import FileError

_EARTH_RADIUS_METRES = 6_371_000


def location_of(store: AnalysisStore, media: Media, task: Task) -> Floats:
    """Returns x, y and z in metres from the Earth's centre. They are NaN if the file has no GPS."""

    def compute() -> Arrays:
        path = media.path
        return {"degrees": call_in_worker(task, path, read_location, path, media.info.is_photo)}

    with suppress(FileError):
        if len(degrees := store.get_or_compute(LOCATION, [media], compute, task)["degrees"]):
            latitude, longitude = np.radians(degrees)
            around = np.cos(latitude) * np.array([np.cos(longitude), np.sin(longitude)])
            return np.asarray(_EARTH_RADIUS_METRES * np.append(around, np.sin(latitude)))
    return np.full(3, np.nan)
