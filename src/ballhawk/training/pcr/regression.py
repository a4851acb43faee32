"""Principal components and least squares: the paper's equations 2 to 7."""

import numpy as np

from ballhawk.core import Array


def principal_components(observations: Array, count: int) -> Array:
    """The leading eigenvectors of `observations.T @ observations`, as rows. There are fewer if its rank is lower."""
    wide = len(observations) < observations.shape[1]
    values, vectors = np.linalg.eigh(observations @ observations.T if wide else observations.T @ observations)
    leading = np.flatnonzero(values > 1e-10 * values[-1])[::-1][:count]
    vectors = vectors[:, leading].T
    return vectors @ observations / np.sqrt(values[leading, None]) if wide else vectors


def normalise(images: Array) -> Array:
    """Scale each thresholded image, a row, to sum 1."""
    return images / images.sum(1, keepdims=True)


def regress(observations: Array, components: Array, targets: Array, extra: Array | None = None) -> Array:
    """Return weights with the components folded in: a row for each sample, for the bias, and for the `extra` input."""
    inputs = np.c_[observations @ components.T, np.ones(len(observations))]
    reduced = np.linalg.lstsq(inputs if extra is None else np.c_[inputs, extra], targets, rcond=None)[0]
    return np.r_[components.T @ reduced[: len(components)], reduced[len(components) :]]
