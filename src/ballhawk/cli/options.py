"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ballhawk.core import InputError


def _replaces_only_a_model(output: Path) -> Path:
    if output.is_file():
        with output.open("rb") as file:
            if file.read(2) not in (b"", b"PK"):
                raise InputError(output, "exists and is not a model; choose another output")
    return output


ModelPath = Annotated[
    Path | None,
    Option("--model", "-m", help="A model file, cascade XML, CMVision colour file or 'orange'. Default: bundled."),
]
ModelOutput = Annotated[
    Path, Option("--output", "-o", help="The model file to write.", callback=_replaces_only_a_model)
]
Threshold = Annotated[float | None, Option(help="The lowest score to report, 0 to 1. Default: the model's own.")]
Threads = Annotated[int, Option(help="CPU threads for one inference.")]
Device = Annotated[str, Option(help="cpu, cuda or tensorrt.")]
BallColor = Annotated[str | None, Option(help="The ball's colour in a CMVision colour file.")]
ClassName = Annotated[str | None, Option("--class", help="The label class that is the ball.")]
Topic = Annotated[str | None, Option(help="The image topic of a ROS bag.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, help="The seed of every random choice.")]
