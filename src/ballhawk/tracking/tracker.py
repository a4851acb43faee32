"""Identities and velocities for the balls of a stream of frames."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import hypot, inf, isfinite
from typing import NamedTuple

import numpy as np

from ballhawk.core import Array, Ball, BallhawkError, Detector, Percepts, WindowDetector
from ballhawk.geometry.camera import Camera, Position
from ballhawk.geometry.pose import Pose
from ballhawk.sources import check_frame, frame_size, to_bgr
from ballhawk.tracking.flight import flying_balls
from ballhawk.tracking.floor import floor_color, is_bare
from ballhawk.tracking.pairing import WITNESSES, Pairs, pair, pair_moved
from ballhawk.tracking.target import Target

MAX_BALLS = 256
"""Only this many of a frame's detections are tracked, the best by score."""

_MEMORY = 1.0
"""Seconds for which a ball that is no longer reported can get its id back."""
_MEMORY_AWAY = 6.0
"""The same for a ball that the head has turned away from."""
_CROWD = 8
"""With more balls than this, their windows cost about as much as a scan."""
_POSE_SIGMAS = 3 * 2**0.5
"""How far two poses may disagree, in each one's standard deviations."""
_OUTSHONE = 0.15
"""A ball whose mean score is this far below another's is likely a false alarm: not predicted, and not searched for."""
_FLOOR_EVERY = 10
"""Sightings between two looks at the colour that a ball lies on."""
_USUAL_WIDTH = 640
_NOWHERE = -1e5

OnField = Callable[[Ball], bool | None]
Keep = Callable[[Ball], bool]


class Track(NamedTuple):
    """A ball with an identity. The first four fields are those of `Ball`; the velocity is in pixels per second."""

    x: float
    y: float
    radius: float
    score: float
    id: int
    vx: float
    vy: float
    predicted: bool
    """True if the ball was not seen in this frame, and this is where it should be."""

    @property
    def ball(self) -> Ball:
        return Ball(self.x, self.y, self.radius, self.score)


class Tracker:
    """Follows balls through one camera's frames, with a Kalman filter for each.

    >>> tracker = Tracker(fps=10)
    >>> tracker.update([(100, 50, 12, 0.9)])
    []
    >>> [(track.id, round(track.vx)) for track in tracker.update([(105, 50, 12, 0.9)])]
    [(1, 50)]

    Args:
        fps: the frame rate, for frames that have no time.
        confirm: the frames in a row that must show a ball before it is reported.
        coast: the seconds for which a hidden ball is still reported, as predicted.
        scan_every: `follow` scans the whole of at least one frame in this many.
        size: the frames' (width, height), for use when `update` is not given the pixels.
    """

    def __init__(
        self,
        fps: float = 30.0,
        *,
        confirm: int = 2,
        coast: float = 0.25,
        scan_every: int = 20,
        size: tuple[int, int] | None = None,
    ) -> None:
        if not 0 < fps < inf:
            raise BallhawkError(f"the frame rate must be above 0, got {fps}")
        if confirm < 1 or scan_every < 1 or not 0 <= coast < inf:
            raise BallhawkError("confirm and scan_every must be 1 or more, and coast 0 or more")
        self.fps, self.confirm, self.coast, self.scan_every = fps, confirm, coast, scan_every
        self._size, self._width = size, size[0] if size else _USUAL_WIDTH
        self._last_id = 0
        self.reset()

    def reset(self) -> None:
        """Forget every ball, as between two recordings. Ids are never used twice."""
        self.positions: dict[int, Position] = {}
        """The position of each of the latest tracks, by its id, if a camera was given."""
        self._targets: list[Target] = []
        self._time: float | None = None
        self._interval = inf
        self._jumped = False
        self._since_scan = 0
        self._layout: object = None
        self._flying: list[Ball] = []

    def update(
        self,
        balls: Iterable[Sequence[float]],
        time: float | None = None,
        *,
        frame: Array | None = None,
        encoding: str = "bgr8",
        on_field: OnField | None = None,
        keep: Keep | None = None,
        camera: Camera | None = None,
        pose: Pose | None = None,
    ) -> list[Track]:
        """Take one frame's detections from any source, and return its tracks.

        Those seen come before those predicted, then those on the field, then the best score.

        Args:
            balls: `Ball`s or any rows of (x, y, radius, score), in pixels. Call with none when there are none.
            time: the frame's time in seconds. None means 1 / fps after the last.
            frame: the pixels, if at hand. A ball is then dropped as soon as bare field shows in its place.
            encoding: the layout of `frame`.
            on_field: says whether a ball is on the field, as `Percepts.on_field` does.
            keep: says whether a detection counts, as `Camera.plausible` does. One that does not is left out, unless
                the pose shows it to be a followed ball that has left the ground.
            camera: the camera at the frame's size. It fills `positions`.
            pose: replaces the camera's own. With a pose, tracks are carried through turns of the head, and
                `positions` have a velocity over the ground.
        """
        found = [_checked(row) for row in balls]
        self._advance(time, frame, encoding, camera, pose)
        found = self._admit(found, keep, camera, pose)
        self._match(found, pair(self._targets, found, self._width), on_field)
        return self._report(frame, encoding, camera, pose)

    def follow(
        self,
        detector: WindowDetector,
        frame: Array,
        encoding: str = "bgr8",
        time: float | None = None,
        *,
        keep: Keep | None = None,
        camera: Camera | None = None,
        pose: Pose | None = None,
    ) -> list[Track]:
        """The fast mode: like `update` on `detector.detect(frame)`, but look only where the balls should be.

        The whole frame is scanned while no ball or a crowd is in view, from the moment one is lost, and every
        `scan_every` frames. With another in view, a lost ball is searched for in no more frames than it was followed
        for.
        """
        self._advance(time, frame, encoding, camera, pose)
        self._since_scan += 1
        admit = partial(self._admit, keep=keep, camera=camera, pose=pose)
        if self._jumped or self._since_scan >= self.scan_every or not self._check(detector, frame, encoding, admit):
            self._since_scan = 0
            percepts = scan(detector, frame, encoding)
            found = admit(percepts.balls)
            self._match(found, pair(self._targets, found, self._width), percepts.on_field)
        return self._report(frame, encoding, camera, pose)

    def _admit(self, balls: list[Ball], keep: Keep | None, camera: Camera | None, pose: Pose | None) -> list[Ball]:
        """Return the detections that count, and note which of them are in the air."""
        kept, self._flying = list(filter(keep, balls)), []
        if camera and (len(kept) < len(balls) or any(target.flying for target in self._targets)):
            pairs = pair(self._targets, kept, self._width)
            sighted = {target: kept[pairs[target]] if target in pairs else None for target in self._targets}
            self._flying = flying_balls(sighted, [ball for ball in balls if ball not in kept], camera, pose)
            kept += [ball for ball in self._flying if ball not in kept]
        return _best(kept)

    def _check(
        self, detector: WindowDetector, frame: Array, encoding: str, admit: Callable[[list[Ball]], list[Ball]]
    ) -> bool:
        """Look in a window around each ball. Return whether that found every leader, and so needs no scan."""
        leaders = []
        for target in self._leaders():
            if not target.missed:
                leaders.append(target)
            elif target.credit and not target.away:
                return False
        guesses = [target.expected for target in self._targets if not (target.missed or target.away)]
        if not leaders or not 0 < len(guesses) <= _CROWD:
            return False
        found = admit(detector.detect_near(frame, guesses, encoding))
        pairs = pair(self._targets, found, self._width)
        for target in leaders:
            if target not in pairs:
                return False
        self._match(found, pairs, None, scanned=False)
        return True

    def _leaders(self) -> list[Target]:
        """Return the confirmed targets that no other outshines, by being on the field or by its score."""
        confirmed = [target for target in self._targets if target.id]
        if len(confirmed) < 2:
            return confirmed
        confirmed = [target for target in confirmed if target.on_field] or confirmed
        bar = max(target.strength for target in confirmed) - _OUTSHONE
        return [target for target in confirmed if target.strength >= bar]

    def _advance(
        self, time: float | None, frame: Array | None, encoding: str, camera: Camera | None, pose: Pose | None
    ) -> None:
        """Predict each ball at this frame's time. After a jump of the clock, expect it where it last was."""
        if time is not None and not isfinite(time):
            raise BallhawkError(f"a frame's time must be a number of seconds or None, got {time}")
        if frame is not None and (layout := (getattr(frame, "shape", None), encoding)) != self._layout:
            size, self._layout = frame_size(*check_frame(frame, encoding)), layout
            if size != self._size:
                self._size, self._width, self._targets = size, size[0], []
        dt = 1 / self.fps if time is None or self._time is None or time == self._time else float(time - self._time)
        self._jumped = dt < 0 or (dt > _MEMORY and dt > 4 * self._interval)
        self._time, self._interval = time, abs(dt)
        width, dt = self._width, 1 / self.fps if self._jumped else dt
        for target in self._targets:
            if self._jumped:
                target.stop(width)
            target.motion.predict(dt, width)
            target.unseen += dt
            target.unplaced += dt
            target.sought += 0.0 if target.away else dt
        if camera and (pose := pose or camera.pose):
            self._carry(camera, pose, dt)

    def _carry(self, camera: Camera, pose: Pose, dt: float) -> None:
        """Expect each ball where the new pose shows its place on the ground."""
        moved = [target for target in self._targets if target.pose and (target.away or target.pose != pose)]
        if not moved:
            return
        (width, height), slack = camera.lens.size, _POSE_SIGMAS * pose.angle_error * camera.lens.fx
        pixels = camera.project(np.array([target.expected_point for target in moved]), pose).tolist()
        for target, (x, y) in zip(moved, pixels, strict=True):
            x, y = (x, y) if isfinite(x) else (_NOWHERE, _NOWHERE)
            target.away, target.slack = not (0 <= x < width and 0 <= y < height), slack
            # In a steady turn the image's own filter predicts better than two noisy poses do.
            if target.missed or target.hits < 3 or hypot(x - target.motion.x, y - target.motion.y) > slack:
                target.motion.steer(x, y, dt)

    def _match(self, found: list[Ball], near: Pairs, on_field: OnField | None, scanned: bool = True) -> None:
        """Give each target its ball, start targets for the other balls, and forget those that are long lost."""
        width = self._width
        pairs = near if len(near) == len(found) or self._jumped else pair_moved(self._targets, found, width, near)
        seen, hidden, taken = [], [], set(pairs.values())
        witnessed = WITNESSES <= len(pairs) < len(self._targets)
        predicted = [target.motion.state for target in pairs] if witnessed else []
        for target in self._targets:
            if target in pairs:
                ball = found[pairs[target]]
                if target.id or len(found) < 2 or not target.leaps_to(ball):
                    target.hits += target in near
                elif len(found) > WITNESSES:  # one fast ball, or two new ones? Follow both guesses
                    target.hits = -1
                    taken.remove(pairs[target])
                target.see(ball, width, flying=ball in self._flying)
                seen.append(target)
            elif target.id and not self._jumped and not (scanned and self._expired(target)):
                target.missed = True
                hidden.append(target)
        if predicted and hidden:  # what surprised every ball in view was the head, which moved the hidden ones too
            surprise = np.median(np.subtract([target.motion.state for target in pairs], predicted), 0).tolist()
            for target in hidden:
                target.motion.shift(*surprise)
        if len(taken) < len(found):
            seen += [Target(ball, width) for i, ball in enumerate(found) if i not in taken and ball not in self._flying]
        for target in seen:
            if on_field:
                target.on_field = bool(on_field(target.ball))
            if not target.id and target.hits >= self.confirm:
                target.id = self._identify(target.ball, hidden)
        self._targets = seen + hidden

    def _expired(self, target: Target) -> bool:
        return target.sought > max(_MEMORY, self.coast) or target.unseen > max(_MEMORY_AWAY, self.coast)

    def _identify(self, ball: Ball, hidden: list[Target]) -> int:
        """Return the id for a newly confirmed ball: that of the only leader, if it is lost and could be this one."""
        leaders = self._leaders() if hidden else []
        if len(leaders) == 1 and leaders[0] in hidden and leaders[0].could_sweep_to(ball, self._width):
            hidden.remove(leaders[0])
            return leaders[0].id
        self._last_id += 1
        return self._last_id

    def _report(self, frame: Array | None, encoding: str, camera: Camera | None, pose: Pose | None) -> list[Track]:
        if frame is not None:
            self._look(frame, encoding)
        if self._targets and self._targets[-1].missed:
            self._coast()
        shown = [target for target in self._targets if not target.gone]
        if len(shown) > 1:
            shown.sort(key=lambda target: (target.missed, not target.on_field, -target.ball.score))
        self.positions, tracks = {}, []
        for target in shown:
            position = camera and target.place(camera, pose)
            if target.id:
                x, y, radius, score = target.expected if target.missed else target.ball
                tracks.append(Track(x, y, radius, score, target.id, target.motion.vx, target.motion.vy, target.missed))
                if position:
                    self.positions[target.id] = position
        return tracks

    def _look(self, frame: Array, encoding: str) -> None:
        """Note the floor under the balls that are seen, and mark as gone those in whose place it shows."""
        bgr = None
        for target in self._targets:
            if target.missed:
                due = not (target.gone or target.away)
            else:
                due = target.floor is None or target.hits >= target.floor_hits + _FLOOR_EVERY
            if not (due and target.id):
                continue
            bgr = to_bgr(frame, encoding) if bgr is None else bgr
            if target.missed:
                target.gone = is_bare(bgr, target.expected, target.floor)
            else:
                target.floor, target.floor_hits = floor_color(bgr, target.ball), target.hits

    def _coast(self) -> None:
        """Mark as gone each hidden ball, unless it may yet be behind something."""
        leaders = set(self._leaders())
        for target in self._targets:
            if target.missed:
                x, y = target.motion.x, target.motion.y
                outside = target.away or (self._size and not (0 <= x < self._size[0] and 0 <= y < self._size[1]))
                earned = target.credit > 0 and target in leaders
                target.gone = bool(target.gone or outside or not earned or target.unseen > self.coast)
                target.credit = max(0, target.credit - (not target.away))


def scan(detector: Detector, frame: Array, encoding: str) -> Percepts:
    """Return the balls of a whole frame, with whatever else the detector can tell at the price of `detect`."""
    if hasattr(detector, "perceive"):
        return detector.perceive(frame, encoding, balls_only=True)
    return Percepts(frame_size(*check_frame(frame, encoding)), detector.detect(frame, encoding))


def _best(balls: list[Ball]) -> list[Ball]:
    return sorted(balls, key=lambda ball: -ball.score)[:MAX_BALLS] if len(balls) > MAX_BALLS else balls


def _checked(row: Sequence[float]) -> Ball:
    try:
        ball = Ball(*map(float, row))
        if isfinite(sum(ball)) and ball.radius > 0:
            return ball
    except (TypeError, ValueError):
        pass
    raise BallhawkError(f"a detection is four finite numbers (x, y, radius above 0, score), got {row!r}")
