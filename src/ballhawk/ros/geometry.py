"""The camera's calibration and pose at the time of each frame."""

from collections import deque
from dataclasses import replace
from math import radians
from typing import Any, NamedTuple

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo

from ballhawk.core import BallhawkError
from ballhawk.ros.bus import Bus, Message
from ballhawk.ros.settings import Settings
from ballhawk.sources import message_time
from ballhawk.tracking import Camera, Pose

_POSES = 500
_POSE_SECONDS = 0.025
"""How far a pose's stamp may be from its frame's, and how long tf is waited for."""
_FIXED_FRAME = "base_footprint"


class Viewpoint(NamedTuple):
    """What a frame was taken with, and the frame id that ground positions are in."""

    camera: Camera | None = None
    pose: Pose | None = None
    ground_frame: str = ""


class Geometry:
    """The calibration comes from a camera file, or else CameraInfo; the pose from that file, tf or `camera_pose`."""

    def __init__(self, bus: Bus, settings: Settings, image_topic: str) -> None:
        self._bus = bus
        self._file = Camera.read(settings.camera_file) if settings.camera_file else None
        self._info: Message = None
        self._built: tuple[Settings, Any, Camera] | None = None
        self._poses: deque[tuple[float, Message]] = deque(maxlen=_POSES)
        self._tf: Any = None
        if self._file is None:
            topic = bus.resolve("camera_info")
            if topic == bus.resolve("camera_info", remap=False):
                topic = image_topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
            bus.subscribe(CameraInfo, topic, lambda info: setattr(self, "_info", info))
        if self._file and self._file.pose:
            return
        if not settings.ground_frame:
            bus.subscribe(PoseStamped, "camera_pose", lambda pose: self._poses.append((message_time(pose), pose)), 50)
            return
        try:
            from tf2_ros import Buffer
        except ImportError as error:
            raise BallhawkError(f"ground_frame needs tf2_ros ({error}); or publish camera_pose instead") from error
        self._tf = Buffer()
        bus.listen_to_tf(self._tf)

    def at(self, image: Message, size: tuple[int, int], settings: Settings) -> Viewpoint:
        """Return a frame's viewpoint. If a part of it is wrong or stale, warn and return an empty one."""
        try:
            camera = self._camera(settings)
            if camera is None:
                return Viewpoint()
            camera = camera.scaled(size)
            if camera.pose:
                return Viewpoint(camera, camera.pose, settings.ground_frame or _FIXED_FRAME)
            if self._tf is None and not self._poses:
                return Viewpoint(camera)
            frame, place, turn = self._nearest_pose(image) if self._tf is None else self._look_up(image, settings)
            error = radians(settings.angle_error_degrees)
            pose = Pose.from_optical((place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w), error)
            return Viewpoint(camera, pose, frame)
        except BallhawkError as error:
            self._bus.warn(f"no ball position: {error}")
            return Viewpoint()

    def _camera(self, settings: Settings) -> Camera | None:
        info = self._info
        if self._built and self._built[0] is settings and self._built[1] is info:
            return self._built[2]
        diameter = settings.ball_diameter or None
        if self._file:
            camera = replace(self._file, ball_diameter=diameter or self._file.ball_diameter)
        elif info is None:
            return None
        else:
            camera = Camera.from_info(info, ball_diameter=diameter, rectified=settings.rectified)
        self._built = settings, info, camera
        return camera

    def _nearest_pose(self, image: Message) -> tuple[str, Message, Message]:
        time = message_time(image)
        gap, nearest = float("inf"), None
        for stamp, pose in reversed(self._poses.copy()):
            if abs(stamp - time) < gap:
                gap, nearest = abs(stamp - time), pose
            if stamp <= time:
                break
        if nearest is None or gap > _POSE_SECONDS:
            raise BallhawkError(
                f"the nearest camera_pose is {gap:.3f} s from the frame, and the limit is {_POSE_SECONDS}"
            )
        return nearest.header.frame_id, nearest.pose.position, nearest.pose.orientation

    def _look_up(self, image: Message, settings: Settings) -> tuple[str, Message, Message]:
        from tf2_ros import TransformException

        when, wait = self._bus.time(image.header.stamp), self._bus.duration(_POSE_SECONDS)
        try:
            found = self._tf.lookup_transform(settings.ground_frame, image.header.frame_id.lstrip("/"), when, wait)
        except TransformException as error:
            raise BallhawkError(" ".join(str(error).split())) from error
        return settings.ground_frame, found.transform.translation, found.transform.rotation
