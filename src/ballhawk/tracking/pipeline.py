"""A detector, a tracker and a camera as one step, for the command line and the ROS nodes alike."""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from math import hypot, isnan
from typing import Any

import numpy as np

from ballhawk.core import Array, Ball, Detector, Percepts
from ballhawk.detectors.rotation import rotated
from ballhawk.geometry.camera import Camera
from ballhawk.geometry.field import Point
from ballhawk.geometry.pose import Pose
from ballhawk.sources import check_frame, frame_size
from ballhawk.tracking.observation import Observation, Rejection, Sighting
from ballhawk.tracking.tracker import Track, Tracker, scan


class Pipeline:
    """Detects, drops what the camera's geometry rules out, tracks and locates. Use one for each camera.

    Its parts may be replaced at any time.

    Args:
        detector: what finds the balls.
        tracker: gives the balls ids and velocities.
        camera: gives positions. Its lens and pose are those of the frames as they are given, whatever `rotation` is.
        fast: lets `process` use `Tracker.follow`, if there is a tracker and the detector can check a window.
        rotation: the degrees clockwise that turn a frame upright: 0, 90, 180 or 270. Results stay in the pixels of
            the frame as it is given.
    """

    def __init__(
        self,
        detector: Detector,
        tracker: Tracker | None = None,
        camera: Camera | None = None,
        *,
        fast: bool = True,
        rotation: int = 0,
    ) -> None:
        self.detector, self.tracker, self.camera, self.fast, self.rotation = detector, tracker, camera, fast, rotation
        rotated(detector, rotation)  # refuses a bad angle before the first frame
        self.rejected = 0
        """How many detected balls the pose has ruled out, over all frames so far."""
        self.reasons: Counter[str] = Counter()
        """The same count, by each `Rejection.reason`."""
        self.rejections: list[Rejection] = []
        """Those of the latest frame."""

    def process(
        self, frame: Array, encoding: str = "bgr8", time: float | None = None, pose: Pose | None = None
    ) -> list[Sighting]:
        """Return the balls in a frame: those seen before those predicted, then those on the field, then by score.

        `time` is in seconds, or None to go by the tracker's frame rate. `pose` replaces the camera's own.
        Raises `FrameError` if the frame is malformed or is not the shape of the calibration.
        """
        detector: Any = rotated(self.detector, self.rotation)
        camera, tracker = self._begin(frame, encoding), self.tracker
        # isinstance on the WindowDetector protocol would cost more than the tracker does
        if tracker and self.fast and hasattr(detector, "detect_near"):
            keep = partial(self._keep, camera, pose) if camera else None
            tracks = tracker.follow(detector, frame, encoding, time, keep=keep, camera=camera, pose=pose)
            return self._end(_tracked(tracks, tracker))
        return self._sightings(scan(detector, frame, encoding), frame, encoding, time, camera, pose)

    def perceive(
        self, frame: Array, encoding: str = "bgr8", time: float | None = None, pose: Pose | None = None
    ) -> Observation:
        """Return the balls as `process` does, with the rest of the field. This always scans the whole frame."""
        camera = self._begin(frame, encoding)
        percepts = rotated(self.detector, self.rotation).perceive(frame, encoding)
        sightings = self._sightings(percepts, frame, encoding, time, camera, pose)
        return Observation(sightings, percepts, _on_ground(percepts, camera, pose), self.rejections)

    def _begin(self, frame: Array, encoding: str) -> Camera | None:
        """Start a frame, and return the camera at its size."""
        self.rejections = []
        return self.camera and self.camera.scaled(frame_size(*check_frame(frame, encoding)))

    def _keep(self, camera: Camera, pose: Pose | None, ball: Ball) -> bool:
        """Return whether the pose allows a ball, and note it if not: once, though a window and a scan both find it."""
        reason = camera.objection(ball, pose)
        if reason and not _among(ball, (old for old, _ in self.rejections)):
            self.rejections.append(Rejection(ball, reason))
        return not reason

    def _end(self, sightings: list[Sighting]) -> list[Sighting]:
        """Count a frame's rejections, but for the balls that the tracker followed into the air."""
        if self.rejections:
            seen = [sighting.ball for sighting in sightings if not sighting.predicted]
            self.rejections = [each for each in self.rejections if not _among(each.ball, seen)]
            self.rejected += len(self.rejections)
            self.reasons.update(each.reason for each in self.rejections)
        return sightings

    def _sightings(
        self,
        percepts: Percepts,
        frame: Array,
        encoding: str,
        time: float | None,
        camera: Camera | None,
        pose: Pose | None,
    ) -> list[Sighting]:
        keep = partial(self._keep, camera, pose) if camera else None
        if self.tracker:
            update = partial(self.tracker.update, frame=frame, encoding=encoding, camera=camera, pose=pose)
            tracks = update(percepts.balls, time, on_field=percepts.on_field, keep=keep)
            return self._end(_tracked(tracks, self.tracker))
        balls = sorted(filter(keep, percepts.balls), key=lambda ball: not percepts.on_field(ball))
        return self._end([Sighting(ball, None, camera.locate(ball, pose) if camera else None) for ball in balls])


def _among(ball: Ball, others: Iterable[Ball]) -> bool:
    return any(hypot(ball.x - other.x, ball.y - other.y) <= ball.radius / 2 for other in others)


def _tracked(tracks: list[Track], tracker: Tracker) -> list[Sighting]:
    return [Sighting(track.ball, track, tracker.positions.get(track.id)) for track in tracks]


def _on_ground(percepts: Percepts, camera: Camera | None, pose: Pose | None) -> list[Point | None]:
    if not (percepts.objects and camera and (pose or camera.pose)):
        return [None] * len(percepts.objects)
    points = camera.pixel_to_ground(np.array([(thing.x, thing.y) for thing in percepts.objects]), pose)
    return [None if isnan(x) else (x, y) for x, y in points.tolist()]
