"""Compiling per-pixel loops with numba, cached wherever a cache can be written."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba import extending, types
from numba.cpython.unsafe import numbers
from numba.np.unsafe import ndarray

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}

inline: Callable[[Callable[..., Any]], Any] = numba.njit(forceinline=True, **_OPTIONS)
"""Marks a helper that is compiled into the kernels that call it."""
inline_fast: Callable[[Callable[..., Any]], Any] = numba.njit(forceinline=True, fastmath=True, **_OPTIONS)
"""The same for a sum of floats, which may then be taken in any order."""

# numba annotates an intrinsic with the arguments that define it, not those that a kernel calls it with.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic
trailing_zeros: Any = numbers.trailing_zeros
to_fixed_tuple: Any = ndarray.to_fixed_tuple


def given(dtype: str, dimensions: int, layout: Any = "C") -> Any:
    """The type of an array that a kernel only reads. Layout "A" takes any strides."""
    return types.Array(getattr(types, dtype), dimensions, layout, readonly=True)


def _source_files(function: Callable[..., Any], found: set[str]) -> set[str]:
    """Add the file of a function, and those of all the helpers that it can reach."""
    if function.__code__.co_filename not in found:
        found.add(function.__code__.co_filename)
        for value in function.__globals__.values():
            if extending.is_jitted(value):
                _source_files(value.py_func, found)
    return found


def kernel(*arguments: Any) -> Callable[[Callable[..., Any]], Callable[[], Callable[..., Any]]]:
    """Turn a function into a getter of its machine code for these argument types, built or loaded on first use.

    The cache lies beside the source or, in a read-only install, in the user's cache folder.
    """

    def getter(function: Callable[..., Any]) -> Callable[[], Callable[..., Any]]:
        @cache
        def build() -> Callable[..., Any]:
            # numba notices a change in a kernel's own file but not in its helpers', so they go into the cache's name.
            sources = sorted(Path(file).read_bytes() for file in _source_files(function, set()))
            function.__qualname__ += f"_{zlib.crc32(b''.join(sources)):x}"
            try:
                return numba.njit([arguments], cache=True, **_OPTIONS)(function)
            except (RuntimeError, OSError):  # neither place can be written
                return numba.njit([arguments], **_OPTIONS)(function)

        return build

    return getter
