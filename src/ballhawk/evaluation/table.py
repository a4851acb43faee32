"""The table that compares models, for the terminal and the report."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

from ballhawk.evaluation.matching import FAR
from ballhawk.evaluation.metrics import Evaluation

_FIGURES = (  # key, title, decimals, and whether more (1) or less (-1) is better
    ("ap", "AP", 3, 1),
    ("recall95", "Recall at 95% precision", 3, 1),
    ("far95", f"Far-ball recall there (up to {FAR} px)", 3, 1),
    ("ap50", "COCO AP50", 3, 1),
    ("threshold", "Threshold", 3, 0),
    ("tpr", "True positive rate", 3, 1),
    ("fdr", "False discovery rate", 3, -1),
    ("false_alarms_per_frame", "False alarms per frame", 3, -1),
    ("centre_error_px", "Median centre error (px)", 2, -1),
    ("median_ms", "Median latency (ms)", 2, -1),
    ("p99_ms", "99th percentile latency (ms)", 2, -1),
)


class Row(NamedTuple):
    title: str
    cells: list[str]
    """One for each model."""
    best: str | None
    """The best cell, unless all are alike or none is better."""


def comparison(evaluations: Sequence[Evaluation]) -> list[Row]:
    """Return a row for each figure, and for each band of size or distance that holds a ball."""
    rows = [_row(title, [each.figures[key] for each in evaluations], *style) for key, title, *style in _FIGURES]
    for unit, bands in ("px", [e.by_size for e in evaluations]), ("m", [e.by_distance for e in evaluations]):
        for band in zip(*bands, strict=True):
            if balls := band[0].balls:
                title = f"Recall, {band[0].title(unit)} ({balls} ball{'s' * (balls > 1)})"
                rows.append(_row(title, [each.recall for each in band], 3, 1))
    return rows


def comparison_text(evaluations: Sequence[Evaluation]) -> str:
    """The same rows in aligned columns."""
    heading = f"{len(evaluations[0].frames)} frames, {evaluations[0].ranking.balls} balls"
    lines = [
        [heading, *(each.name for each in evaluations)],
        *([row.title, *row.cells] for row in comparison(evaluations)),
    ]
    left, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join("   ".join([title.ljust(left), *map(str.rjust, cells, widths)]) for title, *cells in lines)


def _row(title: str, values: list[float], decimals: int, sign: int) -> Row:
    cells = ["-" if isnan(value) else f"{value:.{decimals}f}" for value in values]
    known = {cell for cell in cells if cell != "-"}
    return Row(title, cells, max(known, key=lambda cell: sign * float(cell)) if sign and len(known) > 1 else None)
