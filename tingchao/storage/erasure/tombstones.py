"""What is remembered of erasures, so that a later crawl does not bring the words back.

A tombstone is a salted hash and nothing else. It has no kind, time or order, so none is tied to another or to a post.
It can recognise a thing that is shown to it again, and cannot give that thing back.
"""

import hashlib
import secrets
from typing import Literal

from tingchao.storage.mutations import mutate
from tingchao.storage.store import Store

# A namesake is another author, whose name begins with an erased one. Words are an opening, after its author's name
# where only that author's are meant.
Kind = Literal["post", "author", "namesake", "words", "reject"]


class Tombstones:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._digests: dict[str, set[int]] = {}  # by salt; there are two only if two first erasures ran at once
        for row in store.stream("SELECT salt, digest FROM tombstones"):
            self._digests.setdefault(row["salt"], set()).add(row["digest"])
        # The upgrade leaves a row without a salt where format 1 has erased posts, which it did less thoroughly.
        self.has_format_1_erasures = self._digests.pop("", None) is not None
        self._unsaved: list[tuple[str, int]] = []

    def __bool__(self) -> bool:
        return bool(self._digests)

    def has(self, kind: Kind, value: str) -> bool:
        return any(_digest(salt, kind, value) in digests for salt, digests in self._digests.items())

    def add(self, kind: Kind, value: str, *, is_lasting: bool = True) -> None:
        """One that is not lasting is never stored."""
        if not self.has(kind, value):
            salt = min(self._digests) if self._digests else secrets.token_hex(16)
            self._digests.setdefault(salt, set()).add(digest := _digest(salt, kind, value))
            self._unsaved += [(salt, digest)] * is_lasting

    def save(self) -> None:
        if self._unsaved:
            self._store.insert("tombstones", self._unsaved)
            self._store.execute("OPTIMIZE TABLE tombstones FINAL")  # or its parts tell which rows came together
            self._unsaved = []

    def finish_format_1_erasures(self) -> None:
        mutate(self._store, "tombstones", "DELETE WHERE salt = ''")


def _digest(salt: str, kind: Kind, value: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{salt}{kind}:{value}".encode(errors="replace"), digest_size=8).digest())
