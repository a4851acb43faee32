"""Results as lines of text: JSON for programs, or a summary for people."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from math import degrees

from ballhawk.batch.serial import Result
from ballhawk.core.text import printable
from ballhawk.sources.cameras import LiveCamera
from ballhawk.tracking import Sighting


def json_lines(results: Iterable[Result]) -> Iterator[str]:
    """A line for each frame."""
    for source, index, time, sightings, _ in results:
        balls = [sighting.as_json() for sighting in sightings]
        yield json.dumps({"source": str(source.path), "index": index, "time": time, "balls": balls})


def summary_lines(results: Iterable[Result]) -> Iterator[str]:
    """A line for each image, camera frame and recording, and a total if there are several."""
    frames = with_ball = lines = 0
    for source, group in groupby(results, lambda result: result.source):
        name, before, tracks = printable(str(source.path)), (frames, with_ball), set()
        each_frame = source.still or isinstance(source, LiveCamera)
        for result in group:
            frames, with_ball = frames + 1, with_ball + bool(result.sightings)
            tracks |= {sighting.track.id for sighting in result.sightings if sighting.track}
            if each_frame:
                yield f"{name}: {'; '.join(map(_describe, result.sightings)) or 'no ball'}"
        if not each_frame:
            tracked = f", {_count(len(tracks), 'track')}" if tracks else ""
            yield f"{name}: a ball in {with_ball - before[1]} of {_count(frames - before[0], 'frame')}{tracked}"
        lines += 1
    if lines > 1:
        yield f"Total: a ball in {with_ball} of {frames} frames"


def _describe(sighting: Sighting) -> str:
    ball, track, position = sighting
    text = f"ball{f' #{track.id}' if track else ''} at ({ball.x:.0f}, {ball.y:.0f}), radius {ball.radius:.0f}"
    text += ", predicted" if track and track.predicted else f", score {ball.score:.2f}"
    if position:
        text += "" if position.range is None else f", {position.range:.2f} m away"
        text += f", {abs(degrees(position.bearing)):.0f} degrees {'left' if position.bearing > 0 else 'right'}"
    return text


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
