"""The networks in torch, and their conversion to and from the integer weights of a model file."""

from collections.abc import Collection, Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

from ballhawk.core import Array
from ballhawk.net.architecture import STEM, Architecture, Layer
from ballhawk.net.quantising import quantise

_PIXEL_UNIT, _PIXEL_SHIFT = 1 / 64, 1.5
_RARE = -4.0
"""The starting logit of something that few cells show."""


def at_cells(values: Tensor, cells: Tensor) -> Tensor:
    """Return the (batch, n, channels) of (batch, rows, columns, channels) at (batch, n) flat cells."""
    return values.flatten(1, 2).gather(1, cells[..., None].expand(-1, -1, values.shape[3]))


class Block(nn.Module):
    """One `Layer`. Its weight is kept as a matrix, which is what the Muon optimiser takes."""

    def __init__(self, layer: Layer, inputs: int, *, normalised: bool) -> None:
        super().__init__()
        self.layer = layer
        fan_in = inputs * layer.kernel**2
        self.matrix = nn.Parameter(torch.randn(layer.channels, fan_in) / fan_in**0.5)
        self.norm = nn.BatchNorm2d(layer.channels, momentum=0.03) if normalised else None
        self.bias = None if normalised else nn.Parameter(torch.zeros(layer.channels))

    @property
    def weight(self) -> Tensor:
        return self.matrix.view(len(self.matrix), self.layer.kernel, self.layer.kernel, -1).permute(0, 3, 1, 2)

    def inputs(self, features: Mapping[str, Tensor]) -> Tensor:
        source = features[self.layer.source or "pixels"]
        if not self.layer.join:
            return source
        fine = features[self.layer.join]
        return torch.cat([functional.interpolate(source, fine.shape[2:]), fine], 1)

    def forward(self, features: Mapping[str, Tensor]) -> Tensor:
        if self.layer.source:
            sums = functional.conv2d(
                self.inputs(features), self.weight, self.bias, self.layer.stride, self.layer.padding
            )
        else:  # the stem's patches do not overlap, and a product of matrices learns them much faster
            sums = functional.linear(features["pixels"], self.matrix, self.bias).permute(0, 3, 1, 2)
        return functional.relu_(self.norm(sums) if self.norm else sums)

    def folded(self) -> tuple[Array, Array]:
        """Return the weight and bias with the batch norm folded in."""
        weight, bias, norm = self.weight, self.bias, self.norm
        if norm:
            assert norm.running_mean is not None and norm.running_var is not None
            statistics = norm.running_mean, norm.running_var, norm.eps
            weight, bias = fuse_conv_bn_weights(weight, None, *statistics, norm.weight, norm.bias)
        assert bias is not None
        return weight.numpy(force=True).astype(float), bias.numpy(force=True).astype(float)


class Network(nn.Module):
    """The spotter or the verifier."""

    def __init__(self, architecture: Architecture, *, normalised: bool = True) -> None:
        super().__init__()
        self.architecture = architecture
        layers, heads = architecture.layers, architecture.heads
        self.blocks = {layer.name: Block(layer, architecture.inputs(layer), normalised=normalised) for layer in layers}
        self.heads = {head.name: nn.Linear(architecture.width(head.source), head.channels) for head in heads}
        for name, module in (self.blocks | self.heads).items():
            self.add_module(name, module)
        with torch.no_grad():
            for name, head in self.heads.items():
                head.weight *= 0.1
                head.bias.fill_(_RARE if name in ("kinds", "lines") else 0)
            self.heads["balls"].bias[0] = _RARE if len(heads) > 1 else 0

    def features(self, known: Tensor | Mapping[str, Tensor], names: Collection[str] = ()) -> dict[str, Tensor]:
        """Return the channels-first outputs of the layers that the named layers or heads need; by default, of all.

        `known` is uint8 (batch, height, width, 3) pixels, or the outputs of some layers, which then do not run again.
        """
        if isinstance(known, Tensor):
            device = known.device.type
            precision = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
            patches = known.unflatten(1, (-1, STEM)).flatten(3).unflatten(3, (-1, 3 * STEM)).transpose(2, 3).flatten(3)
            known = {"pixels": patches.to(precision).mul_(_PIXEL_UNIT).sub_(_PIXEL_SHIFT)}
        features = dict(known)
        for layer in self.architecture.layers_for(names or self.blocks):
            if layer.name not in features and all(name in features for name in layer.sources or ["pixels"]):
                features[layer.name] = self.blocks[layer.name](features)
        return features

    def forward(
        self, known: Tensor | Mapping[str, Tensor], cells: Tensor | None = None, names: Collection[str] = ()
    ) -> dict[str, Tensor]:
        """Return the float (batch, rows, columns, channels) of the named heads; by default, of all.

        `known` is as for `features`. With `cells`, the `shapes` head gives only what `at_cells` picks.
        """
        heads = [head for head in self.architecture.heads if head.name in (names or self.heads)]
        features, outputs = self.features(known, names), {}
        sources = {name: features[name].permute(0, 2, 3, 1).float() for name in {head.source for head in heads}}
        for head in heads:
            source = sources[head.source]
            if head.name == "shapes" and cells is not None:
                source = at_cells(source, cells)
            with torch.autocast(source.device.type, enabled=False):
                outputs[head.name] = self.heads[head.name](source)
        return outputs

    def _input_units(self, layer: Layer, units: Mapping[str, float]) -> Array:
        """Return what one integer step of each of a layer's input channels is worth."""
        widths = [(self.architecture.width(name), units[name]) for name in layer.sources] or [(3, _PIXEL_UNIT)]
        return np.concatenate([np.full((width, 1, 1), unit) for width, unit in widths])

    @torch.no_grad()
    def quantise(self, samples: Tensor, kept: Mapping[str, Array] | None = None) -> dict[str, Array]:
        """Return the arrays of a model file, with ranges measured on a batch of typical inputs.

        `kept` are earlier arrays of this network. Their ranges stay, so layers that have not changed can stay too.
        """
        arrays: dict[str, Array] = {}
        units: dict[str, float] = {}
        features = self.eval().features(samples)
        for name, block in self.blocks.items():
            peak = float(features[name].amax((1, 2, 3)).quantile(0.97))
            unit = units[name] = float(kept[f"{name}.unit"]) if kept else max(peak, 1e-3) / 255
            steps = self._input_units(block.layer, units)
            weight, bias = block.folded()
            if block.layer.source:
                mean = block.inputs(features).mean((0, 2, 3)).numpy(force=True)[:, None, None]
            else:
                mean = samples.float().mean((0, 1, 2)).numpy(force=True)[:, None, None] * _PIXEL_UNIT
                bias = bias - _PIXEL_SHIFT * weight.sum((1, 2, 3))
            parts = *quantise(weight * steps / unit, bias / unit, mean / steps), np.array(unit)
            arrays |= {
                f"{name}.{part}": a for part, a in zip(("weight", "multiplier", "bias", "unit"), parts, strict=True)
            }
        for head in self.architecture.heads:
            linear = self.heads[head.name]
            arrays[f"{head.name}.weight"] = linear.weight.numpy(force=True) * np.float32(units[head.source])
            arrays[f"{head.name}.bias"] = linear.bias.numpy(force=True).copy()
        return arrays

    @classmethod
    @torch.no_grad()
    def dequantise(cls, architecture: Architecture, arrays: Mapping[str, Array]) -> "Network":
        """Return the trainable network of a model file's arrays."""
        network = cls(architecture, normalised=False)
        units = {name: float(arrays[f"{name}.unit"]) for name in network.blocks}
        for name, block in network.blocks.items():
            scale = arrays[f"{name}.multiplier"] * units[name]
            weight = arrays[f"{name}.weight"] * scale[:, None, None, None] / network._input_units(block.layer, units)
            bias = arrays[f"{name}.bias"] * scale
            if not block.layer.source:
                bias += _PIXEL_SHIFT * weight.sum((1, 2, 3))
            assert block.bias is not None
            block.weight.copy_(torch.tensor(weight))
            block.bias.copy_(torch.tensor(bias))
        for head in architecture.heads:
            network.heads[head.name].weight.copy_(torch.tensor(arrays[f"{head.name}.weight"] / units[head.source]))
            network.heads[head.name].bias.copy_(torch.tensor(arrays[f"{head.name}.bias"]))
        return network
