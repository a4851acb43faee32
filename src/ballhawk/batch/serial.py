"""Detecting, tracking and locating through a list of sources, in this process."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ballhawk.core import Detector, FrameError, InputError, Progress, silent
from ballhawk.sources.ahead import read_ahead
from ballhawk.sources.inputs import OnError, numbered, stop
from ballhawk.sources.source import Shot, Source
from ballhawk.tracking import Camera, Pipeline, Sighting, Tracker


@dataclass(frozen=True)
class Options:
    """What to do beyond detecting."""

    track: bool = False
    fast: bool = False
    """Use the tracker's fast mode, where the detector has one."""
    fps: float = 30.0
    """The frame rate of images, which have no time."""
    camera: Camera | None = None


class Finding(NamedTuple):
    """What came of a frame that is not numbered yet."""

    time: float | None
    sightings: list[Sighting]
    shot: Shot | None


class Result(NamedTuple):
    """The balls of one frame."""

    source: Source
    number: int
    """The frame's `index`."""
    time: float | None
    sightings: list[Sighting]
    shot: Shot | None
    """The pixels, unless they were read in another process."""


def detect_sources(
    detector: Detector,
    sources: list[Source],
    options: Options | None = None,
    *,
    on_error: OnError = stop,
    progress: Progress = silent,
) -> Generator[Result, None, None]:
    """Yield a result for each frame that `read_frames(sources)` gives."""
    with closing(read_ahead(sources)) as readings:
        found = findings(detector, sources, readings, options or Options())
        for source, index, finding in numbered(sources, found, on_error, progress):
            yield Result(source, index, *finding)


def sequence(source: Source) -> Path | int:
    """What a track cannot outlast: one recording, or a run of images from one folder."""
    return source.path.parent if source.still else id(source)


def findings(
    detector: Detector, sources: list[Source], readings: Iterable[Iterator[Shot | FrameError]], options: Options
) -> Iterator[Iterator[Finding | FrameError]]:
    """Detect in each source's reading. Finish each before taking the next, as they may share a tracker."""
    pipeline, current = Pipeline(detector, None, options.camera, fast=options.fast), None
    for source, shots in zip(sources, readings, strict=True):
        if options.track and current != sequence(source):
            pipeline.tracker, current = Tracker(options.fps), sequence(source)
        yield _process(pipeline, source, shots)


def _process(pipeline: Pipeline, source: Source, shots: Iterator[Shot | FrameError]) -> Iterator[Finding | FrameError]:
    try:
        for shot in shots:
            yield shot if isinstance(shot, FrameError) else Finding(shot.time, pipeline.process(*shot), shot)
    except FrameError as error:  # the frames do not fit the camera's calibration
        raise InputError(source.path, error) from error
