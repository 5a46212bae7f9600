"""Runs and reads a real database in this process. A `place` is a directory, or the settings that name a server."""

from collections import Counter
from contextlib import contextmanager

from tingchao.config import load_settings
from tingchao.storage.database import open_database
from tingchao.storage.lease import take_lease
from tingchao.storage.queries import Reader
from tingchao.storage.store import COMMITTED
from tingchao.storage.writer import Writer
from tingchao.stream.ledger import Ledger
from tingchao.stream.replay import replay

TABLES = ("posts", "assignments", "topics", "prevalence", "keywords", "lineage", "alerts", "messages", "rejects")


def settings_for(place, **flags):
    return load_settings(**(place if isinstance(place, dict) else {"data": place}), **flags)


def database_at(place):
    return open_database(settings_for(place), create=True)


@contextmanager
def ledger_at(place, **flags):
    with database_at(place) as database, take_lease(database) as lease:
        ledger = Ledger(Writer(database, lease), settings_for(place, **flags))
        yield ledger
        ledger.close()


def run(place, stream, rejects=(), **flags):
    with ledger_at(place, **flags) as ledger:
        return replay(stream, rejects, ledger)


def stored(place):
    """Every export, after checking that they agree with each other."""
    with database_at(place) as database:
        tables = {name: list(Reader(database).export(name)) for name in TABLES}
        assert Reader(database).standing()["posts"] == len(tables["posts"])
        alert_rows = database.rows(f"SELECT id FROM alert_rows WHERE {COMMITTED}")
    ids = [post["id"] for post in tables["posts"]]
    assert len(set(ids)) == len(ids)
    assert [assignment["id"] for assignment in tables["assignments"]] == ids
    assigned = Counter(assignment["topic"] for assignment in tables["assignments"])
    counted = Counter()
    for row in tables["prevalence"]:
        counted[row["topic"]] += row["posts"]
    assert counted == {t["id"]: t["posts"] for t in tables["topics"]} == {topic: assigned[topic] for topic in counted}
    born = [event["topic"] for event in tables["lineage"] if event["event"] == "born"]
    assert sorted(a["topic"] for a in tables["alerts"] if a["kind"] == "emerging") == sorted(set(born)) == sorted(born)
    for rows in (alert_rows, tables["messages"]):
        assert len({row["id"] for row in rows}) == len(rows)
    return tables
