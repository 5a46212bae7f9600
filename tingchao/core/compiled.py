"""Compiles a function with numba, and keeps the machine code on disk for as long as it is current."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba import njit
from numba.extending import is_jitted

Result = TypeVar("Result")


def compiled(**options: Any) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Takes the options of `numba.njit`. Use it for every compiled function, inlined ones too.

    Machine code holds the constants and the functions that it uses, but numba renews its cache only when the
    function's own file changes. It names the cache after the function, so the name gets a fingerprint of the rest.
    """

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        function.__qualname__ += f"_{_fingerprint(function.__globals__)}"
        dispatcher: Callable[..., Result] = njit(cache="inline" not in options, **options)(function)
        return dispatcher

    return decorate


def is_cached(function: Any) -> bool:
    """Whether a compiled function's present machine code is on disk."""
    return any(Path(function.stats.cache_path).glob(f"*.{function.py_func.__qualname__}-*.nbi"))


@contextmanager
def compiling_less() -> Iterator[None]:
    """For importing UMAP to lay out a few thousand points, which otherwise compiles for over a minute.

    Its functions lose the signatures that make numba compile sixty of them at once, of which a layout calls twenty.
    They also lose their threads, which take long to compile. That outlasts the import, and changes its rounding.
    """

    def plainly(*arguments: Any, **options: Any) -> Any:
        options.pop("parallel", None)

        def decorate(function: Any) -> Any:
            function.__qualname__ += "_plain"  # or other programs would find this code in the library's cache
            return njit(**options)(function)

        return decorate(arguments[0]) if arguments and inspect.isfunction(arguments[0]) else decorate

    numba.njit = plainly
    try:
        yield
    finally:
        numba.njit = njit


def _fingerprint(module: dict[str, Any]) -> str:
    """Of its source, its constants, and the compiled functions that it has so far, whose names hold their own."""
    digest = hashlib.blake2b(Path(module["__file__"]).read_bytes(), digest_size=6)
    for name, value in sorted(module.items()):
        if is_jitted(value):
            digest.update(value.py_func.__qualname__.encode())
        elif name.isupper() and isinstance(value, int | float | tuple | np.dtype | np.generic):
            digest.update(f"{name}={value!r}".encode())
    return digest.hexdigest()
