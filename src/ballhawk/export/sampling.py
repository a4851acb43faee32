"""`net.sampling` as ONNX nodes, to the byte."""

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.net import glances, sampling
from ballhawk.net.architecture import CELL
from ballhawk.net.builder import Graph
from ballhawk.net.layers import convolve


def picture(graph: Graph, bgr: str, size: tuple[int, int]) -> str:
    """Return the levels of the spotter's picture of a (1, height, width, 3) frame."""
    return _brighten(graph, _shrink(graph, bgr, size, sampling.picture_size(*size)))


def strip(graph: Graph, bgr: str, corner: str, side: int, size: tuple[int, int]) -> str:
    """Return the levels of the spotter's picture of the glances that have these (n, 2) corners."""
    along = _samples(side, glances.SIDE)
    left, top = map(graph.indices, graph.columns(corner, [1, 1]))
    first = graph("Add", left, graph("Mul", top, size[0]))
    places = graph("Add", first, (along[:, None] * size[0] + along).ravel())
    pixels = graph("Gather", graph("Reshape", bgr, [-1, 3]), places)
    return _brighten(graph, graph("Reshape", pixels, [1, -1, glances.SIDE, 3]))


def _samples(old: int, new: int) -> Array:
    """Return which of `old` pixels in a row OpenCV keeps when it resizes them to `new`."""
    places = np.arange(old, dtype=np.float32)[None]
    return cv2.resize(places, (new, 1), interpolation=cv2.INTER_NEAREST_EXACT)[0].astype(np.int64)


def _brighten(graph: Graph, small: str) -> str:
    level = graph("ReduceMean", graph.from_levels(graph("Slice", small, [0], [2**31 - 1], [1], [CELL])), keepdims=0)
    level = graph("Max", level, sampling.PICTURE_LEVEL / sampling.MAX_GAIN)
    steps = graph("Floor", graph("Div", float(sampling.GAIN_STEPS * sampling.PICTURE_LEVEL), level))
    return graph.to_levels(_amplify(graph, graph.from_levels(small), graph("Max", steps, float(sampling.GAIN_STEPS))))


def _shrink(graph: Graph, bgr: str, size: tuple[int, int], small: tuple[int, int]) -> str:
    if size == small:
        return bgr
    for axis, old, new in ((1, size[1], 2 * small[1]), (2, size[0], 2 * small[0])):
        if old != new:
            bgr = graph("Gather", bgr, _samples(old, new), axis=axis)
    # The mean of 2x2 pixels as a convolution on runs of 16: (2 * sum + 1) / 8 rounds halves up, as OpenCV does.
    weight = np.kron(np.eye(8), np.tile(2 * np.eye(3), 2)).astype(np.int8)[:, :, None, None].repeat(2, 2)
    runs = graph("Transpose", graph("Reshape", bgr, [1, 2 * small[1], -1, 48]), perm=[0, 3, 1, 2])
    means = convolve(graph, runs, weight, np.full(24, 1 / 8, np.float32), np.ones(24, np.int32), strides=[2, 1])
    return graph("Reshape", graph("Transpose", means, perm=[0, 2, 3, 1]), [1, small[1], small[0], 3])


def _amplify(graph: Graph, values: str, steps: str) -> str:
    return graph("Mul", values, graph("Mul", steps, 1 / sampling.GAIN_STEPS))


def crops(graph: Graph, bgr: str, corner: str, side: str, size: tuple[int, int], crop: int) -> str:
    """Return the (n, crop, crop, 3) whole floats of windows with (n, 2) corners and (n, 1) sides."""
    along = graph("Floor", graph("Add", graph("Mul", side, (np.arange(crop) + 0.5) / crop), sampling.NUDGE))
    indices, inside = [], []
    for start, length, axes in zip(graph.columns(corner, [1, 1]), size, ([1], [2]), strict=True):
        wanted = graph("Unsqueeze", graph("Add", start, along), axes)
        possible = graph("Clip", wanted, 0.0, length - 1.0)
        indices.append(graph.indices(possible))
        inside.append(graph.floats(graph("Equal", wanted, possible)))
    places = graph("Add", indices[0], graph("Mul", indices[1], size[0]))
    pixels = graph.from_levels(graph("Gather", graph("Reshape", bgr, [-1, 3]), places))
    mask = graph("Mul", graph("Gather", inside[0], np.arange(3 * crop) // 3, axis=2), inside[1])
    pixels = graph("Mul", pixels, graph("Reshape", mask, [-1, crop, crop, 3]))
    peak = graph("Max", graph("ReduceMax", pixels, axes=[1, 2, 3]), 16.0)
    steps = graph("Floor", graph("Div", 255.0 * sampling.GAIN_STEPS + 0.5, peak))
    return graph("Round", _amplify(graph, pixels, steps))
