"""Pictures as JPEG files, for a page to show."""

import cv2

from nextcut_engine.arrays import Image


def as_jpeg(rgb: Image, quality: int) -> bytes:
    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
