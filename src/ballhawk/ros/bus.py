"""What the nodes need of ROS, in a form that ROS 1 and ROS 2 can both give."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Message = Any
Change = Callable[[Mapping[str, Any]], None]
"""Applies new parameter values, or raises `BallhawkError` and leaves everything as it was."""

_REPEAT_SECONDS = 5
_REMEMBERED = 64


class Publisher(NamedTuple):
    publish: Callable[[Message], None]
    subscribers: Callable[[], int]


class Bus(ABC):
    """One node's connection to ROS."""

    version: int

    def __init__(self) -> None:
        self._warned: dict[str, float] = {}

    @abstractmethod
    def parameters(self, defaults: Mapping[str, Any]) -> dict[str, Any]:
        """Declare parameters, and return their values."""

    @abstractmethod
    def watch(self, change: Change) -> None:
        """Pass later changes of the parameters to `change`, and undo those that it refuses."""

    @abstractmethod
    def resolve(self, topic: str, *, remap: bool = True) -> str:
        """Return a topic's full name."""

    @abstractmethod
    def publisher(self, kind: type, topic: str, depth: int = 10) -> Publisher:
        """Advertise a reliable topic."""

    @abstractmethod
    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Message], None], depth: int = 1, *, reliable: bool = False
    ) -> None:
        """Subscribe, keeping only the newest `depth` messages. Best effort matches any publisher."""

    @abstractmethod
    def subscribe_latched(self, kind: type, topic: str, callback: Callable[[Message], None]) -> bool:
        """Ask for the message that a latched publisher sent before `subscribe`. False if there is none to ask yet."""

    @abstractmethod
    def published(self) -> dict[str, str]:
        """Return the type of every topic that has a publisher, by its full name."""

    @abstractmethod
    def listen_to_tf(self, buffer: Any) -> None:
        """Keep a `tf2_ros.Buffer` filled."""

    @abstractmethod
    def time(self, stamp: Message) -> Any:
        """Return a header's stamp as tf takes it."""

    @abstractmethod
    def duration(self, seconds: float) -> Any:
        """Return a duration as tf takes it."""

    @abstractmethod
    def fill(self, message: Message, data: memoryview) -> None:
        """Put bytes into a message's empty `data` field, with one copy and no check of each."""

    @abstractmethod
    def log(self, text: str, *, warning: bool = False) -> None:
        """Write to the console and rosout."""

    @abstractmethod
    def spin(self) -> None:
        """Run callbacks until ROS shuts down."""

    def mismatch(self, kind: type, topic: str) -> str | None:
        """Return words that say so if a topic is published with another type than `kind`."""
        found = self.published().get(topic)
        if found is None or found.rpartition("/")[2] == kind.__name__:
            return None
        return f"{topic} has the type {found}, not {kind.__name__}"

    def warn(self, text: str) -> None:
        """Log a warning, unless one that differs only in its numbers was logged in the last few seconds."""
        key, now = re.sub(r"\d+", "", text), time.monotonic()
        if now >= self._warned.get(key, now):
            if len(self._warned) > _REMEMBERED:
                self._warned.clear()
            self._warned[key] = now + _REPEAT_SECONDS
            self.log(text, warning=True)
