"""Synthetic thresholded images of a ball, for the frame's grid and for the windows."""

import numpy as np

from ballhawk.core import Array
from ballhawk.detectors.pcr import windows

POSITIONS = (32, 24)
"""The paper's 768 synthetic images have their balls on this lattice."""

_STRAYS = 0.5
_WINDOWS = 2000


def frame_images(grid: tuple[int, int], radii: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return 768 images of one ball, spread evenly over the frame and cut off by its edges, and their centres.

    Args:
        grid: the (columns, rows) of samples.
        radii: the ball's radius as a share of the frame's width and of its height, like the centres.
    """
    centers = np.stack(np.meshgrid(*(np.linspace(0, 1, count) for count in POSITIONS)), -1).reshape(-1, 2)
    x, y = ((np.arange(count) + 0.5) / count for count in grid)
    across, down = (x - centers[:, :1]) / radii[0], (y - centers[:, 1:]) / radii[1]
    images = (across[:, None, :] ** 2 + down[:, :, None] ** 2 <= 1).reshape(len(centers), -1)
    noise = rng.random(images.shape, np.float32)
    return np.where(images, noise > 0.05, noise < _STRAYS / images.shape[1]), centers


def window_images(kind: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return windows of one kind, with balls off centre, smeared, hidden and noisy, and their (x, y, radius)."""
    radius = np.clip(rng.normal(1 / windows.ZOOM, 0.16, _WINDOWS), 0.18, 1.05)
    center = rng.normal(0, 0.13, (2, _WINDOWS))
    for axis in range(2):
        if kind >> axis & 1:
            center[axis] = -1 + radius * rng.uniform(-0.55 if kind < 3 else -0.25, 1.6, _WINDOWS)
    axis_points = (np.arange(windows.SIDE) + 0.5) * 2 / windows.SIDE - 1
    points = (axis_points + 1j * axis_points[:, None]).ravel()

    def sometimes(share: float, low: float, high: float) -> Array:
        return np.where(rng.random((_WINDOWS, 1)) < share, rng.uniform(low, high, (_WINDOWS, 1)), 0)

    def turned(offsets: Array) -> Array:
        return offsets * np.exp(2j * np.pi * rng.random((_WINDOWS, 1)))

    ball = turned((points - (center[0] + 1j * center[1])[:, None]) / radius[:, None])
    stretch = 1 + sometimes(0.3, 0, 0.5)
    images = np.hypot(ball.real / stretch, ball.imag * stretch) <= 1
    images &= np.abs(turned(ball) - 0.4) >= sometimes(0.3, 0.1, 0.4)  # a highlight
    images &= np.abs(turned(ball) - 1.2) >= sometimes(0.2, 0.3, 0.9)  # a foot or a shadow
    noise = rng.random(images.shape)
    return np.where(images, noise >= sometimes(0.3, 0, 0.2), noise < sometimes(0.3, 0, 0.02)), np.c_[center.T, radius]
