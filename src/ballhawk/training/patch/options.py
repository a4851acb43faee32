"""What `ballhawk train patch` can be told. This module does not import torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ballhawk.core import BallhawkError

if TYPE_CHECKING:
    from ballhawk.detectors.patch import Grid

IMBALANCE = ("class-weights", "balanced", "undersample", "oversample")
MAX_PATCHES = 500_000
_MAX_BYTES = 4 << 30
_PER_SCENE = 90  # about how many patches each rendered scene adds


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of `ballhawk train patch`, which docs/patch.md describes."""

    backbone: str = "resnet18.a1_in1k"
    weights: Path | None = None
    input_size: int | None = None
    imbalance: str = "class-weights"
    steps: int = 1500
    locator_steps: int = 4000
    validation: float = 0.1
    patch_size: int = 50
    stride: int | None = None
    growth: float = 1.0
    min_white: int = 30
    overlap: float = 0.3
    extra: int = 60
    rendered: int = 200
    max_patches: int = 40_000
    int8: bool = False
    cache: Path | None = None
    logs: Path | None = None
    seed: int = 0

    @property
    def grid(self) -> "Grid":
        from ballhawk.detectors.patch import Grid  # here, so that `--help` does not wait for numba

        try:
            return Grid(self.patch_size, self.patch_size if self.stride is None else self.stride, self.growth)
        except ValueError as error:
            raise BallhawkError(str(error)) from error

    def __post_init__(self) -> None:
        if self.imbalance not in IMBALANCE:
            raise BallhawkError(f"imbalance must be one of {', '.join(IMBALANCE)}, got {self.imbalance!r}")
        limits = {
            "input_size": (16, 512),
            "steps": (1, 10**6),
            "locator_steps": (0, 10**6),
            "validation": (0, 0.5),
            "min_white": (0, self.grid.size**2 - 1),
            "overlap": (0.05, 1),
            "extra": (0, 1000),
            "rendered": (0, 1000),
            "max_patches": (100, MAX_PATCHES),
            "seed": (0, 2**32 - 1),
        }
        for name, (low, high) in limits.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise BallhawkError(f"{name.replace('_', '-')} must be between {low} and {high}, got {value}")
        if (self.max_patches + _PER_SCENE * self.rendered) * 3 * self.patch_size**2 > _MAX_BYTES:
            raise BallhawkError(f"the patches would pass {_MAX_BYTES >> 30} GiB; lower --max-patches or --rendered")
