"""Which of a label file's classes is the ball."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ballhawk.core import InputError
from ballhawk.labels.formats.sheet import Sheet

_BALL_NAMES = ("ball", "football", "soccerball", "sportsball")
_MOST_LISTED = 100


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def ball_classes(source: Path, sheets: Sequence[Sheet], wanted: str | None) -> set[str]:
    """Return the classes that are the ball, or raise `InputError` with the list of classes.

    Each data set among the sheets must have one, or else all its frames would pass for frames with no ball.
    """
    groups: dict[object, set[str]] = defaultdict(set)
    for sheet in sheets:
        classes = groups[(sheet.file.suffix.lower(), tuple(sheet.classes)) if sheet.sidecar else sheet.file]
        classes.update(sheet.classes)
        classes.update({kind for entry in sheet.entries for kind, _ in entry.shapes})
        classes.update(*(entry.covers for entry in sheet.entries if entry.covers))
    every: set[str] = set().union(*groups.values())
    usual = {name for name in every if _plain(name) in _BALL_NAMES}
    if wanted is None:
        chosen = every if len(every) == 1 else usual
    else:
        chosen = {wanted} & every or {name for name in every if _plain(name) == _plain(wanted)}
        if every and not chosen:
            raise InputError(source, f"has no class {wanted!r}; its classes are {_listed(every)}")
        chosen = chosen.union(*(classes & usual for classes in groups.values() if not classes & chosen))
    for group, classes in groups.items():
        if classes and not classes & chosen:
            place = group if isinstance(group, Path) and len(groups) > 1 else source
            raise InputError(place, f"has no class called ball; choose one with --class: {_listed(classes)}")
    return chosen


def _listed(classes: set[str]) -> str:
    return ", ".join(sorted(classes)[:_MOST_LISTED]) + (", ..." if len(classes) > _MOST_LISTED else "")
