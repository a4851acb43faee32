"""`blobs` models from a colour table, a CMVision colour file or a preset."""

import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ballhawk.color import BALL, FIELD, ColorTable, read_colors, threshold_table
from ballhawk.color.table import CORE, cell_centers
from ballhawk.core import BallhawkError, InputError, Model

THRESHOLD = 0.4
MERGE = 0.6
_LIMITS = "Finds a ball of one colour, under light like that in which its colours were set."


class BallColors(NamedTuple):
    """The names in a table that a detector looks up. The core is the whole ball colour, unless the table has one."""

    ball: str
    field: str | None
    core: str


def table_model(table: ColorTable, *, ball: str = BALL, field: str | None = FIELD, merge: float = MERGE) -> Model:
    """Return the `blobs` model of a table. If it has a field colour, a ball must lie on that."""
    if field is not None and not (table.cells >> table.index(field) & 1).any():
        field = None
    ball, field = table.names[table.index(ball)], field and table.names[table.index(field)]
    core = CORE if ball == BALL and CORE in table.names else ball
    settings = {"ball": ball, "field": field, "core": core, "field_required": True, "merge": merge}
    return table.store(Model("blobs", THRESHOLD, settings, {"limits": _LIMITS}))


def ball_colors(model: Model) -> tuple[ColorTable, BallColors, bool]:
    """Return a model's table, the names of its colours, and whether a ball must lie on the field."""
    table, names = ColorTable.from_model(model), BallColors(*(model.settings[role] for role in BallColors._fields))
    if not {names.ball, names.core} <= set(table.names) or names.field not in (None, *table.names):
        raise ValueError("the ball or field colour is not in the colour table")
    return table, names, names.field is not None and bool(model.settings["field_required"])


def read_color_model(path: Path, ball_color: str | None = None) -> Model:
    """Return the model of a CMVision colour file.

    The ball's colour is `ball_color`, or else the only one, or the one with "ball" or "orange" in its name.
    A colour named "field" is heeded in the frames that show it.
    """
    colors = read_colors(path)
    table = threshold_table(colors)
    if ball_color is None:
        named = _named(table, "ball") or _named(table, "orange") or table.names
        if len(named) > 1:
            choices = ", ".join(map(repr, named))
            raise InputError(path, f"does not say which colour is the ball; choose --ball-color from {choices}")
        ball_color = named[0]
    try:
        ball = colors[table.index(ball_color)]
    except BallhawkError as error:
        raise InputError(path, error) from error
    field = next((name for name in _named(table, "field") if name != ball.name), None)
    model = table_model(table, ball=ball.name, field=field, merge=ball.merge)
    model.settings["field_required"] = False
    model.card["data"] = f"The CMVision colour file {path.name}"
    return model


def _named(table: ColorTable, word: str) -> list[str]:
    exact = [name for name in table.names if name.lower() == word]
    return exact or [name for name in table.names if re.search(word, name, re.IGNORECASE)]


def preset(name: str = "orange") -> Model:
    """Return the model of an orange or red ball on a green field, which needs no labels."""
    if name != "orange":
        raise BallhawkError(f"there is no preset {name!r}, only 'orange'")
    yuv = cell_centers()
    bgr = cv2.cvtColor(yuv[..., [0, 2, 1]].reshape(512, -1, 3), cv2.COLOR_YCrCb2BGR)
    hue, saturation, value = cv2.cvtColor(bgr / np.float32(255), cv2.COLOR_BGR2HSV).reshape(yuv.shape).T.swapaxes(1, 3)
    yellowest = np.where(saturation * value > 0.6, 42, 48)  # blur mixes in green; a goal is a richer yellow
    ball = ((hue > 345) | (hue < yellowest)) & (saturation > 0.35) & (saturation * value > 0.25)
    core = ball & ((hue > 345) | (hue < 32)) & (saturation > 0.5)
    field = (hue > 62) & (hue < 175) & (saturation > 0.25) & (saturation * value > 0.1)
    model = table_model(ColorTable.from_cells({BALL: ball, FIELD: field, CORE: core}))
    model.card["data"] = "None: ranges of hue, saturation and brightness for an orange ball on a green field"
    return model
