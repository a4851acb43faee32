"""The two networks as tables, from which both the torch modules and the ONNX graphs are built.

Dense 3x3 convolutions on bytes are what ONNX Runtime does fastest: a depthwise one has a thirtieth of the
arithmetic and takes half the time.
"""

from typing import NamedTuple


class Layer(NamedTuple):
    """A convolution and a ReLU."""

    name: str
    channels: int
    kernel: int = 3
    stride: int = 1
    join: str | None = None
    """An earlier, finer layer. The running features are enlarged to its size, and its channels appended."""

    @property
    def padding(self) -> int:
        return 1 if self.kernel == 3 else 0


STEM = 4
OUTPUTS = 4
"""A linear head follows the last layer: logit, x offset, y offset and log radius."""

NETWORKS = {
    "spotter": (
        Layer("stem", 32, STEM, STEM),
        Layer("down8", 64, stride=2),
        Layer("at8", 48),
        Layer("down16", 64, stride=2),
        Layer("at16", 64),
        Layer("down32", 64, stride=2),
        Layer("at32", 64),
        Layer("up16", 48, 1, join="at16"),
        Layer("up8", 64, 1, join="at8"),
    ),
    "verifier": (
        Layer("stem", 32, STEM, STEM),
        Layer("at4", 32),
        Layer("down8", 64, stride=2),
        Layer("at8", 64),
        Layer("again8", 64),
        Layer("down16", 96, stride=2),
        Layer("at16", 96),
        Layer("down32", 96, stride=2),
        Layer("whole", 128, 2),
    ),
}
