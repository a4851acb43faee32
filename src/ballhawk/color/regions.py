"""Connected regions of colour, as in CMVision (Bruce, Balch and Veloso, IROS 2000)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ballhawk.color import runs
from ballhawk.color.runs import AREA, COLOR, FIELDS, PACKINGS
from ballhawk.color.table import ColorTable
from ballhawk.core import Array
from ballhawk.sources import check_frame, to_bgr

MAX_MERGED = 256
"""Density merging compares every pair, so only this many of a colour's largest regions take part."""

_USUAL_REGIONS = 1024


class Region(NamedTuple):
    """4-connected pixels of one colour: their number, centroid and bounding box."""

    color: str
    area: int
    x: float
    y: float
    left: int
    top: int
    width: int
    height: int


class RegionFinder:
    """Finds the regions of chosen colours in frame after frame.

    Args:
        table: the colours.
        colors: the ones to find; all by default. A pixel that has several counts as the first of them.
        merge: by colour, the share of their common box that two regions must fill to be joined.
    """

    def __init__(
        self, table: ColorTable, colors: Sequence[str] | None = None, merge: Mapping[str, float] | None = None
    ) -> None:
        bits = range(len(table.names)) if colors is None else [table.index(name) for name in colors]
        self.names = [table.names[bit] for bit in bits]
        labels = np.full(table.cells.size, -1, np.int8)
        for label, bit in reversed(list(enumerate(bits))):
            labels[table.cells.ravel() >> bit & 1 == 1] = label
        chroma = (labels >= 0).reshape(table.cells.shape).max(0)
        strides = np.array([[table.cells[0].size], [table.cells.shape[2]], [1]], np.uint32)
        self._tables = {}
        for encoding in PACKINGS:
            bins = table.for_encoding(encoding).bins
            self._tables[encoding] = (runs.octagon(chroma[np.ix_(*bins[1:])]), bins * strides, labels)
        densities = {table.names[table.index(name)]: density for name, density in (merge or {}).items()}
        self._densities = np.array([densities.get(name, 0) for name in self.names], float)
        self._merging = bool(self._densities.any())

    def find(self, frame: Array, encoding: str = "bgr8", *, min_area: int = 1) -> list[Region]:
        """Return the regions, sorted by colour and then largest first. Smaller ones are dropped before merging."""
        found = self.measure(*check_frame(frame, encoding), min_area)[0].tolist()
        return [
            Region(self.names[color], area, x / area / 2, y / area / 2, left, top, right - left, bottom - top)
            for color, area, x, y, left, top, right, bottom in found
        ]

    def measure(self, frame: Array, encoding: str, min_area: int) -> tuple[Array, int]:
        """`find` for what `check_frame` returned: an array with the columns in `runs`, and the count dropped."""
        if encoding not in PACKINGS:
            frame, encoding = (_as_yuyv(frame), "yuyv") if encoding == "nv12" else (to_bgr(frame, encoding), "bgr8")
        rows = np.ascontiguousarray(frame).reshape(len(frame), -1)
        arguments = (rows, PACKINGS[encoding], frame.shape[1], *self._tables[encoding], min_area)
        found = np.empty((max(_USUAL_REGIONS, rows.size >> 10), FIELDS), np.int64)
        count, specks = runs.connect()(*arguments, found)
        if count > len(found):
            found = np.empty((count, FIELDS), np.int64)
            runs.connect()(*arguments, found)
        if count < 2:
            return found[:count], specks
        found = _sorted(found[:count])
        if self._merging:
            runs.merge()(found, self._densities, MAX_MERGED)
            found = _sorted(found[found[:, AREA] > 0])
        return found, specks


def find_regions(frame: Array, table: ColorTable, encoding: str = "bgr8", *, min_area: int = 1) -> list[Region]:
    """Return the regions of every colour of a table. For many frames, or for merging, use a `RegionFinder`."""
    return RegionFinder(table).find(frame, encoding, min_area=min_area)


def _sorted(regions: Array) -> Array:
    return regions.take(np.lexsort((-regions[:, AREA], regions[:, COLOR])), 0)


def _as_yuyv(nv12: Array) -> Array:
    """Repack the bytes, so that thresholds apply to them as they are."""
    height = len(nv12) * 2 // 3
    packed = np.empty((height, nv12.shape[1], 2), np.uint8)
    packed[..., 0] = nv12[:height, :, 0]
    packed[::2, :, 1] = packed[1::2, :, 1] = nv12[height:, :, 0]
    return packed
