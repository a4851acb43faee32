"""The spotter and the verifier as ONNX, from the integer weights in a model's arrays.

Each layer is `clip(round((convolution + bias) * multiplier), 0, 255)` on whole numbers. The multipliers have only
three significant bits, so the float form gives the same numbers as the integer one, in any runtime.
"""

from collections.abc import Mapping

import numpy as np

from ballhawk.core import Array
from ballhawk.export.architecture import NETWORKS, OUTPUTS, STEM
from ballhawk.export.builder import Graph


def add_network(graph: Graph, pixels: str, network: str, arrays: Mapping[str, Array], *, integer: bool) -> str:
    """Add a network on uint8 (batch, height, width, 3) pixels, and return its float (batch, rows, columns, 4)."""
    # Read as 12 channels, a row of the stem's patch is one run of memory, which makes the stem twice as fast.
    features = graph("Transpose", graph("Reshape", pixels, [0, 0, -1, 3 * STEM]), perm=[0, 3, 1, 2])
    features = features if integer else graph.floats(features)
    outputs: dict[str, str] = {}
    for layer in NETWORKS[network]:
        weight, multiplier, bias = (
            arrays[f"{network}.{layer.name}.{part}"] for part in ("weight", "multiplier", "bias")
        )
        shape = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
        if not outputs:
            weight, shape["strides"] = weight.transpose(0, 3, 1, 2).reshape(len(weight), -1, STEM, 1), [STEM, 1]
        if layer.join:
            features = _join(graph, features, outputs[layer.join])
        features = outputs[layer.name] = convolve(graph, features, weight, multiplier, bias, integer, **shape)
    features = graph.floats(graph("Transpose", features, perm=[0, 2, 3, 1]))
    return graph("Add", graph("MatMul", features, arrays[f"{network}.head.weight"].T), arrays[f"{network}.head.bias"])


def convolve(
    graph: Graph, features: str, weight: Array, multiplier: Array, bias: Array, integer: bool, **shape: list[int]
) -> str:
    """Add one layer on channels-first features, which are uint8 if `integer` and otherwise whole floats."""
    if integer:
        unit = 1.0, np.uint8(0)
        constants = (
            graph("DequantizeLinear", c, multiplier, np.zeros(len(c), c.dtype), axis=0) for c in (weight, bias)
        )
        sums = graph("Conv", graph("DequantizeLinear", features, *unit), *constants, **shape)
        return graph("QuantizeLinear", sums, *unit)
    scaled = graph("Mul", graph.floats(weight), multiplier[:, None, None, None])
    return graph.to_byte_range(graph("Conv", features, scaled, (bias * multiplier).astype(np.float32), **shape))


def _join(graph: Graph, coarse: str, fine: str) -> str:
    """Repeat each coarse cell twice down and across, and append the fine channels. Channels-last is far quicker."""
    coarse = graph("Transpose", coarse, perm=[0, 2, 3, 1])
    for axis in (2, 1):
        cells = graph("Range", 0, graph("Gather", graph("Shape", fine), axis + 1), 1)
        coarse = graph("Gather", coarse, graph("Div", cells, 2), axis=axis)
    # Joined channels-first, because OpenVINO approximates a 1x1 convolution that directly follows a transpose.
    return graph("Concat", graph("Transpose", coarse, perm=[0, 3, 1, 2]), fine, axis=1)


def network_graphs(arrays: Mapping[str, Array]) -> dict[str, bytes]:
    """Return the graphs that a `net` model file holds: each network in integer form, and in float for GPUs."""
    graphs = {}
    for network in NETWORKS:
        for suffix in ("", "-float"):
            graph = Graph()
            result = add_network(graph, "pixels", network, arrays, integer=not suffix)
            source, output = ("batch", "height", "width", 3), ("batch", "rows", "columns", OUTPUTS)
            graphs[network + suffix] = graph.serialise(("pixels", source), result, ("output", output))
    return graphs
