"""`ballhawk adapt`."""

import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ballhawk.cli import options
from ballhawk.cli.terminal import progress_bar
from ballhawk.core import check_output


def command(
    labels: Annotated[list[Path], Argument(help="Labelled frames of the venue, in any label format.")],
    output: options.ModelOutput,
    model: options.ModelPath = None,
    minutes: Annotated[float, Option(min=0, help="The time budget.")] = 3,
    seed: options.Seed = 0,
    class_name: options.ClassName = None,
) -> None:
    """Fit a net model to a venue, and keep the result only if it is better."""
    began = time.monotonic()
    from ballhawk.detectors import BUNDLED, read_net
    from ballhawk.labels import read_labels

    check_output(output, [*labels, model or BUNDLED])
    start = read_net(model)
    labelsets = [read_labels(path, class_name=class_name) for path in labels]
    from ballhawk.training.net.adapt import adapt
    from ballhawk.training.net.trainer import share_cores

    with progress_bar() as progress:
        seconds = 60 * minutes - (time.monotonic() - began)
        result = adapt(start, labelsets, seconds=seconds, seed=seed, workers=share_cores(), progress=progress)
    result.model.save(output)

    print(f"{result.steps} steps. Scored on {result.held_out} held-out frames and harder copies of them.")
    print(f"{'':8}{'AP':>8}{'TPR':>8}{'FDR':>8}{'threshold':>11}{'AP, other venues (rendered)':>29}")
    for row in zip(("before", "after"), result.venue, result.thresholds, result.elsewhere, strict=True):
        name, venue, threshold, elsewhere = row
        tpr, fdr = venue.rates(threshold)
        print(f"{name:8}{venue.ap:8.3f}{tpr:8.3f}{fdr:8.3f}{threshold:11.3f}{elsewhere.ap:29.3f}")
    print(
        f"Wrote {output}." if result.improved else f"The result is no better, so {output} keeps the starting weights."
    )
