"""Settings of the whole process, for a command or the Python API's worker, and never for a user's program."""

import ctypes
import gc
import os
import platform
import sys
from functools import cache

_M_ARENA_MAX = -8
_COLLECTED_AFTER = 50_000


def tune_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are small
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # one heap wastes less than two
    os.environ.setdefault("JE_MALLOC_CONF", "dirty_decay_ms:1000")  # the embedded ClickHouse's
    gc.set_threshold(_COLLECTED_AFTER)  # posts make many objects and no cycles, and a full collection pauses for 0.2 s
    sys.setswitchinterval(0.001)  # the threads that store and annotate need the interpreter often, and briefly
    if libc := _glibc():
        libc.mallopt(_M_ARENA_MAX, 2)  # or each thread keeps what it has freed: 300 MB in all


def is_tuned() -> bool:
    return gc.get_threshold()[0] == _COLLECTED_AFTER


def release_memory() -> None:
    """Gives back the gaps that large batches leave in the heap."""
    if libc := _glibc():
        libc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
