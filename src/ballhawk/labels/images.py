"""Finding the images that label files name. Paths here are absolute strings: `Path` is too slow for 100,000 of them."""

# ruff: noqa: PTH118, PTH119, PTH120, PTH122, PTH206

import os
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from os.path import basename, dirname, join, normpath, splitext
from pathlib import Path

from PIL import ExifTags, Image

from ballhawk.sources import read_image
from ballhawk.sources.images import IMAGE_SUFFIXES

IMAGE_FOLDERS = ("images", "jpegimages", "img", "imgs", "data")
LABEL_FOLDERS = ("labels", "annotations")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio puts it before the name of an uploaded file


def is_image(name: str) -> bool:
    """Whether a file's name is that of an image."""
    return name[name.rfind(".") :].lower() in IMAGE_SUFFIXES


def image_size(path: Path) -> tuple[int, int]:
    """Return the (width, height) that `read_image` would give, from the header, or raise `InputError`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with Image.open(path) as image:
                sideways = "exif" in image.info and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
                return (image.height, image.width) if sideways else image.size
    except Exception:  # Pillow's format plugins share no narrower base, and `read_image` words the cause
        height, width = read_image(path).shape[:2]
        return width, height


def _fold(name: str) -> str:
    """Windows ignores letter case, and macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


class Finder:
    """Looks for images, and lists each folder only once."""

    def __init__(self) -> None:
        self.listing = cache(_listing)
        self._by_name = cache(self._names_in)
        self._nearby = cache(self._index_around)
        self._folders = cache(self._folders_for)

    def exact(self, folder: str, name: str) -> str | None:
        """Return the file at `name`, relative to `folder`, if there is one."""
        path = normpath(join(folder, name))
        parent, _, file = path.rpartition(os.sep)
        return path if file in self.listing(parent or os.sep)[0] else None

    def for_sidecar(self, label_file: str, name: str = "") -> str | None:
        """Return the image with a label file's stem, or else with `name`, beside it or in the matching image folder."""
        folder, stem = dirname(label_file), splitext(basename(label_file))[0]
        for wanted in (stem + splitext(name)[1], stem, basename(name)):
            for place in self._folders(folder):
                if found := self._by_name(place).get(_fold(wanted)):
                    return join(place, min(found, key=lambda file: not file.startswith(wanted)))
        return self.exact(folder, name) if is_image(name) else None

    def for_list(self, label_file: str, name: str) -> str | None:
        """Return the one image near a label file whose path ends as `name` does, or that `name` ends with."""
        stated = _fold(name).split("/")
        index = self._nearby(label_file)
        candidates = index.get(stated[-1]) or index.get(_UPLOAD_PREFIX.sub("", stated[-1]), [])
        found = [
            path
            for path, folders in candidates
            if all(ours == theirs for ours, theirs in zip(reversed(folders), stated[-2::-1], strict=False))
        ]
        if len(found) > 1:  # instances_val2017.json goes with val2017/
            found = [path for path in found if _fold(basename(dirname(path))) in _fold(basename(label_file))]
        return found[0] if len(found) == 1 else None

    def images_in(self, folder: str) -> list[str]:
        """Return the paths of a folder's own images, without hidden ones."""
        return [join(folder, file) for file in self.listing(folder)[0] if is_image(file) and file[0] != "."]

    def mirrors(self, folder: str, these: tuple[str, ...], those: tuple[str, ...]) -> list[str]:
        """Return the folders that differ from `folder` by one of `those` for the last of `these`: labels for images."""
        for parent in (Path(folder), *Path(folder).parents):
            if parent.name.lower() in these:
                names = [name for name in self.listing(str(parent.parent))[1] if name.lower() in those]
                return [str(parent.with_name(name) / Path(folder).relative_to(parent)) for name in names]
        return []

    def walk(self, folder: str, visited: set[str] | None = None) -> Iterator[tuple[str, set[str]]]:
        """Yield (folder, its files) for a folder and all below it, except hidden ones. Links are followed once."""
        visited = set() if visited is None else visited
        if (real := os.path.realpath(folder)) not in visited:
            visited.add(real)
            files, folders = self.listing(folder)
            yield folder, files
            for name in folders:
                yield from self.walk(join(folder, name), visited)

    def _folders_for(self, label_folder: str) -> list[str]:
        return [label_folder, *self.mirrors(label_folder, LABEL_FOLDERS, IMAGE_FOLDERS)]

    def _names_in(self, folder: str) -> dict[str, list[str]]:
        """A folder's images, by folded name and by folded stem."""
        names = defaultdict(list)
        for file in sorted(filter(is_image, self.listing(folder)[0])):
            names[_fold(file)].append(file)
            names[_fold(file).rpartition(".")[0]].append(file)
        return names

    def _index_around(self, label_file: str) -> dict[str, list[tuple[str, list[str]]]]:
        """(path, folded folders) by name and stem: one level down from the label file, and all of an image folder."""
        top = dirname(label_file)
        top = dirname(top) if basename(top).lower() in LABEL_FOLDERS else top
        places: list[tuple[str, str]] = [(top, top)]
        for name in self.listing(top)[1]:
            child = join(top, name)
            usual = name.lower() in IMAGE_FOLDERS
            places += [(folder, child) for folder, _ in self.walk(child)] if usual else [(child, top)]
        index: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        for folder, start in places:
            folders = _fold(folder[len(start) :]).split(os.sep)[1:]
            for key, files in self._by_name(folder).items():
                index[key] += [(join(folder, file), folders) for file in files]
        return index


def _listing(folder: str) -> tuple[set[str], list[str]]:
    """Return a folder's files and its visible folders. A folder that cannot be listed has none."""
    try:
        with os.scandir(folder) as scan:
            entries = list(scan)
        folders = [entry.name for entry in entries if entry.is_dir() and not entry.name.startswith((".", "__MACOSX"))]
        return {entry.name for entry in entries if entry.is_file()}, sorted(folders)
    except (OSError, ValueError):
        return set(), []
