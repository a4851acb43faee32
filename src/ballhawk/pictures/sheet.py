"""Titled panels side by side on one picture."""

import math
from collections.abc import Mapping

import cv2
import numpy as np

from ballhawk.core import Array

_WIDTH, _TITLE, _GAP, _PAPER = 640, 28, 6, 24


def contact_sheet(panels: Mapping[str, Array]) -> Array:
    """Return BGR panels in a grid, each 640 px wide under its title."""
    columns = math.ceil(math.sqrt(len(panels)))
    cells = [_titled(title, panel) for title, panel in panels.items()]
    rows = []
    for start in range(0, len(cells), columns):
        group = cells[start : start + columns]
        row = np.full((max(map(len, group)) + _GAP, columns * (_WIDTH + _GAP) + _GAP, 3), _PAPER, np.uint8)
        for index, cell in enumerate(group):
            row[: len(cell), _GAP + index * (_WIDTH + _GAP) :][:, :_WIDTH] = cell
        rows.append(row)
    return np.vstack(rows)


def _titled(title: str, panel: Array) -> Array:
    height = max(1, round(panel.shape[0] * _WIDTH / panel.shape[1]))
    method = cv2.INTER_AREA if panel.shape[1] > _WIDTH else cv2.INTER_NEAREST
    bar = np.full((_TITLE, _WIDTH, 3), _PAPER, np.uint8)
    cv2.putText(bar, title, (2, _TITLE - 8), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (235, 235, 235), 1, cv2.LINE_AA)
    return np.vstack([bar, cv2.resize(panel, (_WIDTH, height), interpolation=method)])
