"""Input past these limits is refused as soon as it is met."""

from collections.abc import Iterator
from typing import TextIO

from tingchao.errors import InputError

MAX_RECORD_LENGTH = 1_000_000  # characters
MAX_NESTING = 64
MAX_EXPANSION = 250  # real posts shrink some 5 to 30 times
FREE_EXPANSION_BYTES = 2_000_000
MAX_UNSTREAMED_BYTES = 400_000_000  # of what must be held whole, such as a workbook's table of strings
MAX_ARCHIVED_FILES = 10_000


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise InputError(f"it decompresses to over {MAX_EXPANSION} times its size, which is the limit.")


def record_too_long(line: int) -> InputError:
    return InputError(f"line {line} is longer than {MAX_RECORD_LENGTH:,} characters, the limit for a record.")


def pieces(text: TextIO) -> Iterator[str]:
    """The lines, with any that passes the limit for a record cut into pieces just over it."""
    for piece in iter(lambda: text.readline(MAX_RECORD_LENGTH + 1), ""):
        yield piece.removeprefix("\ufeff")  # files that were joined carry one each


def whole_lines(text_pieces: Iterator[str]) -> Iterator[str]:
    for number, line in enumerate(text_pieces, 1):
        if len(line) >= MAX_RECORD_LENGTH:
            raise record_too_long(number)
        yield line
