"""The errors that users see. Each message is one line."""

from os import PathLike


class BallhawkError(Exception):
    """A problem that the user can fix."""


class InputError(BallhawkError):
    """A file that cannot be used, and why."""

    def __init__(self, path: str | PathLike[str], cause: object) -> None:
        super().__init__(str(path), " ".join(str(cause).split()))

    def __str__(self) -> str:
        return ": ".join(self.args)


class FrameError(BallhawkError, ValueError):
    """An array that is not a frame in the stated encoding."""
