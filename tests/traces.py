"""Looks for what an erasure must not leave, in everything that is stored."""

import json
from pathlib import Path
from urllib.parse import quote

from stores import database_at
from streams import annotated, encoder
from tingchao.core.post import Post
from tingchao.storage.write.checkpoints import last_checkpoint, read_checkpoint


def parts_of(tracker):
    """Each of its methods, with that one's registry."""
    return [(lane.method, lane.registry) for lane in tracker.state.lanes]


def everything_in(place):
    """Every table, uncompressed, with the log in it; the checkpoint, whole; and the files of a directory."""
    with database_at(place) as database:
        query = "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine != 'View'"
        names = [table["name"] for table in database.rows(query)]
        query = "SELECT formatRow('RowBinary', *) AS blob FROM {table:Identifier}"
        dump = {name: b"".join(row["blob"] for row in database.rows(query, table=name)) for name in names}
        dump["checkpoints"] += read_checkpoint(database, last_checkpoint(database))
        statements = database.rows("SELECT command FROM system.mutations WHERE database = currentDatabase()")
    return dump | {"mutations": repr(statements).encode(), "files": files_in(place)}


def files_in(place):
    folder = place.get("data") if isinstance(place, dict) else place
    return b"".join(file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()) if folder else b""


def written(*words):
    """In every way that a text is stored."""
    return [form.encode() for word in words for form in (word, json.dumps(word)[1:-1], quote(word))]


def hashed(name):
    """Its key, as a column or an array holds it, and as JSON does."""
    key = Post("", None, "", "", name).author_key
    return [key.to_bytes(8, "little"), str(key).encode()]


def vector_of(post):
    """As the `static` encoder gives it to the Tracker."""
    return annotated([post], encoder("static")).matrix("vector")[0].tobytes()


def holding(place, traces):
    return {name for name, dump in everything_in(place).items() if any(trace in dump for trace in traces)}
