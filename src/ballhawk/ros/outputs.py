"""The ball node's topics. A message is built only while its topic has a subscriber."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NamedTuple

from geometry_msgs.msg import PointStamped, PoseWithCovarianceStamped, Vector3Stamped
from sensor_msgs.msg import Image

from ballhawk.core import Array, Ball
from ballhawk.pictures.drawing import FOUND, REJECTED, draw_ball
from ballhawk.ros.bus import Bus, Message, Publisher
from ballhawk.sources import to_bgr
from ballhawk.tracking import Position, Sighting

_UNKNOWN = 1e6
"""The variance of a ball's orientation."""
_GROUND_AXES = ((0, 1), (1, 1), (2, 1))
_OPTICAL_AXES = ((1, -1), (2, -1), (0, 1))
"""For each of x, y and z in a message: the axis of a `Position` that it is, and the sign."""


class Result(NamedTuple):
    """A frame and what was found in it."""

    header: Message
    pixels: Array
    encoding: str
    sightings: Sequence[Sighting]
    ground_frame: str

    @property
    def seen(self) -> list[Sighting]:
        """Without the predictions, which only topics that can mark them as such carry."""
        return [sighting for sighting in self.sightings if not _predicted(sighting)]


class Outputs:
    """Publishes results on every topic whose message package is installed."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._topics: list[tuple[Publisher, Callable[[Result], Message]]] = []
        self.names: list[str] = []
        self._advertise(PointStamped, "ball", _point)
        self._advertise(PoseWithCovarianceStamped, "ball_position", _position)
        self._advertise(Vector3Stamped, "ball_velocity", _velocity)
        if bus.version == 2:
            self._optional("soccer_vision_2d_msgs", "BallArray", "balls_in_image", _ball_array)
            self._optional("vision_msgs", "Detection2DArray", "ball_detections", _detection_array)
        self._advertise(Image, "~/debug_image", self._debug_image, depth=1)

    def publish(self, result: Result) -> None:
        for publisher, build in self._topics:
            if publisher.subscribers() and (message := build(result)) is not None:
                publisher.publish(message)

    def _advertise(self, kind: type, topic: str, build: Callable[[Result], Message], depth: int = 10) -> None:
        self._topics.append((self._bus.publisher(kind, topic, depth), build))
        self.names.append(self._bus.resolve(topic))

    def _optional(self, package: str, name: str, topic: str, build: Callable[[Result], Message]) -> None:
        try:
            kind = getattr(import_module(f"{package}.msg"), name)
        except ImportError:
            self._bus.log(f"not publishing {topic}: {package} is not installed")
        else:
            self._advertise(kind, topic, build)

    def _debug_image(self, result: Result) -> Message:
        canvas = to_bgr(result.pixels, result.encoding).copy()
        for sighting in result.sightings:
            ball, track, position = sighting
            caption = (f"#{track.id} " if track else "") + f"{ball.score:.2f}"
            caption += f" {position.range:.2f} m" if position and position.range else ""
            draw_ball(canvas, ball, caption, REJECTED if _predicted(sighting) else FOUND)
        return image_message(self._bus, result.header, canvas, "bgr8")


def image_message(bus: Bus, header: Message, pixels: Array, encoding: str) -> Message:
    """Return a (height, width) or (height, width, channels) array as an Image."""
    height, width = pixels.shape[:2]
    data = bus.octets(pixels.tobytes())
    return Image(header=header, height=height, width=width, encoding=encoding, step=len(data) // height, data=data)


def _predicted(sighting: Sighting) -> bool:
    return sighting.track is not None and sighting.track.predicted


def _point(result: Result) -> Message:
    if not (seen := result.seen):
        return None
    message = PointStamped(header=result.header)
    message.point.x, message.point.y, message.point.z, _ = seen[0].ball
    return message


def _velocity(result: Result) -> Message:
    if not (seen := result.seen) or not (track := seen[0].track):
        return None
    message = Vector3Stamped(header=result.header)
    message.vector.x, message.vector.y = track.vx, track.vy
    return message


def _position(result: Result) -> Message:
    message = PoseWithCovarianceStamped()
    if not (seen := result.seen) or not _fill_pose(message.pose, seen[0].position):
        return None
    message.header.stamp, message.header.frame_id = result.header.stamp, result.ground_frame or result.header.frame_id
    return message


def _ball_array(result: Result) -> Message:
    from soccer_vision_2d_msgs import msg

    array = msg.BallArray(header=result.header)
    for ball, _, _ in result.seen:
        item = msg.Ball()
        _fill_box(item.bb, ball)
        item.center.x, item.center.y, item.confidence.confidence = ball.x, ball.y, ball.score
        array.balls.append(item)
    return array


def _detection_array(result: Result) -> Message:
    from vision_msgs import msg

    array = msg.Detection2DArray(header=result.header)
    for sighting in result.sightings:
        guess = msg.ObjectHypothesisWithPose()
        guess.hypothesis.class_id = "predicted_ball" if _predicted(sighting) else "ball"
        guess.hypothesis.score = sighting.ball.score
        item = msg.Detection2D(header=result.header, id=str(sighting.track.id) if sighting.track else "")
        _fill_box(item.bbox, sighting.ball)
        item.results.append(guess)
        array.detections.append(item)
    return array


def _fill_box(box: Message, ball: Ball) -> None:
    box.center.position.x, box.center.position.y = ball.x, ball.y
    box.size_x = box.size_y = 2 * ball.radius


def _fill_pose(target: Message, position: Position | None) -> bool:
    """Fill a PoseWithCovariance in the ground frame, or else the optical one. False if there is no position."""
    if position is None or position.covariance is None:
        return False
    axes, spread = _GROUND_AXES if position.on_ground else _OPTICAL_AXES, position.covariance
    point: Message = position[:3]
    place, covariance = target.pose.position, target.covariance
    place.x, place.y, place.z = (sign * point[axis] for axis, sign in axes)
    target.pose.orientation.w = 1.0
    for row, (axis, sign) in enumerate(axes):
        covariance[6 * row : 6 * row + 3] = [sign * other_sign * spread[axis][other] for other, other_sign in axes]
        covariance[7 * (row + 3)] = _UNKNOWN
    return True
