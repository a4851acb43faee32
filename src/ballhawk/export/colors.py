"""ONNX nodes that turn a frame in any 8-bit encoding into BGR, with OpenCV's numbers.

Each conversion is a product of matrices on runs of neighbouring bytes, which is far quicker than moving single ones.
"""

import numpy as np

from ballhawk.net.builder import Graph
from ballhawk.sources.encodings import NV24_TO_BGR, YUV_BLACK, frame_shape

_OPENCV = np.array([[1220542] * 3, [2116026, -409993, 0], [0, -852492, 1673527]]) / 2**20
"""OpenCV's factors, with a row for each of Y, U and V."""
_YUV_TO_BGR = _OPENCV + 4 * (_OPENCV - _OPENCV.round(3))
"""Their digits after the third decide only which way a half is rounded. Enlarged, they still do so in float32."""
_ORDERS = {"rgb8": (2, 1, 0), "bgra8": (0, 1, 2), "rgba8": (2, 1, 0), "mono8": (0, 0, 0)}


def to_bgr(graph: Graph, frame: str, encoding: str, size: tuple[int, int]) -> str:
    """Return the (1, height, width, 3) BGR levels of a frame's levels."""
    if encoding == "bgr8":
        return frame
    run = next(run for run in (8, 4, 2, 1) if size[0] % run == 0)
    if encoding in _ORDERS:
        matrix = np.kron(np.eye(run), np.eye(frame_shape(encoding, size)[2])[:, _ORDERS[encoding]])
        values = graph("MatMul", graph("Reshape", graph.from_levels(frame), [-1, len(matrix)]), matrix)
    elif encoding.startswith("bayer"):
        values = _bayer(graph, graph.from_levels(frame), encoding[6:10], size)
    else:
        values = _yuv(graph, frame, encoding, size, run)
    return graph("Reshape", graph.to_levels(values), [1, size[1], size[0], 3])


def _yuv(graph: Graph, frame: str, encoding: str, size: tuple[int, int], run: int) -> str:
    """Convert `run` pixels at a time."""
    shared = 1 if encoding == "nv24" else 2
    if encoding.startswith("nv"):
        luma, color = graph.several("Split", 2, frame, [size[1], frame_shape(encoding, size)[0] - size[1]], axis=1)
        color = graph("Gather", graph("Reshape", color, [size[1] // shared, -1]), np.arange(size[1]) // shared)
        frame = graph(
            "Concat", graph("Reshape", luma, [-1, run]), graph("Reshape", color, [-1, 2 * run // shared]), axis=1
        )
        layout = "y" * run + ("vu" if encoding == "nv21" else "uv") * (run // shared)
    else:
        layout = encoding * (run // 2)
    feeds = np.zeros((len(layout), run, 3))  # which of Y, U and V each byte is to each pixel
    for place, letter in enumerate(layout):
        nth, width = layout[:place].count(letter), 1 if letter == "y" else shared
        feeds[place, nth * width : (nth + 1) * width, "yuv".index(letter)] = 1
    values = graph("Reshape", graph.from_levels(frame), [size[1], -1])
    if shared > 1:
        values = graph("Max", values, np.tile([16.0 * (letter == "y") for letter in layout], size[0] // run))
    factors = _YUV_TO_BGR if shared > 1 else NV24_TO_BGR.T
    matrix, offset = (feeds @ factors).reshape(len(layout), -1), np.tile(-YUV_BLACK @ factors, run)
    return graph("Gemm", graph("Reshape", values, [-1, len(layout)]), matrix, offset)


def _bayer(graph: Graph, values: str, pattern: str, size: tuple[int, int]) -> str:
    """Average the neighbours that have each missing colour. The outermost pixels repeat the next ones."""
    weight = np.zeros((2, 2, 3, 4, 4))
    for row, column, channel in np.ndindex(2, 2, 3):
        has = np.array(
            [[pattern[(row + y) % 2 * 2 + (column + x) % 2] == "bgr"[channel] for x in (-1, 0, 1)] for y in (-1, 0, 1)]
        )
        used = np.pad([[1]], 1) if has[1, 1] else has
        weight[row, column, channel, row : row + 3, column : column + 3] = used / used.sum()
    mosaic, halves_up = graph("Reshape", values, [1, 1, size[1], size[0]]), np.full(12, 1 / 8)
    cells = graph("Conv", mosaic, weight.reshape(12, 1, 4, 4), halves_up, strides=[2, 2], pads=[1] * 4)
    pixels = graph("Transpose", graph("Reshape", cells, [2, 6, size[1] // 2, size[0] // 2]), perm=[2, 0, 3, 1])
    pixels = graph("Reshape", pixels, [size[1], size[0], 3])
    for axis, side in enumerate(size[::-1]):
        pixels = graph("Gather", pixels, np.clip(np.arange(side), 1, side - 2), axis=axis)
    return pixels
