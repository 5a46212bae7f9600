"""The unused places of an array, as a stack that compiled loops can use too."""

from collections.abc import Sequence

import numpy as np

from tingchao.core.compiled import compiled


class FreeList:
    """
    >>> free = FreeList([7, 8])
    >>> free.pop(), free.to_plain()
    (8, [7])
    """

    def __init__(self, places: Sequence[int] = ()) -> None:
        self.stack = np.array([len(places), *places], np.int64)  # its height, and then the places

    def __bool__(self) -> bool:
        return bool(self.stack[0])

    def reserve(self, places: int) -> None:
        """Makes room for so many in all. Nothing else does."""
        self.stack = np.concatenate([self.stack, np.zeros(max(places + 1 - len(self.stack), 0), np.int64)])

    def pop(self) -> int:
        return pop(self.stack)

    def extend(self, places: Sequence[int] | np.ndarray) -> None:
        top = self.stack.item(0) + 1
        self.stack[top : top + len(places)], self.stack[0] = places, top - 1 + len(places)

    def to_plain(self) -> list[int]:
        places: list[int] = self.stack[1 : self.stack[0] + 1].tolist()
        return places

    @classmethod
    def from_plain(cls, plain: list[int]) -> "FreeList":
        return cls(plain)


@compiled()
def pop(stack: np.ndarray) -> int:
    stack[0] -= 1
    return int(stack[stack[0] + 1])


@compiled(inline="always")
def push(place: int, stack: np.ndarray) -> None:
    stack[0] += 1
    stack[stack[0]] = place
