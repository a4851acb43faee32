"""One self-contained HTML page that compares models. It needs the `report` extra."""

from ballhawk.evaluation.report.page import render_report

__all__ = ["render_report"]
