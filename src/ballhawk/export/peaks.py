"""From the spotter's ball head to candidates, as ONNX nodes. It mirrors `net.balls` and `net.glances`."""

from collections.abc import Callable

import numpy as np

from ballhawk.core import Array
from ballhawk.export import sampling
from ballhawk.net import balls, cells, glances
from ballhawk.net.architecture import CELL
from ballhawk.net.builder import Graph
from ballhawk.net.design import Settings
from ballhawk.net.sampling import picture_size

ABSENT = -1000.0
"""The logit of a row that holds no candidate. Not every runtime takes an empty table."""


class Peaks:
    """Adds the nodes that give float (n, 4) rows of x, y, radius and logit, in frame pixels.

    Args:
        graph: where the nodes go.
        head: the spotter's ball head for the whole picture.
        size: the frame's (width, height).
        settings: the constants of the model.
    """

    def __init__(self, graph: Graph, head: str, size: tuple[int, int], settings: Settings) -> None:
        self._graph, self._size, self._small, self._settings = graph, size, picture_size(*size), settings
        self._table = graph("Reshape", head, [-1, 4])
        self._outputs = graph("Transpose", self._table)
        self._heat = graph("Gather", self._outputs, 0)
        self._centres = _cell_centres(*self._small)
        around = graph("Reshape", self._heat, [self._small[1] // CELL, -1])
        for axis, side in enumerate(self._small[::-1]):  # OpenCV's importer would take a MaxPool for an 8-bit one
            shifts = (np.clip(np.arange(side // CELL) + step, 0, side // CELL - 1) for step in (-1, 1))
            around = graph("Max", around, *(graph("Gather", around, shift, axis=axis) for shift in shifts))
        self._is_peak = graph("GreaterOrEqual", self._heat, graph("Reshape", around, [-1]))

    def of_the_picture(self) -> str:
        """Return the peaks that reach the floor, and any weak ones that are wanted."""
        graph, settings = self._graph, self._settings
        weak = 0 if settings.glance_count(self._size) else settings.weak_peaks(len(self._centres))
        lowest = min(settings.floor, balls.WEAKEST) if weak else settings.floor
        counts = graph("Or", self._is_peak, self._within(balls.HOLDS_A_SMALL_BALL))
        counts = graph("And", counts, graph("GreaterOrEqual", self._heat, lowest))
        peaks = graph("Where", counts, self._heat, ABSENT)
        strong = graph("ReduceSum", graph.floats(graph("GreaterOrEqual", peaks, settings.floor)))
        count = graph("Min", graph("Add", strong, float(weak)), graph("ReduceSum", graph.floats(counts)))
        count = graph.indices(graph("Clip", count, 1.0, float(balls.PEAKS_TO_A_BALL * settings.candidates)))
        logit, best = graph.several("TopK", 2, peaks, count)
        _, offset, log_size = graph.columns(graph("Gather", self._table, best), [1, 2, 1])
        scale = np.divide(self._size, self._small)
        centre, radius = _decode(graph, graph("Gather", self._centres, best), offset, log_size, scale)
        return graph("Concat", centre, radius, graph("Reshape", logit, [-1, 1]), axis=1)

    def of_glances(self, bgr: str, spotter: Callable[[str], str]) -> str | None:
        """Return a row for each glance, or None if there are none. `spotter` maps a picture to its ball head."""
        graph, side = self._graph, glances.span(self._size)
        count = self._settings.glance_count(self._size)
        if not count:
            return None
        suspect = graph("And", self._is_peak, self._within(glances.SUSPECT))
        rank = graph("Where", suspect, self._heat, graph("Sub", self._heat, glances.LAST))
        best = graph.several("TopK", 2, rank, [count])[1]
        offset = graph("Mul", graph.columns(graph("Gather", self._table, best), [1, 2, 1])[1], glances.REACH)
        middle = graph("Add", graph("Gather", self._centres, best), offset)
        corner = graph("Round", graph("Sub", graph("Mul", middle, np.divide(self._size, self._small)), side / 2))
        corner = graph("Min", graph("Relu", corner), np.array(self._size, float) - side)

        centres = _cell_centres(glances.SIDE, glances.SIDE)
        table = graph("Reshape", spotter(sampling.strip(graph, bgr, corner, side, self._size)), [-1, 4])
        heat = graph("Reshape", graph("Gather", table, 0, axis=1), [count, -1])
        best = graph("Reshape", graph.several("TopK", 2, heat, [1])[1], [-1])
        rows = graph("Gather", table, graph("Add", best, np.arange(count) * len(centres)))
        logit, offset, log_size = graph.columns(rows, [1, 2, 1])
        scale = np.full(2, side / glances.SIDE)
        centre, radius = _decode(graph, graph("Gather", centres, best), offset, log_size, scale)
        small = graph("GreaterOrEqual", glances.LARGEST, log_size)
        logit = graph("Where", graph("And", small, graph("GreaterOrEqual", logit, self._settings.floor)), logit, ABSENT)
        return graph("Concat", graph("Add", corner, centre), radius, logit, axis=1)

    def _within(self, bounds: tuple[tuple[float, ...], ...]) -> str:
        """Return which cells have every output between a least and a most."""
        graph, (least, most) = self._graph, np.array(bounds)[..., None]
        margins = graph("Min", graph("Sub", self._outputs, least), graph("Sub", most, self._outputs))
        return graph("GreaterOrEqual", graph("ReduceMin", margins, axes=[0], keepdims=0), 0.0)


def _cell_centres(width: int, height: int) -> Array:
    rows, columns = np.indices((height // CELL, width // CELL))
    return (np.column_stack([columns.ravel(), rows.ravel()]) + 0.5) * CELL


def _decode(graph: Graph, cell: str, offset: str, log_size: str, scale: Array) -> tuple[str, str]:
    """Return the centres and the radii that cells point to."""
    diameter = graph("Mul", graph("Exp", graph("Min", log_size, cells.MAX_LOG_SIZE)), cells.SIZE_UNIT)
    reach = graph("Add", graph("Mul", diameter, cells.REACH_SHARE), cells.LEAST_REACH)
    centre = graph("Mul", graph("Add", cell, graph("Mul", offset, reach)), scale)
    return centre, graph("Mul", diameter, scale.mean() / 2)
