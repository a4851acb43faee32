"""Limits on what a bag unpacks to, which rosbags does not have. Importing this module puts them on its codecs."""

import bz2
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from sys import version_info
from typing import Any

import yaml
from lz4.frame import LZ4FrameDecompressor
from rosbags.rosbag1.reader import decompressors
from rosbags.rosbag2.storage_mcap import DECOMPRESSORS

from ballhawk.core import BallhawkError, InputError

MAX_CHUNK_BYTES = 1 << 28
"""The most that one compressed chunk or message may unpack to. Recorders write chunks of about one frame."""

_MAX_METADATA_BYTES = 1 << 22
_PIECE_BYTES = 1 << 22
_SAMPLE_BYTES = 1 << 18
_ZSTD = import_module("compression.zstd" if version_info >= (3, 14) else "backports.zstd").ZstdDecompressor


class ExpansionError(BallhawkError):
    """Compressed data that unpacks past `MAX_CHUNK_BYTES`."""


def check_folder(folder: Path) -> None:
    """Raise `InputError` if a ROS 2 bag's metadata, or a file that was compressed whole, expands hugely."""
    _check_metadata(folder / "metadata.yaml")
    for path in folder.glob("*.zstd"):
        with path.open("rb") as file:
            try:
                unpack_zstd(file.read(_SAMPLE_BYTES))
            except ExpansionError:
                raise InputError(
                    path, "expands more than 1,024 times; if it is sound, unpack it with zstd -d"
                ) from None


def _unpack(codec: Callable[[], Any], data: bytes, _size: int = 0) -> bytes:
    """Return as much as `data` holds. The size that a header states is not trusted."""
    decompressor, pieces = codec(), list[bytes]()
    while not decompressor.eof and (piece := decompressor.decompress(b"" if pieces else data, _PIECE_BYTES)):
        pieces.append(piece)
        if sum(map(len, pieces)) > MAX_CHUNK_BYTES:
            raise ExpansionError(f"holds a chunk that unpacks past the limit of {MAX_CHUNK_BYTES >> 20} MiB")
    return b"".join(pieces)


def _check_metadata(path: Path) -> None:
    """YAML aliases can expand without end."""

    @cache
    def values(node: yaml.Node) -> int:
        if isinstance(node, yaml.MappingNode):
            return 1 + sum(values(key) + values(value) for key, value in node.value)
        return 1 + sum(map(values, node.value)) if isinstance(node, yaml.SequenceNode) else 1

    if path.stat().st_size > _MAX_METADATA_BYTES or (
        b"*" in (text := path.read_bytes()) and values(yaml.compose(text, yaml.SafeLoader)) > _MAX_METADATA_BYTES // 16
    ):
        raise InputError(path, f"expands past the limit of {_MAX_METADATA_BYTES >> 20} MiB")


unpack_zstd = partial(_unpack, _ZSTD)
decompressors.update(bz2=partial(_unpack, bz2.BZ2Decompressor), lz4=partial(_unpack, LZ4FrameDecompressor))
DECOMPRESSORS.update(zstd=unpack_zstd, lz4=partial(_unpack, LZ4FrameDecompressor))
