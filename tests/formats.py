"""A data directory of each released format, frozen as that release wrote it. Never write one again.

Each holds invented posts, a refit, a watch, an analyst's edits and an LLM's label, and `exports.json` from that time.
"""

import json
import tarfile
from pathlib import Path

from stores import database_at
from tingchao.storage.read.queries import Reader

FROZEN = Path(__file__).parent / "stream" / "formats"
RELEASED = sorted(int(file.name.partition(".")[0]) for file in FROZEN.glob("*.tar.xz"))


def thaw(version, folder):
    with tarfile.open(FROZEN / f"{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def assert_exports_are_as_frozen(folder, place=None):
    with database_at(place or folder) as database:
        for what, rows in json.loads((folder / "exports.json").read_bytes()).items():
            found = json.loads(json.dumps(list(Reader(database).export(what)), default=str))
            assert [{key: row[key] for key in rows[0]} for row in found] == rows, what
