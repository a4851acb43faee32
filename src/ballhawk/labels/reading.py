"""From a label file or folder, in any format, to a labelled set."""

import gc
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ballhawk.core import InputError
from ballhawk.core.text import printable
from ballhawk.labels import journal
from ballhawk.labels.classes import ball_classes
from ballhawk.labels.discovery import KNOWN, Discovery
from ballhawk.labels.formats.sheet import Entry, Sheet
from ballhawk.labels.images import LABEL_FOLDERS, image_size, is_image
from ballhawk.labels.journal import Journal, overlay
from ballhawk.labels.labelset import CONFIRMED, PROPOSED, UNSURE, Box, LabelledFrame, LabelSet

_LOG = logging.getLogger(__name__)
_MOST_REPORTED = 10
_NO_LIMIT = 1e5  # pixels, where a frame's size is unknown


def read_labels(path: str | Path, *, class_name: str | None = None, images: bool = True) -> LabelSet:
    """Read the confirmed frames of a label file or folder, in any format, or raise `InputError`.

    Unsure frames, proposals that nobody confirmed, and frames with an impossible box are left out, and logged.

    Args:
        class_name: the class that is the ball, if it has no usual name and is not the only one.
        images: whether a missing image is an error. If not, it is logged and listed in `LabelSet.missing`.
    """
    found = Survey(Path(path), class_name)
    frames = found.current()
    if not frames:
        raise InputError(path, "labels no frames" if found.files else f"holds no labels; expected {KNOWN}")
    if images and (lost := [name for name in found.frames if name in found.missing]):
        raise InputError(path, f"{_missing(lost, len(frames))}; put the images beside the labels")
    if not any(frame.boxes for frame in frames):
        for file, name, box in found.impossible():
            raise InputError(file, f"has no usable ball: {_describe(name, box)}")
    found.report()
    if absent := [frame.name for frame in frames if frame.name in found.missing]:
        _LOG.warning("%s: %s%s", path, _missing(absent, len(frames)), "; they are left out" * images)
    kept = [frame for frame in frames if frame.status == CONFIRMED and not (images and frame.name in found.missing)]
    counts = Counter(frame.status for frame in frames)
    if not kept:
        raise InputError(path, "has no confirmed frames; confirm some with 'ballhawk label'")
    if counts[UNSURE] or counts[PROPOSED]:
        _LOG.info("%s: left out %d unsure and %d unconfirmed frames", path, counts[UNSURE], counts[PROPOSED])
    return LabelSet(Path(path), kept, found.description, tuple(found.files), frozenset(() if images else absent))


def _missing(names: Sequence[str], total: int) -> str:
    shown = printable(", ".join(names[:3]))
    return f"{len(names)} of {total} images are missing ({shown}{', ...' * (len(names) > 3)})"


def is_possible(box: Box, size: tuple[int, int] | None) -> bool:
    """Whether a box has an area, touches its frame, and is not several times as large. NaN fails each comparison."""
    width, height = size or (_NO_LIMIT, _NO_LIMIT)
    longest = 4 * (width if width > height else height)
    sized = 0.01 <= box.width <= longest and 0.01 <= box.height <= longest
    return sized and -box.width < box.left < width and -box.height < box.top < height


@contextmanager
def _without_collection() -> Iterator[None]:
    """The collector would scan the growing heap again and again, which doubles the time to read a large file."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Survey:
    """Everything that is known of the labels at a path. Frames go by their names below `root`."""

    def __init__(self, path: Path, class_name: str | None = None) -> None:
        self.frames: dict[str, LabelledFrame] = {}
        """What the label files say, without the journals."""
        self.journals: dict[str, Journal] = {}
        """By folder."""
        self.missing: set[str] = set()
        self._path = path
        self._impossible: dict[str, tuple[Path, Box]] = {}
        self._origins: dict[str, Path] = {}
        self._conflicts: dict[str, Path] = {}
        self._checked_sizes: set[tuple[Path | None, tuple[int, int]]] = set()
        try:
            with _without_collection():
                self._read(class_name)
        except OSError as error:
            raise InputError(error.filename or path, error.strerror or error) from error

    def _read(self, class_name: str | None) -> None:
        discovery = Discovery(self._path)
        self.root, self.finder, self._is_folder = discovery.root, discovery.finder, discovery.is_folder
        self._top = str(self.root.resolve()).rstrip(os.sep) + os.sep
        self._sheets = sheets = discovery.sheets()
        if self._is_folder:
            self._open_journals([self.name_of(folder) for folder, _ in self.finder.walk(str(self.root.resolve()))])
        remembered = (each.header["class"] for each in self.journals.values() if "class" in each.header)
        classes = ball_classes(self._path, sheets, class_name or next(map(str, remembered), None))
        for sheet in sheets:
            file, folder = str(sheet.file), str(sheet.file.parent)
            for entry in sheet.entries:
                if entry.covers is None or entry.covers & classes:
                    self._add(sheet, file, folder, entry, [box for kind, box in entry.shapes if kind in classes])
        self._open_journals(sorted({name.rpartition("/")[0] for name in self.frames}))
        self._check_conflicts()
        self.description = " ".join(dict.fromkeys(sheet.description for sheet in sheets if sheet.description))
        self.files = [sheet.file for sheet in sheets] + discovery.datasets + [j.file for j in self.journals.values()]

    def name_of(self, path: str) -> str:
        """Return an absolute path's name below `root`."""
        name = path[len(self._top) :] if (path + os.sep).startswith(self._top) else os.path.relpath(path, self._top)
        return name.replace(os.sep, "/")

    def _open_journals(self, folders: list[str]) -> None:
        for folder in folders:
            if folder not in self.journals and self.finder.exact(self._top, f"./{folder}/{journal.NAME}"):
                self.journals[folder] = Journal(self.root, folder)

    def _add(self, sheet: Sheet, file: str, folder: str, entry: Entry, boxes: list[Box]) -> None:
        stated, size = entry.name.replace("\\", "/"), entry.size
        if sheet.sidecar:
            image = self.finder.for_sidecar(file, stated)
        else:
            image = self.finder.exact(folder, stated) or self.finder.for_list(file, stated)
        name = self.name_of(image) if image else self._absent_name(sheet, folder, stated)
        if not image:
            self.missing.add(name)
        elif sheet.normalised:
            size = width, height = image_size(self.root / name)
            boxes = [Box(box.left * width, box.top * height, box.width * width, box.height * height) for box in boxes]
        elif size and (key := (None if sheet.sidecar else sheet.file, size)) not in self._checked_sizes:
            self._checked_sizes.add(key)
            self._check_size(sheet.file, name, size)
        possible = [box for box in boxes if is_possible(box, size)]
        if sheet.normalised and not image and boxes:
            raise InputError(sheet.file, "has no image, and YOLO's boxes mean nothing without the image's size")
        if len(possible) < len(boxes):
            self._impossible[name] = sheet.file, next(box for box in boxes if not is_possible(box, size))
        frame = LabelledFrame(self.root, name, size, tuple(possible), UNSURE if name in self._impossible else CONFIRMED)
        known = self.frames.setdefault(name, frame)
        if known is frame:
            self._origins[name] = sheet.file
        elif not _agree(known, frame):
            self._conflicts[name] = sheet.file

    def _absent_name(self, sheet: Sheet, folder: str, stated: str) -> str:
        folders = [part for part in self.name_of(folder).split("/") if part and part.lower() not in LABEL_FOLDERS]
        name = stated.rpartition("/")[2] if sheet.sidecar else stated
        return "/".join([*folders, name if is_image(name) else f"{name}.jpg"])

    def _check_size(self, file: Path, name: str, size: tuple[int, int]) -> None:
        """Images that were scaled after labelling would make every box wrong. One image of each size is opened."""
        actual = size
        with suppress(InputError):  # whoever decodes a damaged image reports it
            actual = image_size(self.root / name)
        if actual != size:
            raise InputError(file, f"says that {name} is {size[0]}x{size[1]}, but it is {actual[0]}x{actual[1]}")

    def _edits(self) -> dict[str, LabelledFrame]:
        return {name: frame for each in self.journals.values() for name, frame in each.frames.items()}

    def _settled(self) -> set[str]:
        """The frames whose labels somebody has since set in `ballhawk label`."""
        return {name for name, frame in self._edits().items() if frame.status != PROPOSED and self._is_folder}

    def _check_conflicts(self) -> None:
        for name in sorted(self._conflicts.keys() - self._settled()):
            first, second = self._origins[name], self._conflicts[name]
            if first == second:
                raise InputError(first, f"labels {name} twice, differently")
            raise InputError(second, f"and {first} label {name} differently; name just one, or move the other away")

    def current(self) -> list[LabelledFrame]:
        """Return every frame, of any status. A folder's frames include its journals; a named file stands alone."""
        frames, edits = dict(self.frames), self._edits()
        if not self._is_folder:
            pairs = [(frames[name], edits[name]) for name in frames.keys() & edits]
            if newer := sum(not _agree(frame, overlay(frame, edited)) for frame, edited in pairs):
                message = (
                    "%s: %d frames have since been changed in 'ballhawk label'; name the folder to use the changes"
                )
                _LOG.warning(message, self._path, newer)
            return list(frames.values())
        for name, edited in edits.items():
            if not self.finder.exact(self._top, name):
                self.missing.add(name)
            if wrong := [box for box in edited.boxes if not is_possible(box, edited.size)]:
                _report_impossible(edited.path.with_name(journal.NAME), name, wrong[0])
                edited = replace(edited, status=UNSURE)
            frames[name] = overlay(frames.get(name), edited) or edited
        return list(frames.values())

    def impossible(self) -> list[tuple[Path, str, Box]]:
        """Return (label file, frame, box) for each frame that still has an impossible box."""
        settled = self._settled()
        return [(file, name, box) for name, (file, box) in self._impossible.items() if name not in settled]

    def report(self) -> None:
        """Log the impossible boxes, and the images that other YOLO tools would take for frames with no ball."""
        impossible = self.impossible()
        for file, name, box in impossible[:_MOST_REPORTED]:
            _report_impossible(file, name, box)
        if len(impossible) > _MOST_REPORTED:
            _LOG.warning("%s: %d more frames have impossible boxes", self._path, len(impossible) - _MOST_REPORTED)
        if self._is_folder and any(sheet.normalised for sheet in self._sheets):
            labelled = self.frames.keys() | self._settled()
            folders = {os.path.normpath(f"{self._top}{name}/..") for name in self.frames}
            names = (self.name_of(image) for folder in folders for image in self.finder.images_in(folder))
            if count := sum(name not in labelled for name in names):
                _LOG.info("%s: left out %d images with no label file; an empty one means no ball", self._path, count)


def _describe(name: str, box: Box) -> str:
    return f"{name} has an impossible box, {box.width:g} by {box.height:g} at ({box.left:g}, {box.top:g})"


def _report_impossible(file: Path, name: str, box: Box) -> None:
    _LOG.warning("%s: %s; the frame counts as unsure", file, _describe(name, box))


def _agree(one: LabelledFrame, other: LabelledFrame | None) -> bool:
    """Whether two frames have the same boxes, to within the pixel that formats round to."""
    if other is None or one.status != other.status or len(one.boxes) != len(other.boxes):
        return False
    return all(
        any(all(abs(a - b) <= 1 for a, b in zip(box[:4], its[:4], strict=True)) for its in other.boxes)
        for box in one.boxes
    )
