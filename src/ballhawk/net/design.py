"""What a `net` model file says of itself: its constants, its layers and heads, and its weights."""

import math
from dataclasses import asdict, dataclass, replace

from ballhawk.core import OBJECT_KINDS, Array, Model
from ballhawk.net import glances
from ballhawk.net.architecture import CELL, STEM, Architecture, Head, Layer, merge
from ballhawk.net.sampling import PICTURE_AREA, picture_size

MOST_BALLS = 128


@dataclass(frozen=True)
class Settings:
    """The constants that a `net` model carries."""

    crop: int = 48
    """The side of the verifier's input."""
    crop_factor: float = 4.0
    crop_margin: float = 8.0
    """A window's side is `crop_factor` radii, plus this many pixels of the spotter's picture."""
    floor: float = -1.0
    """Every peak whose logit reaches this is verified."""
    glances: float = 8
    """This many small peaks, for each 320x240 of the picture, are looked at more closely: see `net.glances`."""
    weak: float = 2
    """Where there are no glances, this many of the best peaks under the floor are verified, for each 320x240."""
    candidates: int = MOST_BALLS
    """The most peaks verified in a frame."""
    spotter_weight: float = 0.7
    verifier_weight: float = 0.5
    """A ball's score is the sigmoid of the two logits, so weighted."""

    def __post_init__(self) -> None:
        whole = all(0 < int(count) == count <= 1024 for count in (self.crop, self.candidates))
        if (
            not all(map(math.isfinite, vars(self).values()))
            or not whole
            or self.weak < 0
            or not 0 <= self.glances <= 12
        ):
            raise ValueError("its settings are not usable numbers")

    def glance_count(self, size: tuple[int, int]) -> int:
        """Return how many glances are taken at a frame of `size`."""
        pictures = min(math.prod(picture_size(*size)) / PICTURE_AREA, 2)
        return round(self.glances * pictures) if glances.span(size) else 0

    def weak_peaks(self, cells: int) -> int:
        """Return how many weak peaks are verified in a picture of so many cells that gets no glances."""
        return round(self.weak * cells * CELL**2 / PICTURE_AREA)


def architectures(model: Model) -> dict[str, Architecture]:
    """Return the spotter's and the verifier's."""
    return {name: Architecture.from_json(model.networks[name]) for name in ("spotter", "verifier")}


def weights(model: Model, network: str) -> dict[str, Array]:
    """Return one network's arrays, named without its prefix."""
    prefix = f"{network}."
    return {name.removeprefix(prefix): array for name, array in model.arrays.items() if name.startswith(prefix)}


def object_kinds(model: Model) -> tuple[str, ...]:
    """Return the kind of each channel of the object heads, which is the order of the model's thresholds."""
    if not set(model.thresholds) <= set(OBJECT_KINDS):
        raise ValueError(f"it finds kinds that this ballhawk does not know: {', '.join(model.thresholds)}")
    return tuple(model.thresholds)


def check_weights(model: Model) -> None:
    """Raise `ValueError` unless the arrays are those of the model's own layers and heads."""
    for name, architecture in architectures(model).items():
        if dict(architecture.shapes()) != {part: array.shape for part, array in weights(model, name).items()}:
            raise ValueError("its weights do not fit its networks")


def upgraded(model: Model) -> Model:
    """Return a model as format 3 describes it.

    A model of an earlier format takes no glances. Format 1 had no tables, since all its models had the same networks.
    """
    if "glances" not in model.settings:
        model = replace(model, settings=model.settings | {"glances": 0})
    if model.networks:
        return model
    settings = asdict(Settings(**model.settings | {"crop": 64, "weak": 0, "candidates": Settings.candidates}))
    arrays = {name.replace(".head.", ".balls."): array for name, array in model.arrays.items()}
    networks = {name: architecture.as_json() for name, architecture in _FORMAT_1.items()}
    return replace(model, settings=settings, arrays=arrays, networks=networks)


_STEM = Layer("stem", None, 32, kernel=STEM, stride=STEM, padding=0)
_FORMAT_1 = {
    "spotter": Architecture(
        (
            _STEM,
            Layer("down8", "stem", 64, stride=2),
            Layer("at8", "down8", 48),
            Layer("down16", "at8", 64, stride=2),
            Layer("at16", "down16", 64),
            Layer("down32", "at16", 64, stride=2),
            Layer("at32", "down32", 64),
            merge("up16", "at32", "at16", 48),
            merge("up8", "up16", "at8", 64),
        ),
        (Head("balls", "up8", 4),),
    ),
    "verifier": Architecture(
        (
            _STEM,
            Layer("at4", "stem", 32),
            Layer("down8", "at4", 64, stride=2),
            Layer("at8", "down8", 64),
            Layer("again8", "at8", 64),
            Layer("down16", "again8", 96, stride=2),
            Layer("at16", "down16", 96),
            Layer("down32", "at16", 96, stride=2),
            Layer("whole", "down32", 128, kernel=2, padding=0),
        ),
        (Head("balls", "whole", 4),),
    ),
}
