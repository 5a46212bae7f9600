"""Turns bytes into text, and keeps count of those that would not decode."""

import codecs
import io
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, TextIO

import cchardet

from tingchao.errors import InputError

SAMPLE_BYTES = 1 << 20
UNDECODED = "\udcff"  # stands where bytes would not decode. No encoding gives it, as any may give U+FFFD.

# The encodings of Chinese text, by the detector's names. Any other name is its guess at too little text.
_CODECS = {"GB18030": "gb18030", "BIG5": "cp950", "UTF-16": "utf-16", "UTF-32": "utf-32"}
_FEW_RECORDS, _FEW_SHARE = 5, 0.001
_FEW_IN_RECORD, _ONE_CHARACTER = 8, 3  # bytes
_ENOUGH_FOR_BIG5 = 300  # bytes beyond ASCII. The detector takes up to one in ten shorter GBK texts for Big5.

codecs.register_error("tingchao.mark", lambda error: (UNDECODED, getattr(error, "end", 0)))


@dataclass
class Decoding:
    """How one file is decoded, and how that went."""

    encoding: str | None = None  # None until it is named or judged, and for formats that are not text
    has_columns: bool = True  # a list of words has nothing to confirm a doubtful guess by, and is mostly GBK
    is_doubtful: bool = False
    records: int = 0
    damaged: int = 0
    first_line: int = 0

    def judge(self, sample: bytes) -> None:
        if not self.encoding:
            self.encoding = _CODECS.get(cchardet.detect(sample)["encoding"] or "", "utf-8")
            self.is_doubtful = self.encoding == "cp950" and sum(byte > 127 for byte in sample) < _ENOUGH_FOR_BIG5
            self.encoding = "gb18030" if self.is_doubtful and not self.has_columns else self.encoding

    def open(self, stream: IO[bytes], sample: bytes) -> TextIO:
        self.judge(sample)
        return io.TextIOWrapper(stream, self.encoding, errors="tingchao.mark", newline="")

    def decode(self, data: bytes) -> str:
        return data.decode(self.encoding or "utf-8", errors="tingchao.mark")

    def confirm(self, known_columns: Iterable[str]) -> None:
        """Raises InputError for a doubtful encoding, unless it gave a column a Chinese name that is known."""
        if self.is_doubtful and all(map(str.isascii, known_columns)):
            raise InputError(
                "it has too little text to tell its encoding. Save it as UTF-8, or pass --encoding gb18030 or big5."
            )

    def count(self, line: int, record: str) -> None:
        """Raises InputError for a record that is not damaged, but in another encoding."""
        self.records += 1
        if UNDECODED in record:
            self.damaged, self.first_line = self.damaged + 1, self.first_line or line
            undecoded = record.count(UNDECODED)
            decoded = sum(not character.isascii() for character in record) - undecoded
            if undecoded > min(max(decoded, _ONE_CHARACTER), _FEW_IN_RECORD):
                raise self.refusal(f"line {line} is not")

    def finish(self) -> None:
        """Raises InputError when more than a few records were damaged."""
        if self.damaged > _FEW_RECORDS + _FEW_SHARE * self.records:
            raise self.refusal(f"{self.damaged:,} of {self.records:,} records, from line {self.first_line} on, are not")

    def refusal(self, what_is_not: str) -> InputError:
        return InputError(
            f"{what_is_not} in the encoding {self.encoding}. If the file joins parts in two encodings, split it. "
            "If all of it is in another one, save it as UTF-8 or pass --encoding."
        )

    def summary(self) -> str:
        """Empty for sound UTF-8."""
        if not self.damaged:
            return "" if self.encoding in (None, "utf-8") else f"read as {self.encoding}"
        return (
            f"{self.damaged:,} of {self.records:,} records held bytes that would not decode as {self.encoding}, "
            f"the first on line {self.first_line}. Such bytes became U+FFFD."
        )
