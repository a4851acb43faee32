"""The bus on rospy."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import rospy

from ballhawk.core import BallhawkError
from ballhawk.ros.bus import Bus, Change, Message, Publisher

_POLL_SECONDS = 0.5
_READ_BYTES = 1 << 26
"""rospy drops old messages only among those of one read, so a small buffer would queue frames in the socket."""


@contextmanager
def connect(name: str, arguments: Sequence[str], parameters: Mapping[str, Any]) -> Iterator[Bus]:
    """Start a node, and shut it down at the end."""
    if stray := [argument for argument in arguments if ":=" not in argument]:
        raise BallhawkError(f"unknown argument {stray[0]!r}; ROS 1's own arguments look like image:=/camera/image_raw")
    try:
        rospy.init_node(name, argv=[name, *arguments])
    except (rospy.ROSException, ValueError) as error:
        raise BallhawkError(f"ROS 1 did not start: {error}") from error
    try:
        yield Ros1(parameters)
    finally:
        rospy.signal_shutdown("done")


class Ros1(Bus):
    version = 1

    def __init__(self, overrides: Mapping[str, Any]) -> None:
        super().__init__()
        self._overrides = overrides
        self._values: dict[str, Any] = {}
        self._change: Change | None = None

    def parameters(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        given = rospy.get_param("~", {})
        # The master outlives a node, so the command line's values are not left there for the next run to find.
        self._values = {name: given.get(name, default) for name, default in defaults.items()}
        return self._values | dict(self._overrides)

    def watch(self, change: Change) -> None:
        self._change = change

    def resolve(self, topic: str, *, remap: bool = True) -> str:
        return str(rospy.resolve_name(_name(topic)) if remap else rospy.names.ns_join(rospy.get_namespace(), topic))

    def publisher(self, kind: type, topic: str, depth: int = 10) -> Publisher:
        publisher = rospy.Publisher(_name(topic), kind, queue_size=depth, tcp_nodelay=True)
        return Publisher(publisher.publish, publisher.get_num_connections)

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Message], None], depth: int = 1, *, reliable: bool = False
    ) -> None:
        rospy.Subscriber(_name(topic), kind, callback, queue_size=depth, buff_size=_READ_BYTES, tcp_nodelay=True)

    def subscribe_latched(self, kind: type, topic: str, callback: Callable[[Message], None]) -> bool:
        return True  # ROS 1 gives it to every subscriber

    def published(self) -> dict[str, str]:
        return dict(rospy.get_published_topics())

    def listen_to_tf(self, buffer: Any) -> None:
        from tf2_ros import TransformListener

        self._listener = TransformListener(buffer)

    def time(self, stamp: Message) -> Any:
        return stamp

    def duration(self, seconds: float) -> Any:
        return rospy.Duration.from_sec(seconds)

    def fill(self, message: Message, data: memoryview) -> None:
        message.data = data.tobytes()

    def log(self, text: str, *, warning: bool = False) -> None:
        (rospy.logwarn if warning else rospy.loginfo)("%s", text)

    def spin(self) -> None:
        while not rospy.is_shutdown():
            rospy.rostime.wallsleep(_POLL_SECONDS)
            with suppress(OSError, rospy.ROSException):  # topics go on without the master, and so does the node
                self._poll()

    def _poll(self) -> None:
        if self._change is None or rospy.is_shutdown():
            return
        for name, value in rospy.get_param("~", {}).items():
            if self._values.get(name, value) != value:
                try:
                    self._change({name: value})
                    self._values[name] = value
                except BallhawkError as error:
                    self.log(f"refused a change of parameters: {error}", warning=True)
                    rospy.set_param(f"~{name}", self._values[name])


def _name(topic: str) -> str:
    """ROS 2 writes a private name as ~/name, and ROS 1 as ~name."""
    return topic.replace("~/", "~")
