"""From the field and line maps to polylines."""

from collections import defaultdict

import cv2
import numpy as np

from ballhawk.core.percepts import Array
from ballhawk.core.thinning import Skeleton, thin

_HALF = 127.5
"""The value of a map at the edge of what it shows."""
_BORDER_TOLERANCE = 0.2
_LINE_TOLERANCE = 0.9
"""How far a polyline may stray from what it traces. This and the lengths below are in the map's pixels."""
_ISLAND_SHARE = 0.1
"""A piece of field with less than this share of the largest one's area is taken for something else that is green."""
_STUB, _STUB_RADII = 3, 2
"""A branch no longer than this, plus so many of its stroke's radii, is only a part of a junction."""
_SPECK, _SPECK_RADII = 6, 3
"""The same for a stroke that joins no other."""

Path = list[int]
"""Indices of a skeleton's pixels, from one end or junction to another."""


def trace_border(field: Array, size: tuple[int, int]) -> Array:
    """Return the far edge of a uint8 field map as (n, 2) pixels of a frame of `size`, from left to right.

    Where the field runs out of the top of the frame, the points follow the top.
    """
    pieces: Array = cv2.connectedComponents((field > _HALF).view(np.uint8))[1]
    areas = np.bincount(pieces.ravel())
    areas[0] = 0
    inside = (areas > _ISLAND_SHARE * areas.max()).take(pieces)
    columns = np.flatnonzero(inside.any(0))
    if not columns.size:
        return np.empty((0, 2))
    rows = inside.argmax(0)[columns]
    below, above = field[rows, columns].astype(float), field[rows - 1, columns]
    ys = np.where(rows > 0, rows + 0.5 - (below - _HALF) / np.maximum(below - above, 1), 0)
    xs = columns + 0.5
    xs[0], xs[-1] = columns[0], columns[-1] + 1
    return _simplify(np.stack([xs, ys], 1), _BORDER_TOLERANCE) * size / field.shape[::-1]


def trace_lines(lines: Array, size: tuple[int, int]) -> list[Array]:
    """Return the middles of the strokes in a uint8 line map, as (n, 2) pixels of a frame of `size`.

    Polylines that meet at a junction share their end point, which may be a third of a stroke's width from where their
    middles cross. A ring that meets nothing ends where it starts.
    """
    skeleton = thin((lines > _HALF).view(np.uint8))
    if not len(skeleton.points):
        return []
    scale = np.divide(size, lines.shape[::-1])
    points, radii = skeleton.points.copy(), skeleton.radii
    polylines = []
    for path in _tidy(_follow(skeleton), points, radii):
        line = points.take(path, 0)
        line[1:-1] = (line[:-2] + line[1:-1] + line[2:]) / 3
        polylines.append(_simplify(line, _LINE_TOLERANCE) * scale)
    return polylines


def _simplify(points: Array, tolerance: float) -> Array:
    if len(points) > 3 and (points[0] == points[-1]).all():  # OpenCV would start a ring at a point of its own choice
        half = len(points) // 2
        return np.concatenate([_simplify(points[: half + 1], tolerance), _simplify(points[half:], tolerance)[1:]])
    return cv2.approxPolyDP(np.asarray(points, np.float32), tolerance, False).reshape(-1, 2).astype(float)


def _follow(skeleton: Skeleton) -> list[Path]:
    """Cut a skeleton into paths at every pixel that has other than two neighbours."""
    linked = skeleton.neighbours >= 0
    plain = linked.sum(1) == 2
    sums = (skeleton.neighbours.sum(1) + 6).tolist()  # a plain pixel's two neighbours, so that either gives the other
    ahead = plain.tolist()
    paths = []

    def walk(previous: int, here: int) -> None:
        path = [previous, here]
        while ahead[here]:
            ahead[here] = False
            previous, here = here, sums[here] - previous
            path.append(here)
        paths.append(path)

    stops = np.flatnonzero(~plain)
    for stop, neighbours in zip(stops.tolist(), skeleton.neighbours[stops].tolist(), strict=True):
        for first in neighbours:
            if first >= 0 and (ahead[first] or (first > stop and not plain[first])):
                walk(stop, first)
    while True in ahead:  # only rings are left
        start = ahead.index(True)
        ahead[start] = False
        walk(start, int(skeleton.neighbours[start].max()))
    return paths


def _tidy(paths: list[Path], points: Array, radii: Array) -> list[Path]:
    """Make one point of each knot of junctions, drop spurs and specks, and join what is left end to end.

    Thinning makes such knots of every crossing and pinhole. The middle of each is written to `points`.
    """
    paths = _join(_unknot(paths, points, radii))
    while True:
        meeting = _meeting(paths)
        spurs: dict[int, Path] = {}  # the shortest at each junction, since the line may go on along another
        for path in sorted(paths, key=len, reverse=True):
            for root, tip in ((path[0], path[-1]), (path[-1], path[0])):
                if len(meeting[tip]) == 1 < len(meeting[root]) and _is_stub(path, radii[root]):
                    spurs[root] = path
        if not spurs:
            break
        dropped = {id(path) for path in spurs.values()}
        paths = _join([path for path in paths if id(path) not in dropped])
    return [
        path
        for path in paths
        if any(other is not path for other in meeting[path[0]] + meeting[path[-1]])
        or len(path) > _SPECK + _SPECK_RADII * radii[path[len(path) // 2]]
    ]


def _is_stub(path: Path, radius: float) -> bool:
    return len(path) <= _STUB + _STUB_RADII * radius


def _meeting(paths: list[Path]) -> dict[int, list[Path]]:
    """Return the paths that end at each pixel."""
    meeting = defaultdict(list)
    for path in paths:
        meeting[path[0]].append(path)
        meeting[path[-1]].append(path)
    return meeting


def _unknot(paths: list[Path], points: Array, radii: Array) -> list[Path]:
    meeting = _meeting(paths)
    knots: dict[int, list[int]] = {}
    kept = []
    for path in paths:
        start, end = path[0], path[-1]
        if len(meeting[start]) == 1 or len(meeting[end]) == 1 or not _is_stub(path, max(radii[start], radii[end])):
            kept.append(path)
        elif (first := knots.setdefault(start, [start])) is not (second := knots.setdefault(end, [end])):
            first += second
            knots.update(dict.fromkeys(second, first))
    for pixel, knot in knots.items():
        if pixel == knot[0]:
            points[pixel] = points.take(knot, 0).sum(0) / len(knot)
    for path in kept:
        for end in (0, -1):
            path[end] = knots.get(path[end], [path[end]])[0]
    return kept


def _join(paths: list[Path]) -> list[Path]:
    """Join the paths wherever just two meet."""
    meeting = _meeting(paths)
    for pixel, pair in meeting.items():
        if len(pair) == 2 and pair[0] is not pair[1]:
            first, second = pair
            if first[-1] != pixel:
                first.reverse()
            first += second[1:] if second[0] == pixel else second[-2::-1]
            meeting[first[-1]][:] = [first if path is second else path for path in meeting[first[-1]]]
            second.clear()
    return [path for path in paths if path]
