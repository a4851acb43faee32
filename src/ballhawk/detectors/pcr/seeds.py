"""The coarse stage: where a staggered grid of samples meets the ball's colour."""

import math

import numpy as np
from numba import int64, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from ballhawk.color.compiled import inline
from ballhawk.color.pixels import Pixels, fetch, fetch_row, look_at, look_up, places
from ballhawk.color.surroundings import IS_BALL, IS_FIELD
from ballhawk.core import Array

SAMPLES = 4800
MAX_SEEDS = 256

_EACH_BYTE = 0x0101010101010101
_PROBES = 12
_ROWS_AHEAD, _PAGES_AHEAD = 4, 12
"""How many rows of samples ahead their pixels are fetched, and the ends of the row, to have its pages looked up."""


@inline
def grid_step(pixels: Pixels) -> int:
    """The even number of pixels between samples."""
    return 2 * max(1, int(math.sqrt(pixels.width * pixels.height / SAMPLES) / 2 + 0.5))


@inline
def _field_top(pixels: Pixels, step: int, bottom: int) -> int:
    """A row a little above the highest sight of the field, or 0 if a few probes see none."""
    spacing = pixels.width // _PROBES & -2
    for y in range(bottom % step + step, pixels.height, 4 * step):
        fetch_row(pixels, y + 8 * step, spacing // 2, pixels.width - 1, spacing)
        start, seen = places(pixels, spacing // 2, y), 0
        for probe in range(_PROBES):
            seen |= look_at(pixels, start, probe * spacing * pixels.column_bytes)
        if seen & IS_FIELD:
            return max(y - 6 * step, 0)
    return 0


@inline
def _alone(pixels: Pixels, x: int, y: int, reach: int) -> bool:
    """Whether a sample is a stray pixel, with none of its colour beside it or none above and below."""
    across = look_up(pixels, max(x - reach, 0), y) | look_up(pixels, min(x + reach, pixels.width - 1), y)
    down = look_up(pixels, x, max(y - reach, 0)) | look_up(pixels, x, min(y + reach, pixels.height - 1))
    return not across & down & IS_BALL


@inline
def _scan_row(pixels: Pixels, first: int, y: int, step: int, top: int, flags: Array) -> int:
    """Look up a row of samples and return their count. Fetching a later row bit by bit overlaps it with the work."""
    stride, columns = step * pixels.column_bytes, (pixels.width - first + step - 1) // step
    start, later = places(pixels, first, y), places(pixels, first, max(y - _ROWS_AHEAD * step, top))[0]
    fetch_row(pixels, max(y - _PAGES_AHEAD * step, top), 0, pixels.width - 1, pixels.width - 1)
    for group in range(columns // 8):
        fetch(later + 8 * group * stride, 8 * stride, stride)
        for place in range(8):
            flags[uint64(8 * group + place)] = look_at(pixels, start, (8 * group + place) * stride)
    for column in range(columns & -8, columns):
        flags[uint64(column)] = look_at(pixels, start, column * stride)
    flags[uint64(columns)] = 0
    return columns


@inline
def find_seeds(pixels: Pixels, step: int, on_field: bool) -> Array:
    """Return the (left, top, right, bottom) of each cluster of ball-coloured samples, from the bottom of the frame."""
    seeds = np.empty((MAX_SEEDS, 4), np.int64)
    words = np.zeros(pixels.width // step // 8 + 2, np.uint64)
    flags = words.view(np.uint8)
    count = first_open = 0
    bottom = pixels.height - 1 - step // 4
    for row in range(_PAGES_AHEAD):
        fetch_row(pixels, bottom - row * step, 0, pixels.width - 1, step if row < _ROWS_AHEAD else pixels.width - 1)
    top = _field_top(pixels, step, bottom) if on_field else 0
    for y in range(bottom, top - 1, -step):
        first = step // 4 + (y // step & 1) * (step // 2)
        if first >= pixels.width:
            continue
        columns = _scan_row(pixels, first, y, step, top, flags)
        while first_open < count and seeds[first_open, 1] > y + 2 * step:
            first_open += 1
        for index in range((columns + 7) // 8):
            word = words[index] & uint64(_EACH_BYTE * IS_BALL)
            while word:
                column = end = 8 * index + (int64(trailing_zeros(word)) >> 3)
                word &= word - uint64(1)
                if not flags[uint64(column)] & IS_BALL:
                    continue
                while flags[uint64(end)] & IS_BALL:
                    flags[uint64(end)] = 0
                    end += 1
                left, right = first + column * step, first + (end - 1) * step
                if left == right and _alone(pixels, left, y, max(1, step // 4)):
                    continue
                for seed in range(first_open, count):
                    beside = seeds[seed, 0] - step <= right and left <= seeds[seed, 2] + step
                    if beside and seeds[seed, 1] <= y + 2 * step:
                        seeds[seed, 0], seeds[seed, 2] = min(seeds[seed, 0], left), max(seeds[seed, 2], right)
                        seeds[seed, 1] = y
                        break
                else:
                    if count == MAX_SEEDS:
                        return seeds
                    seeds[count, 0], seeds[count, 1], seeds[count, 2], seeds[count, 3] = left, y, right, y
                    count += 1
    return seeds[:count]
