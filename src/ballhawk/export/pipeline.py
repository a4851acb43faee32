"""The whole `net` detector as one graph."""

import json

import numpy as np

from ballhawk.core import BallhawkError, Model
from ballhawk.export import colors, sampling
from ballhawk.export.balls import add_balls
from ballhawk.export.peaks import Peaks
from ballhawk.net import design, objects
from ballhawk.net.builder import Graph, Port
from ballhawk.net.layers import NetworkNodes
from ballhawk.net.sampling import picture_size
from ballhawk.sources.encodings import canonical, check_size, frame_shape

_SMALLEST_SIDE = 32


def export_graph(
    model: Model,
    size: tuple[int, int] = (640, 480),
    *,
    encoding: str = "bgr8",
    threshold: float | None = None,
    integer: bool = True,
    everything: bool = False,
) -> bytes:
    """Return an ONNX file that maps `frame` to `balls`, a float (n, 4) of x, y, radius and score, best first.

    Args:
        model: a `net` model.
        size: the frame's (width, height).
        encoding: any that `detect` takes. The frame is uint8 (1, rows, width, channels).
        threshold: the lowest score to report, of every kind. None leaves each kind the model's own.
        integer: 8-bit convolutions, which are fastest on a CPU, or else float ones for a GPU.
        everything: whether to add the outputs `objects`, `arms`, `field` and `lines`.
    """
    model, encoding = design.upgraded(model), canonical(encoding)
    _check(size, encoding)
    kinds = design.object_kinds(model) if everything else ()
    if everything and not kinds:
        raise BallhawkError("this model finds only balls, so it has nothing for --all to export")
    graph, networks = Graph(integer=integer), design.architectures(model)
    settings = design.Settings(**model.settings)
    least = model.threshold if threshold is None else threshold
    thresholds = {kind: model.thresholds[kind] if threshold is None else threshold for kind in kinds}

    def network(name: str, pixels: str) -> NetworkNodes:
        return NetworkNodes(graph, pixels, networks[name], design.weights(model, name))

    def verifier(crops: str) -> str:
        return network("verifier", crops).start_on_floats(settings.crop).numbers("balls")

    bgr = colors.to_bgr(graph, graph.input_levels("frame"), encoding, size)
    spotter = network("spotter", sampling.picture(graph, bgr, size))
    peaks = Peaks(graph, spotter.numbers("balls"), size, settings)
    tables = peaks.of_the_picture(), peaks.of_glances(bgr, lambda strip: network("spotter", strip).numbers("balls"))
    balls = add_balls(graph, bgr, [table for table in tables if table], verifier, size, settings, least)
    outputs = {"balls": (balls, Port(np.float32, ["n", 4]))}
    if everything:
        outputs |= _scene(spotter, thresholds, size)
    notes = f"ballhawk net: {size[0]}x{size[1]} {encoding} in; x, y, radius, score >= {least:.3f} out"
    metadata = {
        "encoding": encoding,
        "threshold": str(least),
        "kinds": json.dumps(kinds),
        "thresholds": json.dumps(thresholds),
    }
    return graph.serialise({"frame": Port(np.uint8, [1, *frame_shape(encoding, size)])}, outputs, notes, metadata)


def _check(size: tuple[int, int], encoding: str) -> None:
    (width, height), blocks = size, encoding in ("nv12", "nv21") or encoding.startswith("bayer")
    if min(size) < _SMALLEST_SIDE:
        raise BallhawkError(f"{width}x{height}: each side must be {_SMALLEST_SIDE} or more")
    if (width % 2 and (blocks or encoding in ("yuyv", "uyvy"))) or (height % 2 and blocks):
        raise BallhawkError(f"{width}x{height}: {encoding} needs an even width{' and height' * blocks}")
    check_size(width, height)


def _scene(spotter: NetworkNodes, thresholds: dict[str, float], size: tuple[int, int]) -> dict[str, tuple[str, Port]]:
    graph, frame = spotter.graph, np.array(size, np.float32)
    logits = np.array([objects.least_logit(threshold) for threshold in thresholds.values()])
    scale = frame / np.array(picture_size(*size), np.float32)
    rows = objects.add_decoder(spotter, spotter.numbers("kinds"), list(thresholds), logits, frame, scale)
    order = graph.several("TopK", 2, graph("Gather", rows, objects.SCORE_COLUMN, axis=1), graph("Shape", rows, end=1))[
        1
    ]
    things, arms = graph.columns(graph("Gather", rows, order), [objects.SCORE_COLUMN + 1, 4])
    outputs = {"objects": (things, Port(np.float32, ["m", 8])), "arms": (arms, Port(np.float32, ["m", 4]))}
    for name in ("field", "lines"):
        levels = graph.output_levels(graph("Squeeze", spotter.map(name), [0]))
        outputs[name] = levels, Port(np.uint8, [f"{name}_rows", f"{name}_columns"])
    return outputs
