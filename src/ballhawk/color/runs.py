"""CMVision's inner loops: classify a row, encode it as runs, and join the runs into 4-connected regions."""

import numpy as np
from numba import int32, int64, uint8, uint32, uint64

from ballhawk.color.compiled import given, inline, kernel
from ballhawk.color.pixels import full_range_yuv
from ballhawk.core import Array

COLOR, AREA, SUM_X, SUM_Y, LEFT, TOP, RIGHT, BOTTOM = range(8)
"""The columns of an array of regions. Sums are of doubled pixel centres; right and bottom are exclusive."""
FIELDS = 8
PACKINGS = {"yuyv": 0, "uyvy": 1, "bgr8": 2}

_BGR = PACKINGS["bgr8"]
_BLOCK = 64
_to_yuv = inline(full_range_yuv)


@inline
def _pixel(row: Array, packing: int, x: int) -> tuple[int, int, int]:
    if packing == _BGR:
        return _to_yuv(int32(row[uint64(3 * x)]), int32(row[uint64(3 * x + 1)]), int32(row[uint64(3 * x + 2)]))
    chroma = 2 * (x & -2) + 1 - packing
    return int64(row[uint64(2 * x + packing)]), int64(row[uint64(chroma)]), int64(row[uint64(chroma + 2)])


@inline
def _mark(row: Array, packing: int, bounds: Array, marks: Array) -> None:
    """Mark the pixels whose chroma is within bounds. These loops compile to vector instructions."""
    u_low, u_span = uint8(bounds[1, 0]), uint8(bounds[1, 1] - bounds[1, 0])
    v_low, v_span = uint8(bounds[2, 0]), uint8(bounds[2, 1] - bounds[2, 0])
    if packing == _BGR:
        for x in range(len(row) // 3):
            _, u, v = _pixel(row, _BGR, x)
            marks[x] = (uint8(u - u_low) <= u_span) & (uint8(v - v_low) <= v_span)
    else:
        pairs, both = row.view(np.uint32), marks.view(np.uint16)
        u_shift, v_shift = uint32(8 - 8 * packing), uint32(24 - 8 * packing)
        for x in range(len(pairs)):
            u, v = uint8(pairs[x] >> u_shift), uint8(pairs[x] >> v_shift)
            both[x] = 0x101 * ((uint8(u - u_low) <= u_span) & (uint8(v - v_low) <= v_span))


@inline
def _encode(row: Array, packing: int, offsets: Array, labels: Array, marks: Array, runs: Array) -> int:
    """Write the (start, end, colour) of each run among the marked pixels, and return how many there are."""
    count = 0
    words = marks.view(np.uint64)
    for block in range(len(marks) // _BLOCK):
        marked = uint64(0)
        for word in range(_BLOCK // 8):
            marked |= words[uint64(block * (_BLOCK // 8) + word)]
        if not marked:
            continue
        for word in range(block * (_BLOCK // 8), (block + 1) * (_BLOCK // 8)):
            if not words[uint64(word)]:
                continue
            for x in range(8 * word, min(8 * word + 8, len(row) // (3 if packing == _BGR else 2))):
                y, u, v = _pixel(row, packing, x)
                color = labels[offsets[0, uint64(y)] + offsets[1, uint64(u)] + offsets[2, uint64(v)]]
                if color < 0:
                    continue
                if not (count and runs[count - 1, 1] == x and runs[count - 1, 2] == color):
                    runs[count, 0], runs[count, 2] = x, color
                    count += 1
                runs[count - 1, 1] = x + 1
    return count


@inline
def _absorb(regions: Array, into: int, other: int) -> None:
    for field in range(AREA, SUM_Y + 1):
        regions[into, field] += regions[other, field]
    for field in range(LEFT, TOP + 1):
        regions[into, field] = min(regions[into, field], regions[other, field])
        regions[into, field + 2] = max(regions[into, field + 2], regions[other, field + 2])


@inline
def _copy(source: Array, index: int, target: Array, place: int) -> None:
    for field in range(FIELDS):
        target[place, field] = source[index, field]


@inline
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel(given("uint8", 2), int64, int64, given("int64", 2), given("uint32", 2), given("int8", 1), int64, int64[:, ::1])
def connect(
    rows: Array, packing: int, width: int, bounds: Array, offsets: Array, labels: Array, min_area: int, found: Array
) -> tuple[int, int]:
    """Fill `found` with as many regions of `min_area` as fit. Return how many there are, and how many smaller ones.

    Only the regions that touch the previous row are kept open, so memory grows with the width alone.
    """
    marks = np.zeros((width + _BLOCK - 1) // _BLOCK * _BLOCK, np.uint8)
    runs = np.empty((2, width, 4), np.int32)  # start, end, colour, region; for even and odd rows
    regions = np.empty((2 * width, FIELDS), np.int64)
    parents = np.empty(2 * width, np.int64)
    total = specks = open_count = count_above = 0
    for y in range(len(rows) + 1):
        here, above = runs[y & 1], runs[1 - (y & 1)]
        count = 0
        if y < len(rows):
            _mark(rows[y], packing, bounds, marks)
            count = _encode(rows[y], packing, offsets, labels, marks, here)
        for node in range(open_count + count):
            parents[node] = node
        first = 0
        for run in range(count):
            start, end, node = int64(here[run, 0]), int64(here[run, 1]), open_count + run
            regions[node, COLOR], regions[node, AREA] = here[run, 2], end - start
            regions[node, SUM_X], regions[node, SUM_Y] = (end - start) * (end + start), (end - start) * (2 * y + 1)
            regions[node, LEFT], regions[node, RIGHT] = start, end
            regions[node, TOP], regions[node, BOTTOM] = y, y + 1
            while first < count_above and above[first, 1] <= start:
                first += 1
            for other in range(first, count_above):
                if above[other, 0] >= end:
                    break
                root = _root(parents, int64(above[other, 3]))
                if above[other, 2] == here[run, 2] and root != node:
                    _absorb(regions, node, root)
                    parents[root] = node
        for node in range(open_count):
            if parents[node] == node and regions[node, AREA] >= min_area:
                if total < len(found):
                    _copy(regions, node, found, total)
                total += 1
            elif parents[node] == node:
                specks += 1
        still_open = 0
        for run in range(count):
            if parents[open_count + run] == open_count + run:
                _copy(regions, open_count + run, regions, still_open)
                here[run, 3] = still_open
                still_open += 1
        for run in range(count):
            here[run, 3] = here[_root(parents, open_count + run) - open_count, 3]
        open_count, count_above = still_open, count
    return total, specks


@kernel(int64[:, ::1], given("float64", 1), int64)
def merge(regions: Array, densities: Array, most: int) -> None:
    """Join regions of one colour that fill more than its density of their common box. An absorbed one gets area 0.

    The regions come sorted by colour and size, and the `most` largest of each colour take part.
    """
    first = 0
    for into in range(len(regions)):
        color = regions[into, COLOR]
        if color != regions[first, COLOR]:
            first = into
        other = into + 1
        while densities[color] > 0 and regions[into, AREA] and other < min(first + most, len(regions)):
            if regions[other, COLOR] != color:
                break
            width = max(regions[into, RIGHT], regions[other, RIGHT]) - min(regions[into, LEFT], regions[other, LEFT])
            height = max(regions[into, BOTTOM], regions[other, BOTTOM]) - min(regions[into, TOP], regions[other, TOP])
            if regions[other, AREA] and regions[into, AREA] + regions[other, AREA] > densities[color] * width * height:
                _absorb(regions, into, other)
                regions[other, AREA] = 0
                other = into
            other += 1
