"""Results as lines of text: JSON for programs, or a summary for people."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import degrees, hypot

from ballhawk.batch.serial import Result, Seen
from ballhawk.core import KINDS
from ballhawk.core.text import printable
from ballhawk.sources.cameras import LiveCamera
from ballhawk.sources.source import Source
from ballhawk.tracking import Sighting
from ballhawk.tracking.observation import Observation

_log = logging.getLogger(__name__)


@dataclass
class _Tally:
    """Counts over some frames."""

    frames: int = 0
    with_ball: int = 0
    with_kind: Counter[str] | None = None
    """How many frames show each other kind, if those were looked for."""
    tracks: set[int] = field(default_factory=set)
    top_speed: float = 0.0
    rejected: Counter[str] = field(default_factory=Counter)
    unplaced: int = 0
    problem: str | None = None
    """Why the first of the `unplaced` frames had no calibration or pose."""

    def add(self, seen: Seen) -> None:
        self.frames += 1
        self.with_ball += bool(seen.sightings)
        for sighting in seen.sightings:
            if sighting.track:
                self.tracks.add(sighting.track.id)
                self.top_speed = max(self.top_speed, _speed(sighting) or 0)
        for rejection in seen.rejections:
            self.rejected[rejection.reason] += 1
        self.unplaced += bool(seen.problem)
        self.problem = self.problem or seen.problem
        if seen.observation:
            self.with_kind = self.with_kind or Counter()
            self.with_kind.update({thing.kind for thing in seen.observation.percepts.objects})

    def warn(self, source: Source) -> None:
        if self.problem:
            share = f"{self.unplaced} of {_count(self.frames, 'frame')}"
            _log.warning("%s: no ground positions in %s: %s", source.path, share, self.problem)

    def summary(self, *, of_one_recording: bool) -> str:
        text = f"a ball in {self.with_ball} of {_count(self.frames, 'frame')}"
        if of_one_recording and self.tracks:
            text += f", {_count(len(self.tracks), 'track')}"
            text += f", up to {self.top_speed:.2f} m/s over the ground" if self.top_speed else ""
        text += f"; {_rejected(self.rejected)}" if self.rejected else ""
        if self.with_kind is not None:
            shown = [f"{KINDS[name].title} in {self.with_kind[name]}" for name in KINDS if self.with_kind[name]]
            text += f"\n  {', '.join(shown) or 'no other object'}"
        return text


def json_lines(results: Iterable[Result]) -> Iterator[str]:
    """Yield a line for each frame. What the pose rejected is logged at the end."""
    rejected: Counter[str] = Counter()
    for source, group in groupby(results, lambda result: result.source):
        tally = _Tally()
        for _, index, seen in group:
            tally.add(seen)
            fields = (
                seen.observation.as_json() if seen.observation else {"balls": [s.as_json() for s in seen.sightings]}
            )
            yield json.dumps({"source": str(source.path), "index": index, "time": seen.time} | fields)
        tally.warn(source)
        rejected += tally.rejected
    if rejected:
        _log.warning("%s", _rejected(rejected))


def summary_lines(results: Iterable[Result]) -> Iterator[str]:
    """Yield the text of each image, camera frame and recording, and a total if there are several."""
    total, sources = _Tally(), 0
    for source, group in groupby(results, lambda result: result.source):
        name, tally = printable(str(source.path)), _Tally()
        each_frame = source.still or isinstance(source, LiveCamera)
        for _, _, seen in group:
            tally.add(seen)
            total.add(seen)
            if each_frame:
                yield f"{name}: {describe(seen)}"
        tally.warn(source)
        if not each_frame:
            yield f"{name}: {tally.summary(of_one_recording=True)}"
        sources += 1
    if sources > 1:
        yield f"Total: {total.summary(of_one_recording=False)}"


def describe(seen: Seen) -> str:
    """Return one frame's balls on a line, and below it, indented, a line for each other thing."""
    parts = [_describe_ball(sighting, seen.observation) for sighting in seen.sightings] or ["no ball"]
    if seen.rejections:
        parts.append(_rejected(Counter(rejection.reason for rejection in seen.rejections)))
    return "\n  ".join(["; ".join(parts), *(_describe_field(seen.observation) if seen.observation else ())])


def _describe_ball(sighting: Sighting, observation: Observation | None) -> str:
    ball, track, position = sighting.ball, sighting.track, sighting.position
    text = f"ball{f' #{track.id}' if track else ''} at ({ball.x:.0f}, {ball.y:.0f}), radius {ball.radius:.0f}"
    text += ", predicted" if sighting.predicted else f", score {ball.score:.2f}"
    if observation and observation.percepts.on_field(ball) is False:
        text += ", off the field"
    if position:
        text += "" if position.range is None else f", {position.range:.2f} m away"
        text += f", {abs(degrees(position.bearing)):.0f} degrees {'left' if position.bearing > 0 else 'right'}"
        text += f", {position.z:.2f} m above the ground" if position.flying else ""
    if position and (speed := _speed(sighting)):
        text += f", {'flying' if position.flying else 'rolling'} at {speed:.2f} m/s"
    return text


def _describe_field(observation: Observation) -> Iterator[str]:
    percepts = observation.percepts
    for thing, ground in zip(percepts.objects, observation.ground, strict=True):
        text = f"{KINDS[thing.kind].title} at ({thing.x:.0f}, {thing.y:.0f}), score {thing.score:.2f}"
        yield f"{text}, on the ground at ({ground[0]:.2f}, {ground[1]:.2f}) m" if ground else text
    if percepts.polylines or len(percepts.field_border):
        yield _count(len(percepts.polylines), "line") + " and the field's border" * bool(len(percepts.field_border))


def _speed(sighting: Sighting) -> float | None:
    """Return a ball's speed over the ground in m/s, if it is surely moving."""
    position = sighting.position
    return hypot(position.vx or 0, position.vy or 0) if position and position.moving else None


def _rejected(reasons: Counter[str]) -> str:
    why = [reason if len(reasons) == 1 else f"{count} {reason}" for reason, count in reasons.most_common()]
    return f"the camera's pose rejected {_count(reasons.total(), 'ball')} ({', '.join(why)})"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
