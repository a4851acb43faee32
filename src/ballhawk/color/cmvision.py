"""CMVision colour files: a `[Colors]` section of names, and a `[Thresholds]` section of YUV boxes."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ballhawk.color.table import MAX_COLORS, ColorTable
from ballhawk.core import InputError, write_atomic

MAX_BYTES = 1 << 20

_BYTE = r"\s*(\d{1,9})\s*"
_FORMS = {
    "[colors]": (
        re.compile(rf"\({_BYTE},{_BYTE},{_BYTE}\)\s*(\d+(?:\.\d*)?|\.\d+)\s+(?:(\d{{1,9}})\s+)?(\S.*)"),
        "(red, green, blue) merge [count] name",
    ),
    "[thresholds]": (
        re.compile(rf"\({_BYTE}:{_BYTE},{_BYTE}:{_BYTE},{_BYTE}:{_BYTE}\)\s*(?:(?:#|//).*)?"),
        "(Y low:high, U low:high, V low:high)",
    ),
}


class Color(NamedTuple):
    """One colour of a CMVision file."""

    name: str
    bounds: tuple[tuple[int, int], ...]
    """The inclusive (low, high) of full-range Y, U and V."""
    rgb: tuple[int, ...] = (255, 255, 255)
    """How to draw it."""
    merge: float = 0.0
    """Two regions join if they fill more than this share of their common box. 0 never joins them."""
    expected: int | None = None
    """The count column, where the file has one."""


def read_colors(path: str | PathLike[str]) -> list[Color]:
    """Read a colour file, or raise `InputError` with the line at fault."""
    sections = _sections(Path(path))
    named, boxes = sections["[colors]"], sections["[thresholds]"]
    if not named:
        raise InputError(path, "line 1: expected a CMVision colour file in UTF-8, with colours under [Colors]")
    if len(named) > MAX_COLORS:
        raise InputError(path, f"line {named[MAX_COLORS][0]}: a file holds at most {MAX_COLORS} colours")
    if len(named) > len(boxes):
        raise InputError(path, f"line {named[len(boxes)][0]}: this colour has no line under [Thresholds]")
    for number, box in boxes[len(named) :]:
        if any(map(int, box)):  # CMVision's own tools pad the section with zeros
            raise InputError(path, f"line {number}: these thresholds have no line under [Colors]")
    colors = []
    for (line, (*rgb, merge, expected, name)), (number, box) in zip(named, boxes, strict=False):
        if float(merge) > 1:
            raise InputError(path, f"line {line}: the merge density must be from 0 to 1")
        limits = [min(int(limit), 255) for limit in box]
        bounds = tuple(zip(limits[::2], limits[1::2], strict=True))
        if any(low > high for low, high in bounds):
            raise InputError(path, f"line {number}: a low bound is above its high bound")
        shown = tuple(min(int(value), 255) for value in rgb)
        colors.append(Color(name, bounds, shown, float(merge), int(expected) if expected else None))
    return colors


def _sections(path: Path) -> dict[str, list[tuple[int, tuple[str, ...]]]]:
    """The (line number, fields) under each heading. Titles above the first heading and comments are skipped."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(path, error.strerror or error) from error
    if len(text) > MAX_BYTES:
        raise InputError(path, f"is past the limit of {MAX_BYTES >> 20} MiB for a colour file")
    sections: dict[str, list[tuple[int, tuple[str, ...]]]] = {heading: [] for heading in _FORMS}
    heading = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.lower() in _FORMS:
            heading = line.lower()
        elif heading and line and not line.startswith(("#", "//", ";")):
            pattern, form = _FORMS[heading]
            if not (found := pattern.fullmatch(line)):
                raise InputError(path, f"line {number}: expected {form}, got {line[:60]!r}")
            sections[heading].append((number, found.groups()))
    return sections


def write_colors(path: str | PathLike[str], colors: Sequence[Color]) -> None:
    """Write a colour file atomically."""
    lines = ["[Colors]"]
    for color in colors:
        count = "" if color.expected is None else f"{color.expected} "
        lines.append(f"({','.join(f'{value:3}' for value in color.rgb)}) {color.merge:.6f} {count}{color.name}")
    lines += ["", "[Thresholds]"]
    lines += [f"({','.join(f'{low:3}:{high:3}' for low, high in color.bounds)})" for color in colors]
    write_atomic(Path(path), "\n".join(lines) + "\n")


def threshold_table(colors: Sequence[Color]) -> ColorTable:
    """Return the table that classifies exactly as CMVision does: the AND of one word of bits for each channel."""
    words = np.zeros((3, 256), np.uint32)
    for bit, color in enumerate(colors[:MAX_COLORS]):
        for axis, (low, high) in enumerate(color.bounds):
            words[axis, low : high + 1] |= np.uint32(1 << bit)
    (y, u, v), bins = zip(*(np.unique(row, return_inverse=True) for row in words), strict=True)
    cells = y[:, None, None] & u[:, None] & v
    return ColorTable([color.name for color in colors], np.array(bins, np.uint8), cells, raw_yuv=True)
