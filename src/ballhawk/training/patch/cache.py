"""Bottlenecks on disk: what the frozen layers make of each patch, keyed by its pixels and by their weights."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch

from ballhawk.core import Array, InputError, Progress, silent, write_atomic
from ballhawk.detectors.runtime import open_session
from ballhawk.training.patch.backbones import Backbone

_BATCH_PIXELS = 1 << 20


def default_folder() -> Path:
    """`ballhawk/patch` in the user's cache folder."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ballhawk", "patch")


@contextmanager
def _open_store(folder: Path, name: str) -> Iterator[sqlite3.Connection]:
    """Open a table `store` of (key, value). What is committed survives an interruption."""
    path = folder / f"{name}.sqlite"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS store (key BLOB PRIMARY KEY, value BLOB)")
            yield store
    except sqlite3.Error as error:
        raise _unusable(path, error) from error


def digest(content: bytes | memoryview) -> bytes:
    """A key for some content."""
    return hashlib.sha256(content).digest()[:16]


def remember(folder: Path, key: bytes, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """Return the named arrays that are stored under a key, or else make and store them."""
    path = folder / f"{key.hex()}.safetensors"
    if not path.exists():
        write_atomic(path, safetensors.numpy.save(make()))
    try:
        return safetensors.numpy.load_file(path)
    except safetensors.SafetensorError as error:
        raise _unusable(path, error) from error


def _unusable(path: Path, error: Exception) -> InputError:
    return InputError(path, f"this cache cannot be used ({error}); delete it, or choose another --cache")


class Bottlenecks:
    """The frozen layers of a backbone, behind a cache. `computed` counts the patches that were not in it."""

    def __init__(self, backbone: Backbone, folder: Path) -> None:
        self._session = open_session(backbone.trunk, threads=torch.get_num_threads())
        self._neck, self._folder = backbone.neck, folder
        self._batch = max(1, _BATCH_PIXELS // backbone.input_size**2)
        weights = [digest(tensor.numpy().data) for tensor in backbone.neck.state_dict().values()]
        self._name = digest(digest(backbone.trunk) + b"".join(weights)).hex()
        self.computed = 0

    def maps(self, patches: Array) -> torch.Tensor:
        """The trunk's output for uint8 (N, size, size, 3) patches."""
        return torch.from_numpy(self._session.run(None, {"patches": patches})[0])

    def __call__(self, patches: Array, progress: Progress = silent) -> torch.Tensor:
        """Return the float16 bottlenecks of one or more patches."""
        keys = [digest(patch.data) for patch in patches]
        shape = self._compute(patches[:1]).shape[1:]
        bottlenecks = np.empty((len(patches), *shape), np.float16)
        with _open_store(self._folder, self._name) as store:
            missing = []
            for index, key in enumerate(keys):
                (value,) = store.execute("SELECT value FROM store WHERE key = ?", (key,)).fetchone() or (b"",)
                if len(value) != bottlenecks[index].nbytes:
                    missing.append(index)
                else:
                    bottlenecks[index] = np.frombuffer(value, np.float16).reshape(shape)
            for start in range(0, len(missing), self._batch):
                batch = missing[start : start + self._batch]
                bottlenecks[batch] = self._compute(patches[batch])
                with store:
                    store.executemany(
                        "REPLACE INTO store VALUES (?, ?)", [(keys[i], bottlenecks[i].tobytes()) for i in batch]
                    )
                progress("Computing bottlenecks", start + len(batch), len(missing))
        self.computed += len(missing)
        return torch.from_numpy(bottlenecks)

    @torch.no_grad()
    def _compute(self, patches: Array) -> Array:
        return self._neck(self.maps(patches)).clamp(-6e4, 6e4).half().numpy()
