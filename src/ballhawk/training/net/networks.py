"""The networks in torch, and their conversion to and from the integer weights of a model file."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

from ballhawk.core import Array
from ballhawk.export.architecture import NETWORKS, OUTPUTS, Layer

_PIXEL_UNIT, _PIXEL_SHIFT = 1 / 64, 1.5
_WEIGHT_LIMIT = 63  # 7 bits: without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights can overflow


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

    def forward(self, features: Tensor) -> Tensor:
        features = functional.conv2d(features, self.weight, self.bias, self.layer.stride, self.layer.padding)
        return functional.relu_(self.norm(features) if self.norm else features)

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
    """The spotter or the verifier: uint8 (batch, height, width, 3) in, float (batch, rows, columns, 4) out."""

    def __init__(self, name: str, *, normalised: bool = True) -> None:
        super().__init__()
        self.name = name
        self.blocks: list[Block] = []
        widths: dict[str | None, int] = {}
        inputs = 3
        for layer in NETWORKS[name]:
            self.blocks.append(Block(layer, inputs + widths.get(layer.join, 0), normalised=normalised))
            self.add_module(layer.name, self.blocks[-1])
            inputs = widths[layer.name] = layer.channels
        self.head = nn.Linear(inputs, OUTPUTS)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.bias.copy_(torch.tensor([-4.0 if name == "spotter" else 0, 0, 0, 0]))

    def _run(self, pixels: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield each block's input and output."""
        device = pixels.device.type
        precision = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
        features = pixels.to(precision).mul_(_PIXEL_UNIT).sub_(_PIXEL_SHIFT).permute(0, 3, 1, 2)
        outputs: dict[str, Tensor] = {}
        for block in self.blocks:
            if block.layer.join:
                fine = outputs[block.layer.join]
                features = torch.cat([functional.interpolate(features, fine.shape[2:]), fine], 1)
            outputs[block.layer.name] = block(features)
            yield features, outputs[block.layer.name]
            features = outputs[block.layer.name]

    def forward(self, pixels: Tensor) -> Tensor:
        *_, (_, features) = self._run(pixels)
        with torch.autocast(pixels.device.type, enabled=False):
            return self.head(features.permute(0, 2, 3, 1).float())

    def _input_units(self, block: Block, units: Mapping[str, float]) -> Array:
        """Return what one integer step of each of a block's input channels is worth."""
        index = self.blocks.index(block)
        if index == 0:
            return np.full((3, 1, 1), _PIXEL_UNIT)
        sources = [b.layer for b in [self.blocks[index - 1], *self.blocks] if b.layer.name == block.layer.join]
        sources.insert(0, self.blocks[index - 1].layer)
        return np.concatenate([np.full((layer.channels, 1, 1), units[layer.name]) for layer in sources])

    @torch.no_grad()
    def quantise(self, samples: Tensor) -> dict[str, Array]:
        """Return the arrays of a model file, with ranges measured on a batch of typical inputs."""
        self.eval()
        arrays: dict[str, Array] = {}
        units: dict[str, float] = {}
        for block, (inputs, outputs) in zip(self.blocks, self._run(samples), strict=True):
            peak = float(outputs.amax((1, 2, 3)).quantile(0.97))
            unit = units[block.layer.name] = max(peak, 1e-3) / 255
            steps = self._input_units(block, units)
            weight, bias = block.folded()
            mean = inputs.mean((0, 2, 3)).numpy(force=True)[:, None, None]
            if block is self.blocks[0]:
                bias, mean = bias - _PIXEL_SHIFT * weight.sum((1, 2, 3)), mean + _PIXEL_SHIFT
            weight, bias = weight * steps / unit, bias / unit
            least = np.maximum(np.abs(weight).max((1, 2, 3)) / _WEIGHT_LIMIT, np.abs(bias) / 2**19 + 1e-12)
            fraction, exponent = np.frexp(least)
            multiplier = np.ldexp(np.ceil(fraction * 8) / 8, exponent)
            whole = np.round(weight / multiplier[:, None, None, None])
            bias += ((weight - whole * multiplier[:, None, None, None]) * mean / steps).sum((1, 2, 3))
            parts = {"weight": whole.astype(np.int8), "multiplier": multiplier.astype(np.float32)}
            parts |= {"bias": np.round(bias / multiplier).astype(np.int32), "unit": np.array(unit)}
            arrays |= {f"{self.name}.{block.layer.name}.{part}": array for part, array in parts.items()}
        arrays[f"{self.name}.head.weight"] = self.head.weight.numpy(force=True) * np.float32(unit)
        arrays[f"{self.name}.head.bias"] = self.head.bias.numpy(force=True).copy()
        return arrays

    @classmethod
    @torch.no_grad()
    def dequantise(cls, name: str, arrays: Mapping[str, Array]) -> "Network":
        """Return the trainable network of a model file's arrays."""
        network = cls(name, normalised=False)
        units = {layer.name: float(arrays[f"{name}.{layer.name}.unit"]) for layer in NETWORKS[name]}
        for block in network.blocks:
            prefix = f"{name}.{block.layer.name}"
            scale = arrays[f"{prefix}.multiplier"] * units[block.layer.name]
            weight = arrays[f"{prefix}.weight"] * scale[:, None, None, None] / network._input_units(block, units)
            bias = arrays[f"{prefix}.bias"] * scale
            if block is network.blocks[0]:
                bias += _PIXEL_SHIFT * weight.sum((1, 2, 3))
            assert block.bias is not None
            block.weight.copy_(torch.tensor(weight))
            block.bias.copy_(torch.tensor(bias))
        network.head.weight.copy_(torch.tensor(arrays[f"{name}.head.weight"] / units[block.layer.name]))
        network.head.bias.copy_(torch.tensor(arrays[f"{name}.head.bias"]))
        return network
