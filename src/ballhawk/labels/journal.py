"""The labels that `extract` and `label` keep: a file of JSON lines in each folder of frames, which only grows.

The first line is a header. Each other line is the whole state of one image, and an image's last line counts.
"""

import json
import os
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from ballhawk.core import InputError
from ballhawk.labels.formats.sheet import short, stated_size
from ballhawk.labels.labelset import CONFIRMED, PROPOSED, UNSURE, Box, LabelledFrame

NAME = "ballhawk-labels.jsonl"
FORMAT_VERSION = 1


def overlay(labelled: LabelledFrame | None, edited: LabelledFrame | None) -> LabelledFrame | None:
    """Return the state that counts: an edit, or else what another label file says, or else a model's proposal."""
    return edited if edited and (edited.status != PROPOSED or not labelled) else labelled


class Journal:
    """The journal of the folder `root / folder`. It need not exist yet."""

    def __init__(self, root: Path, folder: str) -> None:
        self.root = root
        self.file = root / folder / NAME
        self.header: dict[str, Any] = {}
        self.frames: dict[str, LabelledFrame] = {}
        """By name below `root`."""
        self._prefix = f"{folder}/" if folder not in ("", ".") else ""
        self._offset = self._lines = 0
        self.refresh()

    def refresh(self) -> bytes:
        """Read what was added since the last call, by any process. Return what follows the last line break."""
        size = self.file.stat().st_size if self.file.exists() else 0
        if size < self._offset:  # somebody deleted it, or put an older copy back
            self.header, self.frames, self._offset, self._lines = {}, {}, 0, 0
        if size == self._offset:
            return b""
        with self.file.open("rb") as stream:
            stream.seek(self._offset)
            *lines, rest = stream.read().split(b"\n")
        for line in lines:
            self._take(line)
            self._offset += len(line) + 1
            self._lines += 1
        if _is_whole(rest):
            self._take(rest)
        return rest

    def _take(self, line: bytes) -> None:
        try:
            record = json.loads(line) if line.strip() else {}
            if "image" in record or "balls" in record:
                frame = self._frame(record)
                self.frames[frame.name] = frame
            elif record.get("format", 0) > FORMAT_VERSION:
                raise InputError(self.file, f"has format version {record['format']}; upgrade ballhawk to read it")
            else:
                self.header.update(record)
        except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            raise InputError(self.file, f"line {self._lines + 1} is damaged; mend or delete it") from error

    def _frame(self, record: dict[str, Any]) -> LabelledFrame:
        if record["status"] not in (CONFIRMED, UNSURE, PROPOSED):
            raise ValueError(record["status"])
        boxes = []
        for ball in record["balls"]:
            left, top, width, height = map(float, ball["bbox"])
            flags = ball.get("blurred") is True, ball.get("concealed") is True
            boxes.append(Box(left, top, width, height, *flags, float(ball.get("score", 1))))
        size = stated_size(record.get("width"), record.get("height"))
        name = record["image"]
        if not name.isascii() and name not in self._spellings[0]:
            name = self._spellings[1].get(unicodedata.normalize("NFC", name), name)
        return LabelledFrame(self.root, self._prefix + name, size, tuple(boxes), record["status"])

    @cached_property
    def _spellings(self) -> tuple[set[str], dict[str, str]]:
        """The folder's file names, and the same by their composed form: a copy to or from macOS respells accents."""
        names = {path.name for path in self.file.parent.iterdir()}
        return names, {unicodedata.normalize("NFC", name): name for name in names}

    def append(self, frames: Iterable[LabelledFrame], header: dict[str, Any], *, durable: bool = True) -> None:
        """Add frames, and the values of `header` that are new. If `durable`, wait until they are on the disk."""
        rest = self.refresh()
        header = {"format": FORMAT_VERSION, **header}
        records = [] if header.items() <= self.header.items() else [header]
        records += map(self._record, frames)
        try:
            with self.file.open("ab") as stream:
                if _is_whole(rest):
                    stream.write(b"\n")
                elif rest:  # a write that a crash or a full disk cut short, and that was never shown as saved
                    stream.truncate(self._offset)
                stream.write("".join(json.dumps(record) + "\n" for record in records).encode())
                stream.flush()
                if durable:
                    os.fsync(stream.fileno())
        except OSError as error:
            raise InputError(self.file, f"cannot be written: {error.strerror or error}") from error
        self.refresh()

    def _record(self, frame: LabelledFrame) -> dict[str, Any]:
        balls = []
        for box in frame.boxes:
            flags = {flag: True for flag in ("blurred", "concealed") if getattr(box, flag)}
            score = {"score": short(box.score)} if frame.status == PROPOSED else {}
            balls.append({"bbox": [short(value) for value in box[:4]], **flags, **score})
        size = {"width": frame.size[0], "height": frame.size[1]} if frame.size else {}
        return {"image": frame.name.removeprefix(self._prefix), **size, "status": frame.status, "balls": balls}


def _is_whole(line: bytes) -> bool:
    """Whether a last line lacks only its line break, as after some editors."""
    try:
        return bool(line) and isinstance(json.loads(line), dict)
    except (RecursionError, ValueError):
        return False
