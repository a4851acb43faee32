"""What the tracker knows of one ball."""

from math import hypot, tan

from ballhawk.core import Ball
from ballhawk.geometry.camera import Camera, Position
from ballhawk.geometry.lens import Vector
from ballhawk.geometry.pose import Pose
from ballhawk.tracking.motion import Motion
from ballhawk.tracking.rolling import Rolling

_HEAD_TURN = 10.0
"""The fastest that the picture can sweep by, in frame widths per second."""
_KICK = 100.0
"""The fastest that a ball moves, in its own diameters per second."""
_STRAY = 0.5
"""The share of its predicted way by which an unseen ball may stray."""


class Target:
    """One ball's state. `width` is the frame's, in pixels, throughout."""

    def __init__(self, ball: Ball, width: float) -> None:
        self.ball = ball
        """As it was last seen."""
        self.stop(width)
        self.id, self.hits = 0, 1
        """The id is 0 until the ball is confirmed. Below one hit it is on probation: it may be two balls."""
        self.unseen = self.sought = 0.0
        """Seconds since it was last seen, and how many of them it should have been in view for."""
        self.missed = self.gone = False
        """Whether the last frame did not show it, and whether it is no longer even predicted."""
        self.away = False
        """Whether the head has turned so that it is out of view."""
        self.flying, self.aloft = False, 0.0
        """Whether it was last seen in the air, and for how many seconds it has been there."""
        self.slack = 0.0
        """How far the errors of two poses may have moved it in the image, in pixels."""
        self.strength = ball.score
        """A running mean of its scores."""
        self.on_field = False
        """Whether it lay on the field when the whole frame was last scanned."""
        self.credit = 0
        """The frames for which it may be predicted and searched for: its sightings after the first, less misses."""
        self.floor: list[int] | None = None
        """The colour that it lies on."""
        self.floor_hits = 0
        """Its `hits` when that colour was noted."""

    def stop(self, width: float) -> None:
        """Expect the ball where it was last seen, at an unknown velocity."""
        self.motion = Motion(self.ball.x, self.ball.y, _noise(self.ball), width)
        self.rolling: Rolling | None = None
        self.pose: Pose | None = None
        """The pose from which it was last placed on the ground."""
        self.unplaced = 0.0
        """Seconds since then."""
        self._anchor: Vector = (0.0, 0.0, 0.0)

    def see(self, ball: Ball, width: float, *, flying: bool) -> None:
        if flying != self.flying:  # its distance now comes from another source, and the jump is not a kick
            self.rolling = self.pose = None
        self.flying, self.aloft = flying, self.aloft + self.unseen if flying else 0.0
        self.motion.correct(ball.x, ball.y, _noise(ball), self.unseen, width)
        self.ball, self.unseen, self.sought = ball, 0.0, 0.0
        self.missed = self.gone = self.away = False
        self.strength += 0.2 * (ball.score - self.strength)
        self.credit += 1

    def place(self, camera: Camera, pose: Pose | None) -> Position | None:
        """Return where the ball is in this frame. With a pose, a sighting also tells how it rolls."""
        position = camera.locate(self.expected if self.missed else self.ball, pose, flying=self.flying)
        pose = pose or camera.pose
        if not (position and pose):
            return position
        if not self.missed:
            if self.rolling:
                self.rolling.see(position, self.unplaced, (pose.x, pose.y, pose.height))
            else:
                self.rolling = Rolling(position, camera.ball_friction)
            # A point on the ball's ray, so that a steady error of the pose cancels when it is projected again.
            height = pose.height + (position.range or 0.0) * tan(position.elevation)
            self._anchor, self.unplaced = (position.x or 0.0, position.y or 0.0, height), 0.0
            self.pose = None if self.flying else pose
        return self.rolling.describe(position, self.unplaced) if self.rolling else position

    @property
    def expected(self) -> Ball:
        return Ball(self.motion.x, self.motion.y, self.ball.radius, self.ball.score)

    @property
    def expected_point(self) -> Vector:
        """Where the ball should be now, in the ground frame. It must have been placed."""
        assert self.rolling
        (x, y, z), (dx, dy) = self._anchor, self.rolling.travel(self.unplaced)
        return x + dx, y + dy, z

    def reach(self, width: float, crowded: bool) -> float:
        """How far from its prediction a detection can be this ball. Among several, the next ball may be close."""
        diameter, motion = 2 * self.ball.radius, self.motion
        reach = max(motion.reach(_noise(self.ball)), diameter)
        if self.missed:  # the filter's reach now grows fast, and a stray detection must not pass for the ball
            strayed = _STRAY * hypot(motion.vx, motion.vy) * self.unseen if crowded else width
            reach = min(reach, diameter + min(strayed, width / 20))
        return reach + self.slack

    def leaps_to(self, ball: Ball) -> bool:
        """Whether a ball is clear of where this one was predicted."""
        return hypot(ball.x - self.motion.x, ball.y - self.motion.y) > 2 * self.ball.radius + self.slack

    def could_sweep_to(self, ball: Ball, width: float) -> bool:
        """Whether a turn of the head that no pose told of could have put this ball there, looking like that."""
        return self._could_go_to(ball, _HEAD_TURN * width)

    def could_be_kicked_to(self, ball: Ball) -> bool:
        return self._could_go_to(ball, _KICK * 2 * self.ball.radius)

    def _could_go_to(self, ball: Ball, speed: float) -> bool:
        last = self.ball
        alike = 0.7 * last.radius < ball.radius < 1.43 * last.radius and ball.score >= 0.6 * last.score
        return alike and not self.away and hypot(ball.x - last.x, ball.y - last.y) < speed * self.unseen


def _noise(ball: Ball) -> float:
    """The standard deviation of a detected centre, in pixels."""
    return 1.0 + 0.08 * ball.radius
