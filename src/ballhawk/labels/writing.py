"""From a labelled set to COCO, YOLO, Pascal VOC or ImageTagger."""

import logging
import os
import re
import shutil
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ballhawk.core import BallhawkError, InputError, Progress, refuse_overwrite, silent, write_atomic
from ballhawk.labels import journal
from ballhawk.labels.formats import coco, imagetagger, voc, yolo
from ballhawk.labels.images import IMAGE_FOLDERS, image_size, is_image
from ballhawk.labels.labelset import CONFIRMED, LabelledFrame, LabelSet

WRITABLE = ("coco", "yolo", "voc", "imagetagger")

_LOG = logging.getLogger(__name__)
_FILE_NAMES = {"coco": "annotations.json", "imagetagger": "annotations.txt"}


def check_output(source: Path, output: Path, to: str) -> Path:
    """Return the file or folder that `write_labels` will write, or raise if it must not."""
    if to not in WRITABLE:
        raise BallhawkError(f"cannot write the format {to!r}; expected one of {', '.join(WRITABLE)}")
    if to in _FILE_NAMES:
        output = output / _FILE_NAMES[to] if output.is_dir() else output
        refuse_overwrite(output, [source])
        if is_image(output.name) or output.name == journal.NAME:
            raise InputError(output, f"is not a name for {to} labels; use one like {_FILE_NAMES[to]}")
    elif output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise InputError(output, f"is in use; {to} labels are written only to a new or empty folder")
    elif source.resolve() in output.resolve().parents:
        raise InputError(output, f"is inside {source}, which would then hold every frame twice")
    return output


def write_labels(labels: LabelSet, output: str | Path, to: str = "coco", *, progress: Progress = silent) -> Path:
    """Write a set's confirmed frames, whole or not at all, and return what was written.

    "coco" and "imagetagger" are one file. "yolo" and "voc" are a new folder, with a copy of each image that is present.
    """
    output = check_output(labels.source, Path(output), to)
    refuse_overwrite(output, labels.files)
    frames = [frame for frame in labels.frames if frame.status == CONFIRMED]
    if to != "imagetagger":
        frames = _with_sizes(frames, labels)
    if to == "coco":
        write_atomic(output, coco.text(_seen_from(output.resolve().parent, frames, labels.missing), labels.description))
        return output
    for frame in frames:
        if re.search(r"[\x00-\x1f\ud800-\udfff]", frame.name) or (to == "imagetagger" and "|" in frame.name):
            raise InputError(labels.source, f"{to} cannot hold the name {frame.name!r}")
    if to == "imagetagger":
        write_atomic(output, imagetagger.text(_flattened(frames)))
    else:
        _write_folder(output, to, frames, labels.missing, progress)
    return output


def _with_sizes(frames: list[LabelledFrame], labels: LabelSet) -> list[LabelledFrame]:
    """Take unknown sizes from the images. A missing frame with no ball gets the size that all the others have."""
    sizes = {frame.size for frame in frames if frame.size}
    usual = sizes.pop() if len(sizes) == 1 else None
    sized = []
    for frame in frames:
        if frame.size is None and frame.name not in labels.missing:
            frame = replace(frame, size=image_size(frame.path))
        elif frame.size is None and not frame.boxes:
            frame = replace(frame, size=usual)
        sized.append(frame)
    if unknown := sum(frame.size is None for frame in sized):
        _LOG.warning("%s: the sizes of %d missing images are unknown", labels.source, unknown)
    return sized


def _seen_from(folder: Path, frames: list[LabelledFrame], missing: frozenset[str]) -> list[LabelledFrame]:
    """Name each image that is present by its path from `folder`, so that the new file finds it."""
    ways = {root: os.path.relpath(root.resolve(), folder) for root in {frame.root for frame in frames}}
    return [
        frame
        if frame.name in missing or ways[frame.root] == "."
        else replace(frame, name=os.path.normpath(f"{ways[frame.root]}/{frame.name}").replace(os.sep, "/"))
        for frame in frames
    ]


def _flattened(frames: list[LabelledFrame]) -> list[LabelledFrame]:
    """An ImageTagger set has no folders, so its upload takes bare file names."""
    bare = [replace(frame, name=frame.name.rpartition("/")[2]) for frame in frames]
    if len({frame.name for frame in bare}) == len(frames):
        return bare
    _LOG.warning("some images share a file name, so the names keep their folders; ImageTagger's upload needs bare ones")
    return frames


def _inner_name(name: str) -> str:
    """Return a name that stays inside the new image folder, and does not repeat the old one."""
    parts = [part for part in name.split("/") if part not in ("", ".", "..") and not part.endswith(":")]
    return "/".join([part for part in parts[:-1] if part.lower() not in IMAGE_FOLDERS[:2]] + parts[-1:])


def _write_folder(
    output: Path, to: str, frames: list[LabelledFrame], missing: frozenset[str], progress: Progress
) -> None:
    module = {"yolo": yolo, "voc": voc}[to]
    renamed = [replace(frame, name=_inner_name(frame.name)) for frame in frames]
    for stem, count in Counter(PurePosixPath(frame.name).with_suffix("") for frame in renamed).most_common(1):
        if count > 1:
            raise InputError(output, f"{count} images would share the label file of {stem}; rename them")
    target = output.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", ".", target.parent) as scratch:
            draft = Path(scratch, to)
            for done, (name, text) in enumerate(module.files(renamed)):
                _with_parents(draft / name).write_bytes(text.encode())
                progress("Writing labels", done, len(frames))
            for done, (frame, copy) in enumerate(zip(frames, renamed, strict=True)):
                if frame.name not in missing:
                    shutil.copyfile(frame.path, _with_parents(draft / module.IMAGES / copy.name))
                    progress("Copying images", done, len(frames))
            for entry in sorted(draft.iterdir()) if target.exists() else ():  # it may be somebody's working folder
                entry.replace(target / entry.name)
            if not target.exists():
                draft.replace(target)
    except OSError as error:
        raise InputError(output, f"cannot be written: {error.strerror or error}") from error


def _with_parents(path: Path) -> Path:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True)
    return path
