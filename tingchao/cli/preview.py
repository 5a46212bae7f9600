"""`preview`: a file's posts as they are understood."""

import sqlite3
from contextlib import closing
from dataclasses import asdict
from zoneinfo import ZoneInfo

from tingchao.cli.output import note, print_json
from tingchao.ingest.files import read_file
from tingchao.post import Reject

_SHOWN_REJECTS = 20


def show_posts(file: str, zone: ZoneInfo) -> None:
    """A repeated id is shown once, as `run` would store it once."""
    posts = rejects = 0
    with closing(sqlite3.connect("")) as seen:  # spills to disk, where a set would grow with the file
        seen.execute("CREATE TABLE ids (id PRIMARY KEY) WITHOUT ROWID")
        for record in read_file(file):
            if isinstance(record, Reject):
                rejects += 1
                if rejects <= _SHOWN_REJECTS:
                    note(f"line {record.line}: {record.reason}")
            elif seen.execute("INSERT OR IGNORE INTO ids VALUES (?)", [record.id]).rowcount:
                posts += 1
                print_json(asdict(record), zone)
    note(f"{posts} posts, {rejects} rejected")
