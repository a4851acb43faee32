"""Telling a followed ball that has left the ground from the heads and lamps that a pose rules out."""

from math import hypot, sqrt

from ballhawk.core import Ball
from ballhawk.geometry.camera import Camera
from ballhawk.geometry.pose import Pose
from ballhawk.tracking.target import Target

_LONGEST_FLIGHT = 2.0
"""Seconds. What stays in the air for longer is not a ball in play."""
_LANDING_SIGMAS = 1.5
"""A flying ball has landed once its height is within so many standard deviations of that of a rolling one."""


def flying_balls(
    sighted: dict[Target, Ball | None], ruled_out: list[Ball], camera: Camera, pose: Pose | None
) -> list[Ball]:
    """Return the detections that show a followed ball in the air.

    Args:
        sighted: each target, with the detection that the pose allows for it, if there is one.
        ruled_out: the detections that the pose does not allow on the ground.
        camera: the camera at the frame's size.
        pose: replaces the camera's own.
    """
    raised, flying = [ball for ball in ruled_out if camera.seems_raised(ball, pose)], []
    for target, ball in sighted.items():
        if not target.id or target.aloft > _LONGEST_FLIGHT or (target.missed and not target.flying):
            continue
        if ball:
            flying += [ball] if target.flying and _is_high(ball, camera, pose) else []
        elif reachable := list(filter(target.could_be_kicked_to, raised)):
            x, y = target.motion.x, target.motion.y
            flying.append(min(reachable, key=lambda ball: hypot(ball.x - x, ball.y - y)))
            raised.remove(flying[-1])
    return flying


def _is_high(ball: Ball, camera: Camera, pose: Pose | None) -> bool:
    position = camera.locate(ball, pose, flying=True)
    if not (position and position.z and position.covariance and camera.ball_diameter):
        return False
    return position.z - camera.ball_diameter / 2 > _LANDING_SIGMAS * sqrt(position.covariance[2][2])
