"""The two networks as tables, from which both the torch modules and the ONNX graphs are built.

Dense 3x3 convolutions on bytes are what ONNX Runtime does fastest: a depthwise one has a thirtieth of the
arithmetic and takes half the time. A model file carries its own tables, and new training starts from these.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ballhawk.core import OBJECT_KINDS

STEM = 4
"""The side of the patches that the first layer reads."""
CELL = 8
"""The side of a cell of the spotter's outputs, in pixels of its picture."""


class Layer(NamedTuple):
    """A convolution and a ReLU."""

    name: str
    source: str | None
    """The layer that it reads, or None for the pixels."""
    channels: int
    kernel: int = 3
    stride: int = 1
    padding: int = 1
    join: str | None = None
    """A finer layer. The source is enlarged to its size, and its channels are appended."""

    @property
    def sources(self) -> list[str]:
        return [name for name in (self.source, self.join) if name]


class Head(NamedTuple):
    """A linear map from each cell of a layer to some outputs."""

    name: str
    source: str
    channels: int
    is_map: bool = False
    """Whether the channels are a square of pixels of a uint8 map, rather than numbers that need every digit."""


@dataclass(frozen=True)
class Architecture:
    """The layers of one network, each after those that it reads, and its heads."""

    layers: tuple[Layer, ...]
    heads: tuple[Head, ...]

    def head(self, name: str) -> Head | None:
        return next((head for head in self.heads if head.name == name), None)

    def layers_for(self, names: Collection[str]) -> list[Layer]:
        """Return the layers that must run to give these heads or layers."""
        wanted = {*names, *(head.source for head in self.heads if head.name in names)}
        for layer in reversed(self.layers):
            if layer.name in wanted:
                wanted.update(layer.sources)
        return [layer for layer in self.layers if layer.name in wanted]

    def width(self, name: str) -> int:
        return {layer.name: layer.channels for layer in self.layers}[name]

    def inputs(self, layer: Layer) -> int:
        """Return how many channels a layer reads."""
        return sum(map(self.width, layer.sources)) or 3

    def shapes(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        """Yield the name and the shape of each of its arrays in a model file."""
        for layer in self.layers:
            yield f"{layer.name}.weight", (layer.channels, self.inputs(layer), layer.kernel, layer.kernel)
            yield from ((f"{layer.name}.{part}", (layer.channels,)) for part in ("multiplier", "bias"))
            yield f"{layer.name}.unit", ()
        for head in self.heads:
            yield f"{head.name}.weight", (head.channels, self.width(head.source))
            yield f"{head.name}.bias", (head.channels,)

    def as_json(self) -> dict[str, Any]:
        return {"layers": [layer._asdict() for layer in self.layers], "heads": [head._asdict() for head in self.heads]}

    @classmethod
    def from_json(cls, table: Mapping[str, Any]) -> "Architecture":
        return cls(tuple(Layer(**row) for row in table["layers"]), tuple(Head(**row) for row in table["heads"]))


def merge(name: str, coarse: str, fine: str, channels: int) -> Layer:
    """Return the 1x1 layer that brings a coarse layer's knowledge to a finer one's cells."""
    return Layer(name, coarse, channels, kernel=1, padding=0, join=fine)


SHAPE = 8
"""How many numbers give the place, the box and the arms of each kind of object: see `net.objects`."""

NETWORKS = {
    "spotter": Architecture(
        (
            Layer("stem", None, 32, kernel=STEM, stride=STEM, padding=0),
            Layer("down8", "stem", 48, stride=2),
            Layer("at8", "down8", 48),
            Layer("down16", "at8", 80, stride=2),
            Layer("at16", "down16", 80),
            Layer("down32", "at16", 96, stride=2),
            Layer("at32", "down32", 96),
            merge("up16", "at32", "at16", 64),
            merge("up8", "up16", "at8", 48),
            Layer("scene16", "up16", 64),
            merge("merged8", "scene16", "at8", 32),
            Layer("scene8", "merged8", 48),
        ),
        (
            Head("balls", "up8", 4),
            Head("field", "up8", 1, is_map=True),
            Head("kinds", "scene8", len(OBJECT_KINDS)),
            Head("shapes", "scene8", SHAPE * len(OBJECT_KINDS)),
            Head("lines", "scene8", 16, is_map=True),
        ),
    ),
    "verifier": Architecture(
        (
            Layer("stem", None, 32, kernel=STEM, stride=STEM, padding=0),
            Layer("at4", "stem", 32),
            Layer("down8", "at4", 64, stride=2),
            Layer("at8", "down8", 64),
            Layer("again8", "at8", 64),
            Layer("down16", "again8", 96, stride=2),
            Layer("whole", "down16", 128, padding=0),
        ),
        (Head("balls", "whole", 4),),
    ),
}
