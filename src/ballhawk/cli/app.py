"""Dispatch to a subcommand, and turn every foreseeable failure into one line."""

import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import typer

COMMANDS = (
    *("demo", "detect", "eval", "train", "adapt", "extract", "label"),
    *("convert", "export", "explain", "bench", "info", "ros"),
)
TRAINERS = ("net", "patch", "pcr", "blobs")
_EXTRAS = {
    **dict.fromkeys(("torch", "torchvision", "timm", "safetensors", "tensorboard"), "train"),
    **dict.fromkeys(("fastapi", "uvicorn", "starlette", "pydantic"), "label"),
    **dict.fromkeys(("matplotlib", "jinja2"), "report"),
    **dict.fromkeys(("dask", "distributed"), "cluster"),
    "onnx": "export",
}


def _group(package: str, names: Sequence[str], arguments: Sequence[str], summary: str) -> typer.Typer:
    """Return a group that holds just the command that `arguments` name, or else all of them: importing takes time."""
    group = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    group.callback(help=summary)(lambda: None)
    for name in [name for name in arguments[:1] if name in names] or names:
        if name == "train":
            group.add_typer(_group(f"{package}.train", TRAINERS, arguments[1:], "Learn a model."), name=name)
        else:
            module = import_module(f"{package}.{name}")
            group.command(name, context_settings=getattr(module, "CONTEXT", None))(module.command)
    return group


def _fail(message: object) -> NoReturn:
    logging.getLogger("ballhawk").error("%s", message)
    sys.exit(1)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line and exit."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from ballhawk.cli.terminal import show_log
    from ballhawk.core import BallhawkError

    show_log(logging.getLogger("ballhawk"))
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _group("ballhawk.cli", COMMANDS, arguments, "Find the ball for RoboCup soccer robots.")(arguments, "ballhawk")
    except BallhawkError as error:
        _fail(error)
    except OSError as error:
        _fail(f"{error.filename or 'output'}: {error.strerror or error}")
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        _fail(f"this needs the '{extra}' extra: run pip install '.[{extra}]' in the ballhawk checkout")
    except KeyboardInterrupt:
        sys.exit(130)
