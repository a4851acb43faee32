"""The whole `net` detector as one graph. Each function mirrors its namesake in `detectors.net.stages`."""

import cv2
import numpy as np

from ballhawk.core import Array, BallhawkError, Model
from ballhawk.detectors.net import stages
from ballhawk.detectors.net.detector import Settings
from ballhawk.export.builder import Graph
from ballhawk.export.networks import add_network, convolve
from ballhawk.sources.encodings import canonical, check_size

_SMALLEST_SIDE = 32
_YUV_TO_BGR = np.array([[1220542] * 3, [2116026, -409993, 0], [0, -852492, 1673527]])  # OpenCV's, times 2**20


def export_graph(
    model: Model,
    size: tuple[int, int] = (640, 480),
    *,
    encoding: str = "bgr8",
    threshold: float | None = None,
    integer: bool = True,
) -> bytes:
    """Return an ONNX file that maps `frame` to `balls`, a float (n, 4) of x, y, radius and score, best first.

    Args:
        model: a `net` model.
        size: the frame's (width, height).
        encoding: "bgr8" for a uint8 (1, height, width, 3) frame, or "yuyv" for (1, height, width, 2).
        threshold: the lowest score to report. None is the model's own.
        integer: 8-bit convolutions, which are fastest on a CPU, or else float ones for a GPU.
    """
    (width, height), encoding = size, canonical(encoding)
    if encoding not in ("bgr8", "yuyv"):
        raise BallhawkError(f"an exported graph takes bgr8 or yuyv, not {encoding}")
    if min(size) < _SMALLEST_SIDE or (encoding == "yuyv" and width % 2):
        raise BallhawkError(f"{width}x{height}: each side must be {_SMALLEST_SIDE} or more, and a YUYV width even")
    check_size(width, height)
    graph, settings, small = Graph(), Settings(**model.settings), stages.picture_size(width, height)
    threshold = model.threshold if threshold is None else threshold

    bgr = "frame" if encoding == "bgr8" else _to_bgr(graph, "frame", size)
    picture = _brighten(graph, _shrink(graph, bgr, size, small, integer))
    cells = add_network(graph, picture, "spotter", model.arrays, integer=integer)
    centre, radius, logit, valid = _read_heat_map(graph, cells, size, small, settings)

    side = graph("Add", graph("Mul", radius, settings.crop_factor), settings.crop_margin * width / small[0])
    corner, side = graph("Round", graph("Sub", centre, graph("Mul", side, 0.5))), graph("Round", side)
    outputs = add_network(graph, _crop(graph, bgr, corner, side, size), "verifier", model.arrays, integer=integer)
    verdict, offset, log_radius = _columns(graph, graph("Reshape", outputs, [-1, 4]), [1, 2, 1])
    unit = graph("Mul", side, 0.25)
    centre = graph("Add", corner, graph("Mul", graph("Add", offset, 2.0), unit))
    centre = graph("Min", graph("Relu", centre), np.array(size, float))
    radius = graph("Mul", unit, graph("Exp", graph("Min", log_radius, stages.MAX_LOG_RADIUS)))
    weighted = graph("Mul", logit, settings.spotter_weight), graph("Mul", verdict, settings.verifier_weight)
    logit = graph("Add", *weighted)
    score = graph("Sigmoid", logit)

    valid = graph("And", valid, graph("GreaterOrEqual", score, float(threshold)))
    order = graph.several("TopK", 2, graph("Reshape", logit, [-1]), [settings.candidates])[1]
    centre, radius, score, valid = (graph("Gather", column, order) for column in (centre, radius, score, valid))
    kept = _suppress(graph, centre, graph("Max", radius, graph("Transpose", radius)), valid, settings.candidates)
    rows = graph("Reshape", graph("NonZero", graph("Reshape", kept, [-1])), [-1])
    balls = graph("Gather", graph("Concat", centre, radius, score, axis=1), rows)
    notes = f"ballhawk net: {width}x{height} {encoding} in; x, y, radius, score >= {threshold:.3f} out"
    shape = [1, height, width, 3 if encoding == "bgr8" else 2]
    return graph.serialise(("frame", shape), balls, ("balls", ["n", 4]), notes)


def _columns(graph: Graph, table: str, widths: list[int]) -> list[str]:
    return graph.several("Split", len(widths), table, widths, axis=1)


def _to_bgr(graph: Graph, yuyv: str, size: tuple[int, int]) -> str:
    """OpenCV's conversion to the last bit. Its 20-bit factors are applied in halves, which floats hold exactly."""
    rows = graph("Max", graph.floats(graph("Reshape", yuyv, [size[1], -1])), np.tile([16.0, 0], size[0]))
    pairs = graph("Reshape", rows, [-1, 4])
    (luma, u, v), none = _YUV_TO_BGR, np.zeros(3, int)
    matrix = np.block([[luma, none], [u, u], [none, luma], [v, v]])
    offset = 2**19 - np.array([16, 128, 16, 128]) @ matrix
    low = graph("Floor", graph("Gemm", pairs, matrix % 1024 / 1024, offset % 1024 / 1024))
    high = graph("Gemm", pairs, matrix // 1024 / 1024, offset // 1024 / 1024)
    values = graph("Floor", graph("Add", high, graph("Mul", low, 1 / 1024)))
    return graph("Reshape", graph.bytes(graph("Clip", values, 0.0, 255.0)), [1, size[1], size[0], 3])


def _shrink(graph: Graph, bgr: str, size: tuple[int, int], small: tuple[int, int], integer: bool) -> str:
    """Return the picture as floats."""
    if size == small:
        return graph.floats(bgr)
    for axis, old, new in ((1, size[1], 2 * small[1]), (2, size[0], 2 * small[0])):
        if old != new:
            places = np.arange(old, dtype=np.float32)[None]
            samples = cv2.resize(places, (new, 1), interpolation=cv2.INTER_NEAREST_EXACT)[0]
            bgr = graph("Gather", bgr, samples.astype(np.int64), axis=axis)
    # The mean of 2x2 pixels as a convolution on runs of 16: (2 * sum + 1) / 8 rounds halves up, as OpenCV does.
    weight = np.kron(np.eye(8), np.tile(2 * np.eye(3), 2)).astype(np.int8)[:, :, None, None].repeat(2, 2)
    runs = graph("Transpose", graph("Reshape", bgr, [1, 2 * small[1], -1, 48]), perm=[0, 3, 1, 2])
    constants = weight, np.full(24, 1 / 8, np.float32), np.ones(24, np.int32)
    means = convolve(graph, runs if integer else graph.floats(runs), *constants, integer, strides=[2, 1])
    return graph.floats(graph("Reshape", graph("Transpose", means, perm=[0, 2, 3, 1]), [1, small[1], small[0], 3]))


def _brighten(graph: Graph, picture: str) -> str:
    level = graph("ReduceMean", graph("Slice", picture, [0], [2**31 - 1], [1], [stages.CELL]), keepdims=0)
    level = graph("Max", level, stages.PICTURE_LEVEL / stages.MAX_GAIN)
    steps = graph("Floor", graph("Div", float(stages.GAIN_STEPS * stages.PICTURE_LEVEL), level))
    return _amplify(graph, picture, graph("Max", steps, float(stages.GAIN_STEPS)))


def _amplify(graph: Graph, pixels: str, steps: str) -> str:
    return graph.bytes(graph.to_byte_range(graph("Mul", pixels, graph("Mul", steps, 1 / stages.GAIN_STEPS))))


def _read_heat_map(
    graph: Graph, cells: str, size: tuple[int, int], small: tuple[int, int], settings: Settings
) -> tuple[str, str, str, str]:
    """Return the centres, radii and logits of a fixed number of peaks, and which of them are candidates."""
    heat = graph("Transpose", graph("Gather", cells, [0], axis=3), perm=[0, 3, 1, 2])
    is_peak = graph("GreaterOrEqual", heat, graph("MaxPool", heat, kernel_shape=[3, 3], pads=[1] * 4))
    least, most = map(np.array, stages.OWN_BALL)
    within = graph("And", graph("GreaterOrEqual", cells, least), graph("LessOrEqual", cells, most))
    own_ball = graph("Greater", graph("ReduceMin", graph.floats(within), axes=[3], keepdims=0), 0.5)
    is_peak = graph("Or", is_peak, own_ball)
    peaks = graph("Reshape", graph("Where", is_peak, heat, settings.floor - 1), [-1])
    logit, best = graph.several("TopK", 2, peaks, [settings.candidates])
    _, offset, log_radius = _columns(graph, graph("Gather", graph("Reshape", cells, [-1, 4]), best), [1, 2, 1])
    radius = graph("Mul", graph("Exp", graph("Min", log_radius, stages.MAX_LOG_RADIUS)), stages.RADIUS_UNIT)
    reach = graph("Add", graph("Mul", radius, 0.5), stages.REACH)
    rows, columns = np.indices((small[1] // stages.CELL, small[0] // stages.CELL))
    grid: Array = (np.column_stack([columns.ravel(), rows.ravel()]) + 0.5) * stages.CELL
    scale = np.divide(size, small)
    centre = graph("Mul", graph("Add", graph("Gather", grid, best), graph("Mul", offset, reach)), scale)
    radius, logit = graph("Mul", radius, scale.mean()), graph("Reshape", logit, [-1, 1])
    apart = graph("Mul", graph("Min", radius, graph("Transpose", radius)), stages.SAME_PLACE)
    valid = _suppress(graph, centre, apart, graph("GreaterOrEqual", logit, settings.floor), settings.candidates)
    return centre, radius, logit, valid


def _suppress(graph: Graph, centre: str, apart: str, valid: str, count: int) -> str:
    """Return which ranked rows are valid, and no nearer than the (count, count) `apart` to a better valid one."""
    gaps = graph("Sub", graph("Unsqueeze", centre, [1]), graph("Unsqueeze", centre, [0]))
    close = graph("Less", graph("ReduceL2", gaps, axes=[2], keepdims=0), apart)
    rivals = graph("MatMul", graph("Mul", graph.floats(close), np.tri(count, k=-1)), graph.floats(valid))
    return graph("And", valid, graph("Less", rivals, 0.5))


def _crop(graph: Graph, bgr: str, corner: str, side: str, size: tuple[int, int]) -> str:
    along = graph("Floor", graph("Mul", side, (np.arange(stages.CROP) + 0.5) / stages.CROP))
    indices, inside = [], []
    for start, length, axes in zip(_columns(graph, corner, [1, 1]), size, ([1], [2]), strict=True):
        wanted = graph("Unsqueeze", graph("Add", start, along), axes)
        possible = graph("Clip", wanted, 0.0, length - 1.0)
        indices.append(graph.indices(possible))
        inside.append(graph.floats(graph("Equal", wanted, possible)))
    places = graph("Add", indices[0], graph("Mul", indices[1], size[0]))
    pixels = graph.floats(graph("Gather", graph("Reshape", bgr, [-1, 3]), places))
    mask = graph("Mul", graph("Gather", inside[0], np.arange(3 * stages.CROP) // 3, axis=2), inside[1])
    pixels = graph("Mul", pixels, graph("Reshape", mask, [-1, stages.CROP, stages.CROP, 3]))
    peak = graph("Max", graph("ReduceMax", pixels, axes=[1, 2, 3]), 16.0)
    return _amplify(graph, pixels, graph("Floor", graph("Div", 255.0 * stages.GAIN_STEPS + 0.5, peak)))
