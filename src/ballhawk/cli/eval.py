"""`ballhawk eval`."""

from json import dumps
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ballhawk.cli.options import BallColor, ClassName, Device, Json, Threads, Threshold
from ballhawk.cli.terminal import progress_bar
from ballhawk.core import InputError, check_output, write_atomic

_BUNDLED = "bundled"


def command(
    labels: Annotated[Path, Argument(help="A label file or folder, in any format that `convert` reads.")],
    models: Annotated[
        list[Path] | None, Option("--model", "-m", help="A model to score; repeat it to compare. Default: 'bundled'.")
    ] = None,
    threshold: Threshold = None,
    json: Json = False,
    report: Annotated[Path | None, Option(help="Write an HTML page with curves and galleries of errors.")] = None,
    camera: Annotated[Path | None, Option(help="A calibration YAML. Adds recall by distance.")] = None,
    class_name: ClassName = None,
    threads: Threads = 1,
    device: Device = "cpu",
    ball_color: BallColor = None,
) -> None:
    """Score and compare models on labelled frames."""
    import cv2

    from ballhawk.detectors import BUNDLED, load
    from ballhawk.evaluation import evaluate
    from ballhawk.evaluation.table import comparison_text
    from ballhawk.labels import read_labels
    from ballhawk.tracking import Camera

    if report:
        from ballhawk.evaluation.report import render_report

    paths = {str(path): BUNDLED if str(path) == _BUNDLED else path for path in models or [Path(_BUNDLED)]}
    labelled = read_labels(labels, class_name=class_name)
    geometry = Camera.read(camera) if camera else None
    if camera and geometry and not (geometry.pose or geometry.ball_diameter):
        raise InputError(camera, "needs a pose or a ball_diameter to give distances")
    detectors = {
        name: load(path, threshold=threshold, threads=threads, device=device, ball_color=ball_color)
        for name, path in paths.items()
    }
    cv2.setNumThreads(threads)
    if report:
        check_output(report, [*labelled.files, camera, *paths.values()])
        if report.suffix.lower() not in (".html", ".htm"):
            raise InputError(report, "a report is a web page; end its name in .html")
    with progress_bar() as progress:
        evaluations = evaluate(detectors, labelled.frames, camera=geometry, progress=progress)
    print("\n".join(dumps(each.to_json()) for each in evaluations) if json else comparison_text(evaluations))
    if report:
        write_atomic(report, render_report(labels, evaluations))
