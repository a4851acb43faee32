"""Filling in the page."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ballhawk.evaluation.metrics import Evaluation
from ballhawk.evaluation.report.charts import COLORS, charts
from ballhawk.evaluation.report.galleries import galleries
from ballhawk.evaluation.table import comparison


def render_report(labels: Path, evaluations: Sequence[Evaluation]) -> bytes:
    """Return the page for several models' evaluations on one set. It holds no script, and fetches nothing."""
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    models = [
        {"name": each.name, "color": COLORS[index % len(COLORS)], "galleries": galleries(each)}
        for index, each in enumerate(evaluations)
    ]
    page = templates.get_template("page.html").render(
        title="/".join(labels.resolve().parts[1:][-2:]),
        frames=len(evaluations[0].frames),
        balls=evaluations[0].ranking.balls,
        models=models,
        rows=comparison(evaluations),
        charts=charts(evaluations),
    )
    return page.encode(errors="replace")
