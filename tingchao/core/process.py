"""Settings of the whole process, for a command or the Python API's worker, and never for a user's program."""

import ctypes
import gc
import os
import platform

_M_ARENA_MAX = -8


def tune_process() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are small
    gc.set_threshold(50_000)  # posts make many objects and no cycles, and a full collection pauses for 0.2 s
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)  # or each thread keeps what it has freed: 300 MB in all
