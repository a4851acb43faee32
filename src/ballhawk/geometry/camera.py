"""From a ball in the image to a ball on the field."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import atan2, cos, dist, hypot, radians, sin
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from ballhawk.core import Array, Ball, BallhawkError
from ballhawk.geometry.field import Point
from ballhawk.geometry.lens import Lens, Vector
from ballhawk.geometry.pose import Offset, Pose, corrected

_CENTRE_ERROR = (0.5, 0.05)
_RADIUS_ERROR = (0.5, 0.1)
"""A detector's standard deviations: pixels, plus a share of the radius."""
_HEIGHT_ERROR = 0.01
"""The standard deviation of the camera's height, as a share of it."""
_SIZE_SLACK = 1.8
"""The factor by which a real ball's detected radius may be wrong."""
_TILT_SLACK = radians(1)
_TOO_HIGH, _TOO_LARGE = "above the horizon", "too large for its distance"
FRICTION = 0.4
"""The deceleration of a rolling ball that is assumed until it has been watched, in m/s²."""


class Position(NamedTuple):
    """A ball's centre in metres: x forward, y left and z up, in the ground frame or else from the camera.

    With neither a pose nor the ball's diameter, only the two angles are known and the lengths are None.
    """

    x: float | None
    y: float | None
    z: float | None
    range: float | None
    """From the camera: along the ground if `on_ground`, and otherwise in a straight line."""
    bearing: float
    """Radians left of the x axis, seen from the camera."""
    elevation: float
    """Radians above the x-y plane, seen from the camera."""
    covariance: tuple[Vector, Vector, Vector] | None
    """Of x, y and z, in square metres."""
    on_ground: bool
    """Whether a pose was used, which makes the frame the ground frame."""
    vx: float | None = None
    vy: float | None = None
    """With `vx`, the velocity over the ground in m/s. This and all that follows need a tracker and a pose."""
    velocity_covariance: tuple[Point, Point] | None = None
    """Of vx and vy, in (m/s) squared."""
    moving: bool | None = None
    """Whether the ball is surely moving: its velocity is too large to come from the errors of detector and pose."""
    stop_x: float | None = None
    stop_y: float | None = None
    """With `stop_x`, where the ball will come to rest."""
    flying: bool = False
    """Whether the ball is in the air, so that its distance comes from its size, and z is its height."""


class _View(NamedTuple):
    """How a ball looks from the camera, in radians."""

    bearing: float
    elevation: float
    radius: float
    pixel: float


@dataclass(frozen=True)
class Camera:
    """A calibrated camera, with its pose if that is fixed, and the diameter of the ball in metres.

    >>> camera = Camera(Lens((640, 480), 500, 500, 319.5, 239.5), Pose(height=0.55, pitch=radians(45)), 0.1)
    >>> round(camera.locate(Ball(320, 240, 35, 1)).x, 2)
    0.5
    """

    lens: Lens
    pose: Pose | None = None
    ball_diameter: float | None = None
    offset: Offset | None = None
    """A correction of the camera's angles. Every method applies it, to `pose` and to any pose that it is given."""
    ball_friction: float = FRICTION
    """How fast a rolling ball slows, in m/s². A tracker starts from this, and learns the true value."""
    _resized: dict[tuple[int, int], Camera] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_diameter(self.ball_diameter)
        if not 0.02 <= self.ball_friction <= 5:
            raise BallhawkError(f"ball_friction is in m/s², from 0.02 to 5, got {self.ball_friction}")
        if self.pose and self.pose.height <= (self.ball_diameter or 0) / 2:
            raise BallhawkError(f"the camera's height, {self.pose.height} m, must be above the ball's centre")

    @classmethod
    def read(cls, path: str | PathLike[str], *, pose: Pose | None = None, ball_diameter: float | None = None) -> Camera:
        """Read a ROS calibration YAML or an echoed CameraInfo, or raise `InputError`.

        The file may also hold `pose`, `offset`, `ball_diameter`, `ball_friction` and `rectified`. The arguments take
        precedence over it.
        """
        from ballhawk.geometry import camera_file

        return camera_file.read_camera(path, pose, ball_diameter)

    @classmethod
    def from_info(
        cls, info: Any, *, pose: Pose | None = None, ball_diameter: float | None = None, rectified: bool = False
    ) -> Camera:
        """From a ROS 1 or ROS 2 `sensor_msgs/CameraInfo`. `rectified` says that the frames are undistorted already."""
        from ballhawk.geometry import camera_file

        return cls(camera_file.parse_lens(camera_file.info_fields(info), rectified=rectified), pose, ball_diameter)

    def scaled(self, size: tuple[int, int]) -> Camera:
        """Return the camera for frames of (width, height). Raises `FrameError` if their shape is not its own."""
        if size == self.lens.size:
            return self
        if size not in self._resized:
            self._resized.clear()
            self._resized[size] = replace(self, lens=self.lens.scaled(size))
        return self._resized[size]

    def project(self, points: Array, pose: Pose | None = None) -> Array:
        """Return the (..., 2) pixels of (..., 3) points of the ground frame, NaN where the lens sees none."""
        pose = self._needed(pose)
        return self.lens.project((np.asarray(points) - (pose.x, pose.y, pose.height)) @ pose.optical)

    def ground_to_pixel(self, points: Array, pose: Pose | None = None) -> Array:
        """Return the (..., 2) pixels of (..., 2) points on the ground, NaN where the lens sees none."""
        return self.project(np.concatenate([points, np.zeros_like(points)[..., :1]], -1), pose)

    def pixel_to_ground(self, pixels: Array, pose: Pose | None = None) -> Array:
        """Return the (..., 2) points on the ground, in metres, that (..., 2) pixels show, NaN above the horizon."""
        pose = self._needed(pose)
        rays = self.lens.rays(pixels) @ pose.optical.T
        drop = np.where(rays[..., 2:] < 0, -rays[..., 2:], np.nan)
        return (pose.x, pose.y) + rays[..., :2] * pose.height / drop

    def true_pose(self, pose: Pose | None = None) -> Pose | None:
        """Return `pose`, or else the camera's own, turned by `offset`. The other methods do this themselves."""
        pose = pose or self.pose
        return corrected(pose, self.offset) if pose and self.offset else pose

    def _needed(self, pose: Pose | None) -> Pose:
        pose = self.true_pose(pose)
        if pose is None:
            raise BallhawkError("the camera has no pose, so it cannot relate pixels to the ground")
        return pose

    def plausible(self, ball: Ball, pose: Pose | None = None) -> bool:
        """Whether this could be a ball on the ground: below the horizon, and of about the size due there.

        `pose` replaces the camera's own. With no pose at all, anything is plausible.
        """
        return self.objection(ball, pose) is None

    def objection(self, ball: Ball, pose: Pose | None = None) -> str | None:
        """Return why a ball is not `plausible`, in words that can follow "the ball is", or None if it is."""
        pose = self.true_pose(pose)
        if pose is None:
            return None
        view = self._view(ball, pose)
        if view is None:
            return "outside the lens's calibration"
        if view.elevation >= 0:
            return _TOO_HIGH
        if self.ball_diameter is None:
            return None
        slack = _TILT_SLACK + 3 * pose.angle_error
        steepness = 2 * pose.height / self.ball_diameter - 1  # sin(depression) / sin(angular radius)
        smallest, largest = (view.radius - view.pixel) / _SIZE_SLACK, (view.radius + view.pixel) * _SIZE_SLACK
        if sin(-view.elevation) < smallest * steepness - slack:
            return _TOO_LARGE
        return "too small for its distance" if sin(-view.elevation) > largest * steepness + slack else None

    def seems_raised(self, ball: Ball, pose: Pose | None = None) -> bool:
        """Whether a ball is not `plausible` on the ground, but would be in the air."""
        return self.objection(ball, pose) in (_TOO_HIGH, _TOO_LARGE)

    def locate(self, ball: Ball, pose: Pose | None = None, *, flying: bool = False) -> Position | None:
        """Return where a ball is. None if it is above the horizon, or where the lens sees nothing.

        `pose` replaces the camera's own, for a head that moves. Pixels are those of `lens.size`: see `scaled`.
        A ball that is known to be `flying` is placed by its size, at any height, which needs `ball_diameter`.
        """
        pose = self.true_pose(pose)
        view = self._view(ball, pose)
        if view is None or (pose and (self.ball_diameter is None if flying else view.elevation >= 0)):
            return None
        aim_error = _CENTRE_ERROR[0] * view.pixel + _CENTRE_ERROR[1] * view.radius
        size_error = _RADIUS_ERROR[0] * view.pixel / view.radius + _RADIUS_ERROR[1]
        aim_error = hypot(aim_error, pose.angle_error if pose else 0)
        if pose and not flying:
            return self._on_ground(view, pose, aim_error, size_error)
        bearing, elevation = view.bearing, view.elevation
        if self.ball_diameter is None:
            return Position(None, None, None, None, bearing, elevation, None, False)
        reach = self.ball_diameter / 2 / sin(view.radius)
        x, y, z = ray = cos(elevation) * cos(bearing), cos(elevation) * sin(bearing), sin(elevation)
        covariance = _covariance(ray, reach * size_error, reach * aim_error, 1.0)
        x, y, z = reach * x, reach * y, reach * z
        if pose is None:
            return Position(x, y, z, reach, bearing, elevation, covariance, False)
        place = pose.x + x, pose.y + y, pose.height + z
        return Position(*place, hypot(x, y), bearing, elevation, covariance, True, flying=True)

    def _on_ground(self, view: _View, pose: Pose, aim_error: float, size_error: float) -> Position | None:
        """Meet the ray with the plane of the ball's centre. Close to the horizon, the ball's size says more."""
        down, level, size = sin(-view.elevation), cos(view.elevation), sin(view.radius)
        radius = self.ball_diameter / 2 if self.ball_diameter else pose.height * size / (size + down)
        if radius >= pose.height:
            return None
        reach = (pose.height - radius) / down
        doubt = _HEIGHT_ERROR * pose.height + (0 if self.ball_diameter else radius * size_error)
        along = hypot(reach * aim_error, doubt * level) / down
        if self.ball_diameter and aim_error / down > size_error:
            reach = radius / size
            along = reach * size_error
        x, y, distance = cos(view.bearing), sin(view.bearing), reach * level
        covariance = _covariance((x, y, 0.0), along, reach * aim_error, 0.0)
        x, y = pose.x + distance * x, pose.y + distance * y
        return Position(x, y, radius, distance, view.bearing, view.elevation, covariance, True)

    def _view(self, ball: Ball, pose: Pose | None) -> _View | None:
        """Work from four points of the rim, since a lens draws a ball off its axis as an oval."""
        x, y, radius, ray = ball.x, ball.y, ball.radius, self.lens.ray
        left, right, top, bottom = ray(x - radius, y), ray(x + radius, y), ray(x, y - radius), ray(x, y + radius)
        if not (left and right and top and bottom):
            return None
        u, v, w = map(sum, zip(left, right, top, bottom, strict=True))
        forward, leftward, up = pose.turn((w, -u, -v)) if pose else (w, -u, -v)
        angle = atan2(dist(left, right) + dist(top, bottom), hypot(u, v, w))
        if not angle > 0:
            return None
        return _View(atan2(leftward, forward), atan2(up, hypot(forward, leftward)), angle, angle / abs(radius))


def check_diameter(diameter: float | None) -> None:
    """Raise `BallhawkError` if this is known and is not the diameter of a ball in metres."""
    if diameter is not None and not 0.005 <= diameter <= 1:
        raise BallhawkError(f"ball_diameter is in metres, from 0.005 to 1, got {diameter}")


def _covariance(unit: Vector, along: float, across: float, vertical: float) -> tuple[Vector, Vector, Vector]:
    """From standard deviations along a unit vector and across it. `vertical` is 0 to keep to the x-y plane."""
    (x, y, z), base, extra = unit, across * across, along * along - across * across
    xy, xz, yz = extra * x * y, extra * x * z, extra * y * z
    return (base + extra * x * x, xy, xz), (xy, base + extra * y * y, yz), (xz, yz, base * vertical + extra * z * z)
