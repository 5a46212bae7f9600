"""Turns bytes into text, and keeps count of those that would not decode."""

import codecs
import io
from dataclasses import dataclass
from typing import IO, TextIO

import cchardet

from tingchao.errors import InputError

SAMPLE_BYTES = 1 << 20
UNDECODED = "\udcff"  # stands where bytes would not decode. No encoding gives it, as any may give U+FFFD.

# The encodings of Chinese text, by the detector's names. Any other name is its guess at too little text.
_CODECS = {"GB18030": "gb18030", "BIG5": "cp950", "UTF-16": "utf-16", "UTF-32": "utf-32"}
_FEW_RECORDS, _FEW_SHARE = 5, 0.001
_FEW_IN_RECORD = 8

codecs.register_error("tingchao.mark", lambda error: (UNDECODED, getattr(error, "end", 0)))


@dataclass
class Decoding:
    """How one file is decoded, and how that went."""

    encoding: str | None = None  # None until it is named or judged, and for formats that are not text
    records: int = 0
    damaged: int = 0
    first_line: int = 0

    def open(self, stream: IO[bytes], sample: bytes) -> TextIO:
        self.encoding = self.encoding or _CODECS.get(cchardet.detect(sample)["encoding"] or "", "utf-8")
        return io.TextIOWrapper(stream, self.encoding, errors="tingchao.mark", newline="")

    def count(self, line: int, record: str) -> None:
        """Raises InputError for a record that is not damaged, but in another encoding."""
        self.records += 1
        if UNDECODED in record:
            self.damaged, self.first_line = self.damaged + 1, self.first_line or line
            if record.count(UNDECODED) > _FEW_IN_RECORD:
                raise self.refusal(f"line {line} is not")

    def finish(self) -> None:
        """Raises InputError when more than a few records were damaged."""
        if self.damaged > _FEW_RECORDS + _FEW_SHARE * self.records:
            raise self.refusal(f"{self.damaged:,} of {self.records:,} records, from line {self.first_line} on, are not")

    def refusal(self, what_is_not: str) -> InputError:
        return InputError(
            f"{what_is_not} in the encoding {self.encoding}. If the file joins parts in two encodings, split it. "
            "If all of it is in another one, name that with --encoding."
        )

    def summary(self) -> str:
        """Empty for sound UTF-8."""
        if not self.damaged:
            return "" if self.encoding in (None, "utf-8") else f"read as {self.encoding}"
        return (
            f"{self.damaged:,} of {self.records:,} records held bytes that would not decode as {self.encoding}, "
            f"the first on line {self.first_line}. Such bytes became U+FFFD."
        )
