"""Compiling per-pixel loops with numba, cached wherever a cache can be written."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba import types

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}

inline: Callable[[Callable[..., Any]], Any] = numba.njit(forceinline=True, **_OPTIONS)
"""Marks a helper that is compiled into the kernels that call it."""


def given(dtype: str, dimensions: int, layout: Any = "C") -> Any:
    """The type of an array that a kernel only reads. Layout "A" takes any strides."""
    return types.Array(getattr(types, dtype), dimensions, layout, readonly=True)


def kernel(*arguments: Any) -> Callable[[Callable[..., Any]], Callable[[], Callable[..., Any]]]:
    """Turn a function into a getter of its machine code for these argument types, built or loaded on first use.

    The cache lies beside the source or, in a read-only install, in the user's cache folder.
    """

    def getter(function: Callable[..., Any]) -> Callable[[], Callable[..., Any]]:
        @cache
        def build() -> Callable[..., Any]:
            try:
                return numba.njit([arguments], cache=True, **_OPTIONS)(function)
            except (RuntimeError, OSError):  # neither place can be written
                return numba.njit([arguments], **_OPTIONS)(function)

        return build

    return getter
