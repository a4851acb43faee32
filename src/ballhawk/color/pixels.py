"""Reading single pixels from a frame in any encoding, without converting the frame."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import int64, void
from numba.core import cgutils

from ballhawk.color.compiled import given, inline, intrinsic
from ballhawk.core import Array
from ballhawk.sources import frame_size

FRAME = given("uint8", 3, "A")
LAYOUT = given("int64", 1)
LOOKUP = given("uint8", 1)
LEVELS = 64
"""A lookup has this many levels of each channel."""

YUV_ENCODINGS = ("yuyv", "uyvy", "nv12")

_CACHE_LINE = 64
_ALL, _EVEN = -1, -2
_PLANES = {"bgr8": (0, 1, 2), "bgra8": (0, 1, 2), "rgb8": (2, 1, 0), "rgba8": (2, 1, 0), "mono8": (0, 0, 0)}


class Pixels(NamedTuple):
    """A frame and a lookup as plain integers, which a kernel keeps in registers."""

    width: int
    height: int
    first_x_mask: int
    x_mask: int
    y_mask: int
    y_shift: int
    first: int
    second: int
    third: int
    row_bytes: int
    column_bytes: int
    lookup: int


def layout_of(frame: Array, encoding: str) -> Array:
    """Describe what `check_frame` returned to a kernel.

    The layout is the first six fields of `Pixels`, then the index in the frame of the first B, G and R (or Y, U and V).
    """
    return _layout(encoding, *frame_size(frame, encoding))


@lru_cache(64)
def _layout(encoding: str, width: int, height: int) -> Array:
    if encoding.startswith("bayer") and min(width, height) < 2:
        encoding = "mono8"  # too small to hold all three colours
    if encoding in _PLANES:
        sharing, starts = (_ALL, _ALL, _ALL, 0), [(0, 0, channel) for channel in _PLANES[encoding]]
    elif encoding == "nv12":
        sharing, starts = (_ALL, _EVEN, _ALL, 1), [(0, 0, 0), (height, 0, 0), (height, 1, 0)]
    elif encoding in YUV_ENCODINGS:
        luma = encoding.index("y")
        sharing, starts = (_ALL, _EVEN, _ALL, 0), [(0, 0, luma), (0, 0, 1 - luma), (0, 1, 1 - luma)]
    else:
        sites = [encoding.removeprefix("bayer_").index(channel) for channel in "bgr"]
        sharing, starts = (_EVEN, _EVEN, _EVEN, 0), [(site // 2, site % 2, 0) for site in sites]
        width, height = width & _EVEN, height & _EVEN
    return np.array([width, height, *sharing, *np.ravel(starts)], np.int64)


@intrinsic
def _byte(context: Any, address: Any) -> Any:
    """Load the byte at an address. Indexing a strided array instead takes three times as long."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], context.get_value_type(LOOKUP.dtype).as_pointer())
        return builder.zext(builder.load(pointer), context.get_value_type(int64))

    return int64(int64), generate


@intrinsic
def _prefetch(context: Any, address: Any) -> Any:
    """Ask for the memory at an address without waiting for it. No address can make this fail."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), word(0), word(3), word(1)])
        return context.get_dummy_value()

    return void(int64), generate


@inline
def _start(frame: Array, layout: Array, at: int) -> int:
    rows, columns, channels = frame.strides
    return int64(frame.ctypes.data) + layout[at] * rows + layout[at + 1] * columns + layout[at + 2] * channels


@inline
def open_pixels(frame: Array, layout: Array, lookup: Array) -> Pixels:
    """Prepare for `look_up`. The arrays must be arguments of the kernel, so that they outlive the result."""
    starts = _start(frame, layout, 6), _start(frame, layout, 9), _start(frame, layout, 12)
    shape = layout[0], layout[1], layout[2], layout[3], layout[4], layout[5]
    return Pixels(*shape, *starts, frame.strides[0], frame.strides[1], int(int64(lookup.ctypes.data)))


@inline
def places(pixels: Pixels, x: int, y: int) -> tuple[int, int, int]:
    """The addresses of a pixel's three bytes. Those of the pixel `2 * n` to its right are `2 * n` columns further."""
    y &= pixels.y_mask
    shared = (y >> pixels.y_shift) * pixels.row_bytes + (x & pixels.x_mask) * pixels.column_bytes
    own = y * pixels.row_bytes + (x & pixels.first_x_mask) * pixels.column_bytes
    return pixels.first + own, pixels.second + shared, pixels.third + shared


@inline
def look_at(pixels: Pixels, start: tuple[int, int, int], offset: int) -> int:
    """The lookup's entry for the pixel `offset` bytes past `places`."""
    first, second, third = _byte(start[0] + offset), _byte(start[1] + offset), _byte(start[2] + offset)
    return _byte(pixels.lookup + ((first & 252) << 10 | (second & 252) << 4 | third >> 2))


@inline
def look_up(pixels: Pixels, x: int, y: int) -> int:
    """The lookup's entry for the pixel at (x, y), which must be inside the picture."""
    return look_at(pixels, places(pixels, x, y), 0)


@inline
def fetch(start: int, length: int, stride: int) -> None:
    """Start loading every `stride`th of `length` bytes. A fresh frame is in no cache, and waiting takes the longest."""
    end, stride = start + length, max(stride, _CACHE_LINE)
    while start < end:
        _prefetch(start)
        start += stride


@inline
def fetch_row(pixels: Pixels, y: int, left: int, right: int, step: int) -> None:
    """`fetch` every `step`th pixel of a row, from `left` to `right` inclusive."""
    fetch(places(pixels, left, y)[0], (right - left) * pixels.column_bytes + 1, step * pixels.column_bytes)


def full_range_yuv(blue: Array, green: Array, red: Array) -> tuple[Array, Array, Array]:
    """Full-range BT.601, as CMVision files and JPEG use it, for signed integers or arrays of them."""
    return (
        (77 * red + 150 * green + 29 * blue + 128) >> 8,
        (128 * blue - 43 * red - 85 * green + 32895) >> 8,
        (128 * red - 107 * green - 21 * blue + 32895) >> 8,
    )


def bgr_to_yuv(bgr: Array) -> Array:
    """Convert (..., 3) BGR to (..., 3) full-range YUV."""
    return np.stack(full_range_yuv(*np.moveaxis(bgr.astype(np.int32), -1, 0)), -1).astype(np.uint8)
