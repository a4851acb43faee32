"""`ballhawk explain`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ballhawk.cli import options
from ballhawk.core import check_output


def command(
    image: Annotated[Path, Argument(help="An image file.")],
    model: options.ModelPath = None,
    output: Annotated[Path, Option("--output", "-o", help="The picture to write.")] = Path("explain.png"),
    threshold: options.Threshold = None,
    ball_color: options.BallColor = None,
) -> None:
    """Draw what each stage of a method saw in one image."""
    from ballhawk.detectors import load
    from ballhawk.pictures.sheet import contact_sheet
    from ballhawk.sources import read_image, write_image

    check_output(output, [image, model])
    detector = load(model, threshold=threshold, ball_color=ball_color)
    panels = import_module(f"ballhawk.pictures.{detector.model.method}").explain(detector, read_image(image))
    write_image(output, contact_sheet(panels))
    print(f"Wrote {output}:", *panels, sep="\n  ")
