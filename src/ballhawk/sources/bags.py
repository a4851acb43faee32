"""ROS 1 and ROS 2 bags, with no ROS installed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from ballhawk.core import FrameError, InputError
from ballhawk.sources.encodings import EncodingError
from ballhawk.sources.messages import decode_message, message_time
from ballhawk.sources.source import Shot, Source
from ballhawk.sources.unpacking import ExpansionError, check_folder, unpack_zstd

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_READERS: dict[bytes, Any] = {b"#ROSB": rosbag1.Reader, b"\x89MCAP": McapReader, b"SQLit": Sqlite3Reader}


@dataclass
class Bag(Source):
    """The images of one topic in a .bag, .db3 or .mcap file, or in a ROS 2 bag folder."""

    topic: str | None = None
    span: tuple[int | None, int | None] = (None, None)
    """Read from the first recording time up to the second, in nanoseconds."""

    def read(self) -> Iterator[Shot | FrameError]:
        with self._open() as (reader, connections):
            deserialize = _deserializer(isinstance(reader, rosbag1.Reader))
            if packed := getattr(reader, "compression_mode", None) == "message":  # rosbags would unpack with no limit
                reader.storage.metadata = reader.storage.metadata._replace(compression_mode=None)
            for connection, recorded, data in reader.messages(connections, *self.span):
                try:
                    message = deserialize(unpack_zstd(data) if packed else data, connection.msgtype)
                    yield Shot(*decode_message(message), message_time(message) or recorded / 1e9)
                except EncodingError as error:
                    raise InputError(self.path, f"{connection.topic}: {error}") from error
                except FrameError as error:
                    yield error
                except SerdeError:
                    yield FrameError("the message is damaged")

    def split(self, most: int, frames: int) -> list[Source]:
        with self._open() as (reader, _):
            if getattr(reader, "compression_mode", None) == "file":  # each part would unpack the whole bag
                return [self]
            times = getattr(reader, "metadata", reader)
            parts = min(most, (self.length or 0) // frames)
            cuts = [times.start_time + times.duration * part // parts for part in range(1, parts)]
        return [replace(self, span=span) for span in pairwise([None, *cuts, None])]

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, list[Any]]]:
        """Yield the open reader and the connections of the chosen topic."""
        try:
            reader = self._reader()
            reader.open()
            with closing(reader):
                connections = self._choose([each for each in reader.connections if each.msgcount])
                self.length = sum(connection.msgcount for connection in connections)
                yield reader, connections
        except InputError:
            raise
        except ExpansionError as error:
            raise InputError(self.path, error) from error
        except Exception as error:  # rosbags lets assertion, struct, SQLite and codec errors through
            cause = getattr(error, "strerror", None) or f"is a truncated or damaged bag ({str(error)[:200]})"
            raise InputError(self.path, cause.removesuffix(" ()")) from error

    def _reader(self) -> Any:
        if self.path.is_dir():
            check_folder(self.path)
            return rosbag2.Reader(self.path)
        with self.path.open("rb") as file:
            magic = file.read(5)
        if magic not in _READERS:
            raise InputError(self.path, "is not a ROS bag" if magic else "is empty")
        return _READERS[magic](self.path)

    def _choose(self, connections: list[Any]) -> list[Any]:
        images = [connection for connection in connections if connection.msgtype in _IMAGE_TYPES]
        if not images:
            raise InputError(self.path, f"has no images; its topics are {_topics(connections) or 'all empty'}")
        if self.topic is None:
            if len({connection.topic for connection in images}) > 1:
                raise InputError(self.path, f"has several image topics; choose one with --topic: {_topics(images)}")
            return images
        chosen = [connection for connection in images if connection.topic.strip("/") == self.topic.strip("/")]
        if not chosen:
            raise InputError(self.path, f"has no images on {self.topic}; its image topics are {_topics(images)}")
        return chosen


def _topics(connections: list[Any]) -> str:
    return ", ".join(sorted({connection.topic for connection in connections}))


@cache
def _deserializer(ros1: bool) -> Callable[[bytes, str], Any]:
    """The two image messages are the same in every release, so a bag's own definitions are not needed."""
    if ros1:
        return get_typestore(Stores.ROS1_NOETIC).deserialize_ros1
    return get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr
