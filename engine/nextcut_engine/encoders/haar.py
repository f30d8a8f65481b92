"""Detects faces with the Haar cascades that come with OpenCV 4."""

import hashlib
from enum import Enum
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from nextcut_engine.arrays import Floats, Image

_FOLDER = Path(cv2.__file__).parent / "data"
_FRONTAL_FILE = _FOLDER / "haarcascade_frontalface_alt2.xml"
_PROFILE_FILE = _FOLDER / "haarcascade_profileface.xml"
NO_CASCADES_REMEDY = "Reinstall nextcut in an environment of its own, which brings OpenCV 4."


class View(Enum):
    """The way that a face is turned, as seen in the image."""

    FRONTAL = 0
    LEFT = 1
    RIGHT = 2


class BundledCascades:
    """The cascades' files. They are not downloaded, but installed with OpenCV."""

    @cached_property
    def are_installed(self) -> bool:
        """False if another package has put OpenCV 5, which has no cascades, in place of ours."""
        return hasattr(cv2, "CascadeClassifier") and _FRONTAL_FILE.is_file()

    @cached_property
    def revision(self) -> str:
        """A digest of the files, which upgrades of OpenCV leave as it is."""
        files = (_FRONTAL_FILE, _PROFILE_FILE) if self.are_installed else ()
        return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:40]


HAAR_CASCADES = BundledCascades()


class FaceDetector:
    """Finds frontal faces and faces in profile. An instance must be used by one thread only."""

    def __init__(self) -> None:
        self._frontal, self._profile = _load(_FRONTAL_FILE), _load(_PROFILE_FILE)

    def detect(
        self, grey: Image, view: View, min_size: int, max_size: int = 0, scale_step: float = 1.2
    ) -> Floats:
        """Returns a row for each face: its centre's x and y, its size, and its votes.

        A face is a square from the forehead to the chin, in pixels. Its votes are the number of
        overlapping windows that found it. `max_size` is 0 for no limit.
        """
        cascade = self._frontal if view is View.FRONTAL else self._profile
        # The profile cascade knows only faces that look to the left.
        image = cv2.flip(grey, 1) if view is View.RIGHT else grey
        boxes, votes = cascade.detectMultiScale2(
            image, scale_step, 1, minSize=(min_size, min_size), maxSize=(max_size, max_size)
        )
        left, top, size, _ = np.reshape(boxes, (-1, 4)).T
        x = grey.shape[1] - left - size / 2 if view is View.RIGHT else left + size / 2
        faces = np.column_stack([x, top + size / 2, size, np.ravel(votes)])
        # OpenCV's threads return them in any order.
        return np.asarray(faces[np.lexsort(faces.T)][::-1])


def _load(path: Path) -> "cv2.CascadeClassifier":
    # On Windows, OpenCV cannot open a path with letters outside the system's code page.
    storage = cv2.FileStorage(
        path.read_text("utf-8"), cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY
    )
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade
