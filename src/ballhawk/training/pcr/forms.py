"""How each form of `pcr` turns real balls into examples, and examples into weights."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ballhawk.core import Array, Ball
from ballhawk.detectors.pcr import published, windows
from ballhawk.training.pcr.images import frame_images, window_images
from ballhawk.training.pcr.regression import normalise, principal_components, regress

GRID = (80, 60)

_REGRESSED_COMPONENTS = 64
_VIEWS = 2


class Example(NamedTuple):
    """A thresholded image as a row, and its ball's place and size in the form's units."""

    image: Array
    target: tuple[float, ...]


class Form(Protocol):
    """A way to train."""

    settings: dict[str, Any]
    threshold: float
    components: int

    def examples(self, pixels: tuple[Array, ...], balls: Sequence[Ball], rng: np.random.Generator) -> Iterator[Example]:
        """Yield the examples in a (frame, layout, lookup) with these balls."""
        ...

    def fit(self, real: Sequence[Example], rng: np.random.Generator) -> Array:
        """Return the weights that these and synthetic examples give."""
        ...


class Published:
    """The paper's form."""

    def __init__(self, components: int | None = None) -> None:
        self.settings: dict[str, Any] = {"form": "published", "grid": list(GRID)}
        self.threshold = published.THRESHOLD
        self.components = components or 700

    def examples(self, pixels: tuple[Array, ...], balls: Sequence[Ball], rng: np.random.Generator) -> Iterator[Example]:
        image = np.empty(GRID[::-1], np.uint8)
        published.sample()(*pixels, image)
        if len(balls) == 1 and image.sum() >= published.MIN_SAMPLES:
            (x, y, radius, _), (width, height) = balls[0], pixels[1][:2]
            yield Example(image.ravel(), (x / width, y / height, radius / width, radius / height))

    def training_set(self, real: Sequence[Example], rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the synthetic and real images, and their centres. The synthetic ball is like a near real one."""
        targets = np.array([example.target for example in real])
        radii = np.maximum(np.percentile(targets[:, 2:], 75, 0), 2.2 / np.array(GRID))
        images, centers = frame_images(GRID, radii, rng)
        seen = images.any(1)
        return np.r_[images[seen], [example.image for example in real]], np.r_[centers[seen], targets[:, :2]]

    def fit(self, real: Sequence[Example], rng: np.random.Generator) -> Array:
        images, centers = self.training_set(real, rng)
        observations = normalise(images)
        components = principal_components(observations - observations.mean(0), self.components)
        return np.c_[regress(observations, components, centers), np.pad(components.T, ((0, 1), (0, 0)))]


class Windows:
    """The default form. Real balls teach the windows that no edge cuts, since only there are their centres known."""

    def __init__(self, components: int | None = None, beyond_edge: bool = False) -> None:
        self.settings: dict[str, Any] = {"form": "windows", "beyond_edge": beyond_edge}
        self.threshold = windows.THRESHOLD
        self.components = components or 12

    def examples(self, pixels: tuple[Array, ...], balls: Sequence[Ball], rng: np.random.Generator) -> Iterator[Example]:
        for x, y, radius, _ in [*balls] * _VIEWS:
            half = windows.ZOOM * radius * rng.uniform(0.85, 1.5)
            image: Array = np.empty(windows.INPUTS, np.float32)
            window = windows.sample()(*pixels, *rng.normal((x, y), 0.1 * half), half, image)
            target = np.array([x - window.x, y - window.y, radius]) / window.half
            # A label that disagrees this much with the colour is loose, or of another ball.
            if not window.kind and 0.7 < windows.area_radius(image.sum()) / target[2] < 1.3:
                yield Example(image, tuple(target))

    def fit(self, real: Sequence[Example], rng: np.random.Generator) -> Array:
        weights = []
        for kind in range(windows.KINDS):
            images, targets = window_images(kind, rng)
            if kind == 0:
                images = np.vstack([images, *(example.image for example in real)])
                targets = np.vstack([targets, *(example.target for example in real)])
            counts = images.sum(1)
            seen = counts >= published.MIN_SAMPLES
            # Uncentred and at unit length: the mean ball is then a component too, and small balls do not dominate.
            lengths = np.sqrt(counts[seen, None], dtype=float)
            components = principal_components(images[seen] / lengths, max(self.components, _REGRESSED_COMPONENTS))
            folded = regress(normalise(images[seen]), components, targets[seen], windows.area_radius(counts[seen]))
            weights.append(np.r_[folded.T, np.pad(components[: self.components], ((0, 0), (0, 2)))])
        return np.array(weights)
