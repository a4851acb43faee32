"""Dispatch to a subcommand, and turn every foreseeable failure into one line."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated

import typer

COMMANDS = (
    *("demo", "detect", "eval", "train", "adapt", "extract", "label"),
    *("convert", "export", "explain", "calibrate", "bench", "info", "ros"),
)
TRAINERS = ("net", "patch", "pcr", "blobs")
_EXTRAS = {
    **dict.fromkeys(("torch", "torchvision", "timm", "huggingface_hub", "safetensors", "tensorboard"), "train"),
    **dict.fromkeys(("fastapi", "uvicorn", "starlette", "pydantic", "platformdirs"), "label"),
    **dict.fromkeys(("matplotlib", "jinja2"), "report"),
    **dict.fromkeys(("dask", "distributed"), "cluster"),
    "onnx": "export",
}
_SUMMARY = "Find the ball and the rest of the field for RoboCup soccer robots."
_INTERRUPTED = 130


def _group(
    package: str,
    names: Sequence[str],
    arguments: Sequence[str],
    summary: str,
    options: Callable[..., None] = lambda: None,
) -> typer.Typer:
    """Return a group that holds just the command that `arguments` name, or else all of them: importing takes time."""
    group = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    group.callback(help=summary)(options)
    for name in [name for name in arguments[:1] if name in names] or names:
        if name == "train":
            group.add_typer(_group(f"{package}.train", TRAINERS, arguments[1:], "Learn a model."), name=name)
        else:
            module = import_module(f"{package}.{name}")
            group.command(name, context_settings=getattr(module, "CONTEXT", None))(module.command)
    return group


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"ballhawk {version('ballhawk')}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def _one_line(error: Exception) -> str | None:
    """Return what to tell the user of a failure, or None if it is a bug, which deserves its traceback."""
    from ballhawk.core.errors import BallhawkError, out_of_memory

    if out_of_memory(error):
        return "ran out of memory; close other programs, or use smaller frames, less data or fewer --jobs"
    if isinstance(error, BallhawkError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'output'}: {error.strerror or error}"
    if isinstance(error, ModuleNotFoundError) and (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
        return f"this needs the '{extra}' extra: run pip install '.[{extra}]' in the ballhawk checkout"
    return None


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line and exit."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    from ballhawk.cli.terminal import show_log
    from ballhawk.core.stopping import stops_as_interrupts

    show_log(logging.getLogger("ballhawk"))
    arguments = sys.argv[1:] if arguments is None else arguments
    with stops_as_interrupts() as signals:
        try:
            _group("ballhawk.cli", COMMANDS, arguments, _SUMMARY, _global_options)(arguments, "ballhawk")
        except (KeyboardInterrupt, SystemExit) as stop:
            status = stop.code if isinstance(stop, SystemExit) else _INTERRUPTED
            sys.exit(128 + signals[0] if signals and status == _INTERRUPTED else status)
        except Exception as error:
            if (message := _one_line(error)) is None:
                raise
            logging.getLogger("ballhawk").error("%s", message)
            sys.exit(1)
