"""What light and a robot's camera do to a scene."""

import math

import cv2
import numpy as np

from ballhawk.core import Array
from ballhawk.synthetic.chance import Rng, clouds, color, heading, log_uniform, pick, speckle, weighted
from ballhawk.synthetic.sprites import streak

_LUMA = np.array([0.114, 0.587, 0.299])
_CHROMA = np.eye(3) - _LUMA
_BALANCE_SPREAD = np.array([[0.15], [0.06], [0.13]])
_CASTS = {0.5: 0.45, 1: 0.42, 2: 0.13}
"""How often a white balance is so far out. One that was set in another hall turns white into cyan or yellow."""


def illuminate(rng: Rng, image: Array) -> Array:
    """Return the image under uneven light: now and then, hard sun through windows."""
    size = image.shape[1::-1]
    if rng.random() < 0.1:
        light = _sunbeams(rng, size, rng.uniform(0.2, 0.85), rng.uniform(1.1, 2.55))
    elif rng.random() < 0.07:  # glare from a window veils a part of the frame
        veil = cv2.convertScaleAbs(clouds(rng, size, (2, 2)), alpha=rng.uniform(0.15, 0.6))
        glare = cv2.transform(veil, color(rng, (170, 230), (0, 0.4), (1, 1))[:, None])
        return cv2.addWeighted(image, rng.uniform(0.45, 0.9), glare, 1, 0)
    elif rng.random() < 0.5:
        depth = rng.uniform(0.1, 0.4)
        light = cv2.convertScaleAbs(clouds(rng, size, (3, 3)), alpha=depth, beta=100 - 128 * depth)
    else:
        return image
    return _lit(image, light)


def sunlit(rng: Rng, image: Array) -> Array:
    """Return the image with much of it, or all, so bright that what stands against the light will look dark."""
    rest = rng.uniform(0.5, 1) if rng.random() < 0.5 else rng.uniform(1.5, 2.5)
    image = _lit(image, _sunbeams(rng, image.shape[1::-1], rest, rng.uniform(1.8, 2.55)))
    return cv2.convertScaleAbs(image, alpha=log_uniform(rng, 1, 1.5), beta=rng.uniform(0, 25))


def _sunbeams(rng: Rng, size: tuple[int, int], shade: float, sun: float) -> Array:
    """Return a uint8 map of light, in percent, with bands of `sun` across the `shade`."""
    light = np.full(size[::-1], round(100 * shade), np.uint8)
    along = heading(rng.normal(0, 0.6)) * size[0]
    for _ in range(rng.integers(1, 6)):
        corner, across = rng.random(2) * size, rng.normal(0, 0.15 * size[1], 2)
        start = corner - along * rng.random()
        band = np.array([start, start + along, start + along + across, start + across], np.int32)
        cv2.fillConvexPoly(light, band, round(100 * sun))
    return cv2.blur(light, (pick(rng, [3, 5, 11]),) * 2)


def _lit(image: Array, percent: Array) -> Array:
    return cv2.multiply(image, cv2.cvtColor(percent, cv2.COLOR_GRAY2BGR), scale=0.01)


def blur(rng: Rng, image: Array) -> tuple[Array, float]:
    """Return the image through a soft lens on a moving head, and how far in px a point is smeared."""
    smear = 0.0
    if rng.random() < 0.28:
        smear = log_uniform(rng, 2, 20) if rng.random() < 0.8 else rng.uniform(15, 45)
        image = streak(image, *smear * heading(rng.normal(0, 0.4) if rng.random() < 0.6 else rng.uniform(0, math.pi)))
    if rng.random() < 0.75:
        sigma = log_uniform(rng, 0.4, 1.6) if rng.random() < 0.92 else rng.uniform(1.6, 2.6)
        image = cv2.GaussianBlur(image, (2 * math.ceil(1.7 * sigma) + 1,) * 2, sigma)
        smear = math.hypot(smear, 3 * sigma)
    return image, smear


def color_matrix(rng: Rng, strength: float = 1) -> Array:
    """Return a random 3x3 BGR mix of white balance and saturation."""
    draws = strength * rng.standard_normal((3, 5))
    mix = _LUMA + math.exp(0.25 * draws[0, 4] - 0.05 * strength) * _CHROMA + 0.03 * draws[:, :3]
    return np.exp(_BALANCE_SPREAD * draws[:, 3:4]) * mix


def expose(rng: Rng, image: Array) -> Array:
    """Return the image as a sensor records it: colour cast, exposure, noise, sharpening and compression."""
    mix = np.tile(_LUMA, (3, 1)) if rng.random() < 0.02 else color_matrix(rng, weighted(rng, _CASTS))
    gain = pick(rng, [rng.uniform(0.8, 1.35)] * 4 + [rng.uniform(0.3, 0.8), rng.uniform(1.2, 1.9)])
    haze = rng.normal(0, 7) + rng.normal(0, 3, 3) + (rng.random() < 0.2) * rng.uniform(0, 40) * rng.uniform(0.6, 1.4, 3)
    image = cv2.transform(image, np.column_stack([gain * mix, haze * min(gain, 1)]))
    if rng.random() < 0.5:
        image = cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** log_uniform(rng, 0.7, 1.5)).astype(np.uint8))
    noise = log_uniform(rng, 0.7, 8) * min(gain, 1) / 32
    grain = speckle(rng, image.shape[1::-1], pick(rng, [0.4, 0.7, 1.2]), 3)
    image = cv2.addWeighted(image, 1, grain, noise, -128 * noise)
    if rng.random() < 0.25:
        amount = rng.uniform(0.3, 1.6)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 0), -amount, 0)
    if rng.random() < 0.6:
        encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    if rng.random() < 0.08:  # a camera of half the resolution
        half = cv2.resize(image, None, fx=0.5, fy=0.5)
        image = cv2.resize(half, image.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return image
