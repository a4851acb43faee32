"""Pretrained networks, each split into the layers that stay frozen and the layers that learn."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from ballhawk.core import BallhawkError, InputError
from ballhawk.training.patch.graphs import export

_LONGEST_WAIT = 24 * 3600
"""The hub's HTTP client overflows on a wait of 25 days, which is less than some caches ask for."""
_PAPER_SIZES = {"alexnet": 227, "inception_v3": 299}
_SMALL_SIZES = {"resnet18": 32}
_SMALL_SIZE = 96
_STRIDE = 8
_IMAGENET_STD = (0.229, 0.224, 0.225)

Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Backbone:
    """Patches pass through `trunk`, `neck`, `convolutions` and `dense`. The last two learn; some may be empty."""

    trunk: bytes
    """An ONNX graph, from uint8 "patches" to maps."""
    neck: nn.Sequential
    """Frozen layers after the last convolution. What they give is the bottleneck."""
    convolutions: nn.Sequential
    dense: nn.Sequential
    input_size: int
    learning_rate: float
    origin: str
    """Which weights these are, for the model card."""


class Standardise(nn.Module):
    """From uint8 (N, size, size, 3) BGR to (N, 3, side, side) RGB, rid of each patch's own tint and contrast."""

    def __init__(self, side: int, std: Sequence[float] = _IMAGENET_STD) -> None:
        super().__init__()
        self.side, self.gain = side, sum(_IMAGENET_STD) / 3 / (sum(std) / len(std))

    def forward(self, patches: Tensor) -> Tensor:
        pixels = patches.permute(0, 3, 1, 2).float()[:, [2, 1, 0]]
        pixels = pixels - pixels.mean((2, 3), keepdim=True)
        pixels = pixels * (self.gain / ((pixels * pixels).mean((1, 2, 3), keepdim=True).sqrt() + 8))
        same = patches.shape[1] == self.side
        return pixels if same else nn.functional.interpolate(pixels, (self.side, self.side), mode="bilinear")


class _Stage(nn.Module):
    """A function of a network, as a module that can be exported."""

    def __init__(self, network: nn.Module, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, pixels: Tensor) -> Tensor:
        return self.function(pixels)


def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1) -> list[nn.Module]:
    """A padded convolution, its batch normalisation and a ReLU."""
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 * dilation, dilation, bias=False)
    return [layer, nn.BatchNorm2d(outputs), nn.ReLU()]


def load_backbone(name: str, weights: Path | None, input_size: int | None, patch_size: int) -> Backbone:
    """Load "alexnet", "inception_v3" or any timm model. Weights that cannot be had in full are an error."""
    name = name.removeprefix("timm/")
    family = name.partition(".")[0]
    if family in _PAPER_SIZES and input_size not in (None, _PAPER_SIZES[family]):
        raise BallhawkError(f"{family} takes {_PAPER_SIZES[family]} pixels, so its input size cannot be set")
    side = input_size or (_PAPER_SIZES | _SMALL_SIZES).get(family, _SMALL_SIZE)
    state = None if weights is None else _read_weights(weights)
    try:
        network, origin = _alexnet(state) if name == "alexnet" else _timm_model(name, state, side)
    except (BallhawkError, ImportError):
        raise
    except Exception as error:  # hubs, HTTP clients and state dicts share no narrower base
        cause = " ".join(str(error).split())[:200]
        if weights is not None:
            raise InputError(weights, f"does not hold the weights of {name} ({cause})") from error
        raise BallhawkError(f"the pretrained weights of {name} cannot be had ({cause}); give --weights FILE") from error
    origin = origin if weights is None else f"{name} from {weights.name}"
    standardise = Standardise(side, getattr(network, "pretrained_cfg", {}).get("std", _IMAGENET_STD))
    example = torch.zeros(1, patch_size, patch_size, 3, dtype=torch.uint8)
    try:
        with torch.no_grad():
            trunk, neck, convolutions, dense, rate = _split(family, network.eval(), standardise(example))
        graph = export(nn.Sequential(standardise, trunk), example, "patches", "trunk")
    except (RuntimeError, AssertionError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise BallhawkError(f"{name} cannot run in ONNX at {side} pixels ({cause}); try --input-size") from error
    parts = (nn.Sequential(*layers) for layers in (neck, convolutions, dense))
    return Backbone(graph, next(parts), next(parts), next(parts), side, rate, origin)


def _split(family: str, network: Any, pixels: Tensor) -> tuple[nn.Module, list[Any], list[Any], list[Any], float]:
    """Return (trunk, neck, convolutions, dense, learning rate)."""
    if family == "alexnet":
        fc6, fc7 = network.classifier[1], network.classifier[4]
        dense = [nn.Dropout(), fc7, nn.ReLU(), nn.Linear(fc7.out_features, 2)]
        return network.features, [nn.Flatten(), fc6, nn.ReLU()], [], dense, 3e-4
    if family == "inception_v3":
        neck = [nn.AdaptiveAvgPool2d(1), nn.Flatten()]
        return _Stage(network, network.forward_features), neck, [], [nn.Linear(network.num_features, 2)], 1e-2
    trunk = _early_stage(network, pixels)
    maps = trunk(pixels)
    if maps.ndim != 4:
        raise ValueError("it gives no feature map")
    kernel, stride = (3, 2) if maps.shape[2] > 4 else (1, 1)
    convolutions = [*convolution(maps.shape[1], 48, kernel, stride), *convolution(48, 48, 3)]
    return trunk, [], convolutions, [nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(48, 2)], 5e-3


def _early_stage(network: Any, pixels: Tensor) -> nn.Module:
    """The network up to stride 8. Its later layers would see a small patch as one cell, and cost the most."""
    if not hasattr(network, "forward_intermediates"):
        return _Stage(network, network.forward_features)
    rows = [maps.shape[2] for maps in network.forward_intermediates(pixels, intermediates_only=True)]
    wanted = max((count for count in rows if count <= -(-pixels.shape[2] // _STRIDE)), default=rows[-1])
    index = max(index for index, count in enumerate(rows) if count == wanted)
    return _Stage(network, lambda pixels: network.forward_intermediates(pixels, intermediates_only=True)[index])


def _read_weights(path: Path) -> Weights:
    try:
        with path.open("rb") as file:
            safe = file.read(9)[8:] == b"{"
        state: Any = safetensors.torch.load_file(path) if safe else torch.load(path, "cpu", weights_only=True)
        return {name: tensor.detach() for name, tensor in state.get("state_dict", state).items()}
    except OSError as error:
        raise InputError(path, error.strerror or error) from error
    except Exception as error:  # unpickling can raise anything
        raise InputError(path, "is not a safetensors file or a PyTorch state dict, or is damaged") from error


def _alexnet(state: Weights | None) -> tuple[nn.Module, str]:
    from torchvision.models import AlexNet, AlexNet_Weights

    with torch.device("meta"):
        network = AlexNet()
    state = AlexNet_Weights.IMAGENET1K_V1.get_state_dict(progress=False, check_hash=True) if state is None else state
    network.to_empty(device="cpu").load_state_dict(state)
    return network, "torchvision's AlexNet, IMAGENET1K_V1"


def _timm_model(name: str, state: Weights | None, side: int) -> tuple[nn.Module, str]:
    import timm
    from huggingface_hub import constants as hub

    hub.HF_HUB_DISABLE_TELEMETRY = True
    hub.HF_HUB_ETAG_TIMEOUT = min(hub.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)

    if ":" in name or not timm.is_model(name):
        raise BallhawkError(f"there is no backbone {name!r}; choose alexnet, inception_v3 or a timm model")
    config = timm.get_pretrained_cfg(name)
    options: dict[str, Any] = {"img_size": side} if config and config.fixed_input_size else {}
    if state is not None:
        options["pretrained_cfg_overlay"] = {"state_dict": state}
    logging.getLogger("timm").setLevel(logging.CRITICAL)
    network: Any = timm.create_model(name, pretrained=True, exportable=True, **options)
    card = network.pretrained_cfg
    return network, f"{card.get('hf_hub_id', name)}, licence {card.get('license', 'not stated')}"
