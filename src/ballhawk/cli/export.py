"""`ballhawk export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ballhawk.cli import options
from ballhawk.core import InputError, check_output, write_atomic


def command(
    output: Annotated[Path, Option("--output", "-o", help="The ONNX file to write.")],
    model: options.ModelPath = None,
    size: Annotated[str, Option(help="The frame's WIDTHxHEIGHT.")] = "640x480",
    encoding: Annotated[str, Option(help="bgr8 or yuyv.")] = "bgr8",
    threshold: options.Threshold = None,
    as_float: Annotated[bool, Option("--float", help="Float convolutions, for CUDA and TensorRT.")] = False,
) -> None:
    """Write a net model as one ONNX graph: a frame in, rows of x, y, radius and score out."""
    from ballhawk.detectors import BUNDLED, from_model, read_net
    from ballhawk.export.pipeline import export_graph
    from ballhawk.sources.encodings import parse_size

    check_output(output, [model or BUNDLED])
    if output.exists() and output.suffix.lower() != ".onnx":
        raise InputError(output, "exists and is not an .onnx file; choose another output")
    frame = parse_size(size)
    detector = from_model(read_net(model), threshold=threshold)
    graph = export_graph(detector.model, frame, encoding=encoding, threshold=detector.threshold, integer=not as_float)
    write_atomic(output, graph)
    print(f"Wrote {output}: {size} {encoding} in, balls scoring {detector.threshold:g} or more out.")
