"""Image files."""

from pathlib import Path

import cv2
import numpy as np

from ballhawk.core import Array, InputError, write_atomic


def read_image(path: Path) -> Array:
    """Return an image file as BGR, or raise `InputError`."""
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise InputError(path, "is not an image, or is damaged")
    return image


def write_image(path: Path, bgr: Array) -> None:
    """Write an image atomically, in the format that its suffix names."""
    write_atomic(path, cv2.imencode(path.suffix, bgr)[1].tobytes())
