"""The model file: a ZIP archive of `model.json`, NumPy arrays and ONNX graphs. It holds no pickle."""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ballhawk.core.errors import InputError
from ballhawk.core.files import atomic_path
from ballhawk.core.percepts import Array

FORMAT_VERSION = 3
MAX_BYTES = 1 << 30
"""The most that a model may unpack to. AlexNet, the largest backbone, needs a quarter of it."""

_MAX_HEADER_BYTES, _QUICKLY_PACKED = 1 << 24, 1 << 22
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, MemoryError)


@dataclass
class Model:
    """Everything that inference and further training need."""

    method: str
    threshold: float
    settings: dict[str, Any] = field(default_factory=dict)
    """The method's own JSON values, such as a crop factor."""
    card: dict[str, Any] = field(default_factory=dict)
    """Provenance for people: data, credits, licences and limits. `ballhawk info` prints it."""
    arrays: dict[str, Array] = field(default_factory=dict, repr=False)
    graphs: dict[str, bytes] = field(default_factory=dict, repr=False)
    """Serialised ONNX graphs."""
    thresholds: dict[str, float] = field(default_factory=dict)
    """The default threshold of each kind that it finds besides the ball, whose own is `threshold`."""
    networks: dict[str, Any] = field(default_factory=dict, repr=False)
    """The layers and heads of a `net` model's networks, as JSON."""

    def save(self, path: str | Path) -> None:
        """Write the file atomically. Equal models give equal bytes."""
        header = {"format": FORMAT_VERSION, "method": self.method, "threshold": float(self.threshold)}
        header |= {
            "thresholds": self.thresholds,
            "settings": self.settings,
            "networks": self.networks,
            "card": self.card,
        }
        members = {"model.json": json.dumps(header, indent=1).encode()}
        members |= {f"{name}.onnx": graph for name, graph in self.graphs.items()}
        for name, array in self.arrays.items():
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            members[f"{name}.npy"] = buffer.getvalue()
        with atomic_path(Path(path)) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, content in members.items():
                archive.writestr(
                    zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 6 if len(content) < _QUICKLY_PACKED else 1
                )

    @classmethod
    def read(cls, path: str | Path) -> Model:
        """Read a model file, or raise `InputError`."""
        try:
            with zipfile.ZipFile(path) as archive:
                return cls._unpack(archive, path)
        except OSError as error:
            raise InputError(path, error.strerror or error) from error
        except _DAMAGE as error:
            raise InputError(path, f"is not a ballhawk model, or is damaged ({error})") from error

    @classmethod
    def _unpack(cls, archive: zipfile.ZipFile, path: str | Path) -> Model:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_BYTES or archive.getinfo("model.json").file_size > _MAX_HEADER_BYTES:
            raise InputError(path, f"unpacks past the limits: {MAX_BYTES >> 20} MiB, {_MAX_HEADER_BYTES >> 20} of JSON")
        header = json.loads(archive.read("model.json"))
        if header["format"] > FORMAT_VERSION:
            raise InputError(
                path, f"has format version {header['format']}, and this ballhawk reads {FORMAT_VERSION}; upgrade it"
            )
        model = cls(str(header["method"]), float(header["threshold"]), dict(header["settings"]), dict(header["card"]))
        model.thresholds = {str(kind): float(value) for kind, value in dict(header.get("thresholds", {})).items()}
        model.networks = dict(header.get("networks", {}))
        for member in archive.namelist():
            name, _, suffix = member.rpartition(".")
            content = archive.read(member)
            if suffix == "onnx":
                model.graphs[name] = content
            elif suffix == "npy":
                model.arrays[name] = np.load(io.BytesIO(content), allow_pickle=False)
        return model
