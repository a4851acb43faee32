"""What the tracker knows of one ball."""

from math import hypot

from ballhawk.core import Array, Ball
from ballhawk.tracking.motion import Motion

_HEAD_TURN = 10.0
"""The fastest that the picture can sweep by, in frame widths per second."""


class Target:
    """One ball's state. `width` is the frame's, in pixels, throughout."""

    __slots__ = ("ball", "credit", "floor", "gone", "hits", "id", "missed", "motion", "strength", "unseen")

    def __init__(self, ball: Ball, width: float) -> None:
        self.ball = ball
        """As it was last seen."""
        self.stop(width)
        self.id, self.hits = 0, 1
        """The id is 0 until the ball is confirmed."""
        self.unseen = 0.0
        """Seconds since it was last seen."""
        self.missed = self.gone = False
        """Whether the last frame did not show it, and whether it is no longer even predicted."""
        self.strength = ball.score
        """A running mean of its scores."""
        self.credit = 0
        """The frames for which it may be predicted and searched for: its sightings after the first, less misses."""
        self.floor: Array | None = None
        """The colour that it lies on."""

    def stop(self, width: float) -> None:
        """Expect the ball where it was last seen, at an unknown velocity."""
        self.motion = Motion(self.ball.x, self.ball.y, _noise(self.ball), width)

    def see(self, ball: Ball, width: float) -> None:
        self.motion.correct(ball.x, ball.y, _noise(ball), self.unseen, width)
        self.ball, self.unseen, self.missed, self.gone = ball, 0.0, False, False
        self.strength += 0.2 * (ball.score - self.strength)
        self.credit += 1

    @property
    def expected(self) -> Ball:
        return Ball(self.motion.x, self.motion.y, self.ball.radius, self.ball.score)

    def reach(self, width: float) -> float:
        """How far from its prediction a detection can be this ball."""
        diameter = 2 * self.ball.radius
        reach = max(self.motion.reach(_noise(self.ball)), diameter)
        # While it is unseen the filter's reach grows fast, and a stray detection must not pass for the ball.
        return min(reach, diameter + width / 20) if self.missed else reach

    def could_sweep_to(self, ball: Ball, width: float) -> bool:
        """Whether a turn of the head could have put this ball there, looking like that."""
        last = self.ball
        alike = 0.7 * last.radius < ball.radius < 1.43 * last.radius and ball.score >= 0.6 * last.score
        return alike and hypot(ball.x - last.x, ball.y - last.y) < _HEAD_TURN * width * self.unseen


def _noise(ball: Ball) -> float:
    """The standard deviation of a detected centre, in pixels."""
    return 1.0 + 0.08 * ball.radius
