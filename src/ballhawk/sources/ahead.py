"""Decoding the next frames on another thread, while this one detects."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count, groupby, islice
from typing import TypeVar

from ballhawk.core import FrameError
from ballhawk.sources.cameras import LiveCamera
from ballhawk.sources.source import Shot, Source

_DEPTH = 3
_T = TypeVar("_T")


def read_ahead(sources: Iterable[Source]) -> Generator[Iterator[Shot | FrameError], None, None]:
    """Yield what `read` gives for each source. A camera is not read ahead, as its frames would grow stale."""
    with ThreadPoolExecutor(1, "ballhawk-decode") as thread:
        for still, group in groupby(sources, lambda source: source.still):
            if still:
                yield from map(_image, _early(thread.submit(_whole, source) for source in group))
                continue
            for source in group:
                yield source.read() if isinstance(source, LiveCamera) else _recording(source, thread)


def _whole(source: Source) -> list[Shot | FrameError]:
    return list(source.read())


def _image(future: Future[list[Shot | FrameError]]) -> Iterator[Shot | FrameError]:
    """A generator, so that an error is raised to whoever reads this image."""
    yield from future.result()


def _recording(source: Source, thread: ThreadPoolExecutor) -> Iterator[Shot | FrameError]:
    reading = source.read()
    for future in _early(thread.submit(lambda: next(reading, None)) for _ in count()):
        if (item := future.result()) is None:
            return
        yield item


def _early(items: Iterator[_T]) -> Iterator[_T]:
    """Yield the same items, but take each from `items` a few turns before it is due."""
    waiting = deque(islice(items, _DEPTH))
    while waiting:
        waiting.extend(islice(items, 1))
        yield waiting.popleft()
