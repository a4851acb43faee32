"""From candidates to the final balls, as ONNX nodes. It mirrors the detector."""

from collections.abc import Callable, Sequence

import numpy as np

from ballhawk.export.peaks import ABSENT
from ballhawk.export.sampling import crops
from ballhawk.net import balls, cells
from ballhawk.net.builder import Graph
from ballhawk.net.design import Settings
from ballhawk.net.sampling import picture_size


def add_balls(
    graph: Graph,
    bgr: str,
    candidates: Sequence[str],
    verifier: Callable[[str], str],
    size: tuple[int, int],
    settings: Settings,
    threshold: float,
) -> str:
    """Return float (n, 4) rows of x, y, radius and score, best first.

    `candidates` are tables from `Peaks`, and `verifier` maps crops to its head.
    """
    small = picture_size(*size)
    rows = _best_distinct(graph, graph("Concat", *candidates, axis=0), settings.candidates)
    centre, radius, logit = graph.columns(rows, [2, 1, 1])
    valid, count = graph("GreaterOrEqual", logit, ABSENT / 2), graph("Shape", rows, end=1)

    side = graph("Add", graph("Mul", radius, settings.crop_factor), settings.crop_margin * size[0] / small[0])
    corner, side = graph("Round", graph("Sub", centre, graph("Mul", side, 0.5))), graph("Round", side)
    outputs = verifier(crops(graph, bgr, corner, side, size, settings.crop))
    verdict, offset, log_radius = graph.columns(graph("Reshape", outputs, [-1, 4]), [1, 2, 1])
    unit = graph("Mul", side, 0.25)
    centre = graph("Add", corner, graph("Mul", graph("Add", offset, 2.0), unit))
    centre = graph("Min", graph("Relu", centre), np.array(size, float))
    radius = graph("Mul", unit, graph("Exp", graph("Min", log_radius, cells.MAX_LOG_SIZE)))
    logit = graph("Add", graph("Mul", logit, settings.spotter_weight), graph("Mul", verdict, settings.verifier_weight))
    score = graph("Sigmoid", logit)

    valid = graph("And", valid, graph("GreaterOrEqual", score, float(threshold)))
    order = graph.several("TopK", 2, graph("Reshape", logit, [-1]), count)[1]
    centre, radius, score, valid = (graph("Gather", column, order) for column in (centre, radius, score, valid))
    kept = _distinct(graph, centre, graph("Max", radius, graph("Transpose", radius)), valid)
    return graph("Gather", graph("Concat", centre, radius, score, axis=1), _true_rows(graph, kept))


def _best_distinct(graph: Graph, rows: str, limit: int) -> str:
    """Return the best of the rows of candidates that lie apart. If there are none, it is one absent row."""
    logit = graph("Gather", rows, 3, axis=1)
    present = graph("ReduceSum", graph.floats(graph("GreaterOrEqual", logit, ABSENT / 2)))
    order = graph.several("TopK", 2, logit, graph.indices(graph("Max", present, 1.0)))[1]
    rows = graph("Gather", rows, order)
    centre, radius, logit = graph.columns(rows, [2, 1, 1])
    apart = graph("Mul", graph("Min", radius, graph("Transpose", radius)), balls.SAME_PLACE)
    alone = _distinct(graph, centre, apart, graph("GreaterOrEqual", logit, 2 * ABSENT))
    return graph("Gather", rows, graph("Slice", _true_rows(graph, alone), [0], [limit], [0]))


def _true_rows(graph: Graph, column: str) -> str:
    return graph("Reshape", graph("NonZero", graph.floats(graph("Reshape", column, [-1]))), [-1])


def _distinct(graph: Graph, centre: str, apart: str, valid: str) -> str:
    """Return which ranked rows are valid, and no nearer than the (n, n) `apart` to a better valid one."""
    gaps = graph("Sub", graph("Unsqueeze", centre, [1]), graph("Unsqueeze", centre, [0]))
    close = graph.floats(graph("Less", graph("ReduceL2", gaps, axes=[2], keepdims=0), apart))
    rivals = graph("MatMul", graph("Trilu", close, -1, upper=0), graph.floats(valid))
    return graph("And", valid, graph("Less", rivals, 0.5))
