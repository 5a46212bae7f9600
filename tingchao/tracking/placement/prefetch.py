"""Asks the CPU for a row of an array ahead of its use. Exemplars lie all over memory, and waiting for each in turn
takes longer than comparing it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tingchao.core.compiled import compiled

_LINE_BYTES = 64


@compiled(inline="always")
def prefetch(array: np.ndarray, row: int) -> None:
    size = array.strides[0]
    for offset in range(0, size, _LINE_BYTES):
        _prefetch_line(np.int64(array.ctypes.data) + row * size + offset)


def _line_prefetch(_: Any, address: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        to_read, to_keep, as_data = number(0), number(3), number(1)
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), to_read, to_keep, as_data])

    return types.void(types.int64), generate


_prefetch_line: Any = intrinsic(_line_prefetch)
