"""What every other package shares: results, errors, safe file writing and the model file."""

from ballhawk.core.errors import BallhawkError, FrameError, InputError
from ballhawk.core.files import atomic_path, check_output, refuse_overwrite, write_atomic
from ballhawk.core.model import Model
from ballhawk.core.types import Array, Ball, Detector, Frame, Progress, WindowDetector, silent

__all__ = [
    "Array",
    "Ball",
    "BallhawkError",
    "Detector",
    "Frame",
    "FrameError",
    "InputError",
    "Model",
    "Progress",
    "WindowDetector",
    "atomic_path",
    "check_output",
    "refuse_overwrite",
    "silent",
    "write_atomic",
]
