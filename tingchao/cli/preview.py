"""`preview`: a file's posts as they are understood."""

import sqlite3
from contextlib import closing
from dataclasses import asdict
from itertools import islice

import msgspec

from tingchao.cli.output import note, print_json
from tingchao.core.post import Copy
from tingchao.core.settings import Settings
from tingchao.ingest.duplicates import deduplicate
from tingchao.ingest.files import read_files
from tingchao.ingest.records import Hints
from tingchao.ingest.spool import Spool

_SHOWN_REJECTS = 20
_NOT_EXPORTED = ("aliases", "original_author")


def show_posts(files: list[str], settings: Settings) -> None:
    """A repeated id is shown once, as `run` would store it once."""
    spool = Spool(read_files(files, Hints.of(settings), note), defers_failure=True)
    with closing(spool), closing(sqlite3.connect("")) as seen:  # spills to disk, where a dict would grow with the file
        seen.execute("CREATE TABLE copies (id PRIMARY KEY, copy)")

        def look_up(ids: list[str]) -> dict[str, Copy]:
            rows = (row for post_id in ids for row in seen.execute("SELECT * FROM copies WHERE id = ?", [post_id]))
            return {post_id: msgspec.msgpack.decode(copy, type=Copy) for post_id, copy in rows}

        for reject in islice(spool.rejects(), _SHOWN_REJECTS):
            note(f"{reject.source}, line {reject.line}: {reject.reason}")
        shown, rejected, posts = 0, spool.reject_count, spool.in_file_order()
        while chunk := list(islice(posts, 1000)):
            deduplicated = deduplicate(chunk, look_up)
            for post in deduplicated.new:
                copy = msgspec.msgpack.encode(Copy.of(post))
                seen.execute("INSERT INTO copies VALUES (?, ?)", [post.id, copy])
                print_json(
                    {key: value for key, value in asdict(post).items() if key not in _NOT_EXPORTED}, settings.timezone
                )
            for clash in deduplicated.clashes[: max(_SHOWN_REJECTS - rejected, 0)]:
                note(clash.reason)
            shown, rejected = shown + len(deduplicated.new), rejected + len(deduplicated.clashes)
    note(f"{shown} posts, {rejected} rejected")
    if spool.failure:
        raise spool.failure
