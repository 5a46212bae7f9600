"""Runs and reads a real embedded database in this process."""

from collections import Counter

from tingchao.config import load_settings
from tingchao.storage.database import open_database
from tingchao.storage.queries import Reader
from tingchao.stream.replay import replay

TABLES = ("posts", "assignments", "topics", "prevalence", "keywords", "lineage", "alerts", "rejects")


def run(directory, stream, rejects=(), **flags):
    with open_database(directory, create=True) as client:
        return replay(stream, rejects, client, load_settings(data=directory, **flags))


def stored(directory):
    """Every export, after checking that they agree with each other."""
    with open_database(directory) as client:
        tables = {name: list(Reader(client).export(name)) for name in TABLES}
    ids = [post["id"] for post in tables["posts"]]
    assert len(set(ids)) == len(ids)
    assert [assignment["id"] for assignment in tables["assignments"]] == ids
    assigned = Counter(assignment["topic"] for assignment in tables["assignments"])
    counted = Counter()
    for row in tables["prevalence"]:
        counted[row["topic"]] += row["posts"]
    assert counted == {t["id"]: t["posts"] for t in tables["topics"]} == {topic: assigned[topic] for topic in counted}
    born = [event["topic"] for event in tables["lineage"] if event["event"] == "born"]
    assert sorted(alert["topic"] for alert in tables["alerts"]) == sorted(set(born)) == sorted(born)
    return tables
