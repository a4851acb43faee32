"""The bus on rclpy."""

import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import PublisherEventCallbacks, SubscriptionEventCallbacks  # their own module varies by release
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time

from ballhawk.core import BallhawkError
from ballhawk.ros.bus import Bus, Change, Message, Publisher

_WAKING_SECONDS = 0.2
"""Python handles a signal only once the executor returns from waiting."""


@contextmanager
def connect(name: str, arguments: Sequence[str], parameters: Mapping[str, Any]) -> Iterator[Bus]:
    """Start a node, and shut it down at the end."""
    if arguments and arguments[0] != "--ros-args":
        raise BallhawkError(f"unknown argument {arguments[0]!r}; ROS's own arguments go after --ros-args")
    try:  # rclpy's own signal handlers would shut ROS down under the threads that still publish, and crash them
        rclpy.init(args=[name, *arguments], signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node(name, parameter_overrides=[Parameter(k, value=v) for k, v in parameters.items()])
    except Exception as error:  # rclpy's errors share no narrower base
        raise BallhawkError(f"ROS 2 did not start: {' '.join(str(error).split())}") from error
    try:
        yield Ros2(node)
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


class Ros2(Bus):
    version = 2

    def __init__(self, node: Any) -> None:
        super().__init__()
        self._node = node
        self._names: set[str] = set()

    def parameters(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        self._names |= defaults.keys()
        # Typed dynamically, so that a threshold of 1 is as good as one of 1.0.
        declare = self._node.declare_parameter
        return {k: declare(k, v, ParameterDescriptor(dynamic_typing=True)).value for k, v in defaults.items()}

    def watch(self, change: Change) -> None:
        def on_set(parameters: Sequence[Any]) -> Any:
            try:
                change({parameter.name: parameter.value for parameter in parameters if parameter.name in self._names})
            except BallhawkError as error:
                self.log(f"refused a change of parameters: {error}", warning=True)
                return SetParametersResult(successful=False, reason=str(error))
            return SetParametersResult(successful=True)

        self._node.add_on_set_parameters_callback(on_set)

    def resolve(self, topic: str, *, remap: bool = True) -> str:
        try:
            return str(self._node.resolve_topic_name(topic, only_expand=not remap))
        except (RuntimeError, ValueError) as error:
            raise BallhawkError(f"{topic!r} is not a valid topic name") from error

    def publisher(self, kind: type, topic: str, depth: int = 10) -> Publisher:
        # The default QoS event handlers would be half of what the executor goes through for every message.
        events = PublisherEventCallbacks(use_default_callbacks=False)
        publisher = self._node.create_publisher(kind, topic, depth, event_callbacks=events)
        return Publisher(publisher.publish, publisher.get_subscription_count)

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Message], None], depth: int = 1, *, reliable: bool = False
    ) -> None:
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self._subscribe(kind, topic, callback, QoSProfile(depth=depth, reliability=reliability))

    def subscribe_latched(self, kind: type, topic: str, callback: Callable[[Message], None]) -> bool:
        # Asking before such a publisher is there would make any other warn its user of an incompatible subscriber.
        for publisher in self._node.get_publishers_info_by_topic(topic):
            offer = publisher.qos_profile
            if offer.durability == DurabilityPolicy.TRANSIENT_LOCAL:
                qos = QoSProfile(depth=1, reliability=offer.reliability, durability=offer.durability)
                self._subscribe(kind, topic, callback, qos)
                return True
        return False

    def published(self) -> dict[str, str]:
        topics, publishers = self._node.get_topic_names_and_types(), self._node.get_publishers_info_by_topic
        return {topic: publisher.topic_type for topic, _ in topics for publisher in publishers(topic)}

    def _subscribe(self, kind: type, topic: str, callback: Callable[[Message], None], qos: Any) -> None:
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._node.create_subscription(kind, topic, callback, qos, event_callbacks=events)

    def listen_to_tf(self, buffer: Any) -> None:
        from tf2_ros import TransformListener

        self._listener = TransformListener(buffer, self._node)

    def time(self, stamp: Message) -> Any:
        return Time.from_msg(stamp)

    def duration(self, seconds: float) -> Any:
        return Duration(seconds=seconds)

    def fill(self, message: Message, data: memoryview) -> None:
        message.data.frombytes(data)

    def log(self, text: str, *, warning: bool = False) -> None:
        if warning:  # rclpy ties one severity to each line of source
            self._node.get_logger().warning(text)
        else:
            self._node.get_logger().info(text)

    def spin(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)
        stops: list[int] = []
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda received, _: stops.append(received))
        while not stops:
            executor.spin_once(_WAKING_SECONDS)
