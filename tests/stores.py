"""Runs and reads a real database in this process. A `place` is a directory, or the settings that name a server."""

from collections import Counter
from contextlib import contextmanager
from datetime import timedelta

from streams import START
from tingchao.core.batch import Batch
from tingchao.core.changes import Assignment, Changes, TopicDescription
from tingchao.core.post import Post
from tingchao.core.settings import load_settings
from tingchao.storage.database import open_database
from tingchao.storage.lease import take_lease
from tingchao.storage.read.queries import Reader
from tingchao.storage.write.writer import Commit, StreamState, Writer
from tingchao.stream.durable import DurableTracker
from tingchao.stream.replay import replay

TABLES = ("posts", "assignments", "topics", "prevalence", "keywords", "lineage", "alerts", "messages", "rejects")
AUTHORS_WITHOUT_ALERT = 10  # a doubtful candidate waits until it has so many, and is then listed without an alert


def settings_for(place, **flags):
    return load_settings(**(place if isinstance(place, dict) else {"data": place}), **flags)


def database_at(place):
    return open_database(settings_for(place), create=True)


@contextmanager
def durable_at(place, **flags):
    with database_at(place) as database, take_lease(database) as lease:
        durable = DurableTracker(Writer(database, lease), settings_for(place, **flags))
        yield durable
        durable.close()


def run(place, stream, rejects=(), **flags):
    with durable_at(place, **flags) as durable:
        return replay(stream, rejects, durable)


def post(id, author="甲", minute=0, **counts):
    return Post(id, START + timedelta(minutes=minute), "文", "文", author, **counts)


def commit(arrivals=(), moves=(), listed=(), merges=None, **others):
    changes = Changes(merges=merges or {})
    changes.assignments |= {p.id: Assignment(p.id, p.created_at.timestamp(), topic, topic) for p, topic in arrivals}
    changes.assignments |= {p.id: Assignment(p.id, p.created_at.timestamp(), topic, 0) for p, topic in moves}
    changes.topics = {id: TopicDescription(id, f"话题{id}", [], "steady", 0.0) for id in listed}
    return Commit(StreamState(), changes, Batch.of([post for post, _ in arrivals]), **others)


def authors_when_listed(topic, tables):
    """Of the posts until then that arrived in the topic, or that are today in it, its survivor or a part split off."""
    listed_at = next(e["at"] for e in tables["lineage"] if e["event"] == "born" and e["topic"] == topic)
    merges = {event["topic"]: event["other"] for event in tables["lineage"] if event["event"] == "merged"}
    heirs = {topic}
    for event in tables["lineage"]:
        if event["event"] == "split" and event["other"] in heirs:
            heirs.add(event["topic"])
    while absorbed := heirs & merges.keys():
        heirs |= {merges.pop(heir) for heir in absorbed}
    firsts = {
        post["author"] or post["id"]: assigned["first_topic"]
        for post, assigned in zip(tables["posts"], tables["assignments"], strict=True)
        if post["created_at"] <= listed_at and (assigned["first_topic"] == topic or assigned["topic"] in heirs)
    }
    # A split begins with at least three posts of its parent. Those that a refit has sent back leave no trace.
    is_split = any(e["event"] == "split" and e["topic"] == topic for e in tables["lineage"])
    return len(firsts) + 3 * (is_split and set(firsts.values()) == {topic})


def stored(place):
    """Every export, after checking that they agree with each other."""
    with database_at(place) as database:
        tables = {name: list(Reader(database).export(name)) for name in TABLES}
        assert Reader(database).stream_state()["posts"] == len(tables["posts"])
    ids = [post["id"] for post in tables["posts"]]
    assert len(set(ids)) == len(ids)
    assert [assignment["id"] for assignment in tables["assignments"]] == ids
    assigned = Counter(assignment["topic"] for assignment in tables["assignments"])
    counted = Counter()
    for row in tables["prevalence"]:
        counted[row["topic"]] += row["posts"]
    assert counted == {t["id"]: t["posts"] for t in tables["topics"]} == {topic: assigned[topic] for topic in counted}
    born = [event["topic"] for event in tables["lineage"] if event["event"] == "born"]
    alerted = [alert["topic"] for alert in tables["alerts"] if alert["kind"] == "emerging"]
    assert Counter(alerted) <= Counter(born) == Counter(set(born))
    for topic in set(born) - set(alerted):
        assert authors_when_listed(topic, tables) >= AUTHORS_WITHOUT_ALERT, f"topic {topic} has no alert"
    for rows in (tables["alerts"], tables["messages"]):
        assert len({row["id"] for row in rows}) == len(rows)
    return tables
