"""The outbox's messages, and what has become of them on each channel."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from tingchao.storage.read import topics
from tingchao.storage.store import Row, Store, look_up, ticks


class Attempt(NamedTuple):
    at: datetime
    is_sent: bool
    error: str


def story_fields(store: Store, described: Iterable[Row]) -> dict[int, str]:
    """Of these topics' stories, by story."""
    query = "SELECT id, field FROM story_descriptions WHERE id IN {keys:Array(UInt64)}"
    return {row["id"]: row["field"] for row in look_up(store, query, {topic["story"] for topic in described})}


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def unsent(self, channel: str, since: datetime, *, with_replays: bool) -> list[Row]:
        """Oldest first, each with its topic's present id, label, summary and story, and that story's field.

        Those of muted topics are left out.
        """
        query = """SELECT * EXCEPT is_replay FROM messages
            WHERE dated >= fromUnixTimestamp64Milli({since:Int64}) AND ({with_replays:Bool} OR NOT is_replay)
                AND id NOT IN (SELECT message FROM deliveries WHERE channel = {channel:String} AND is_sent)
            ORDER BY at, posts, id"""
        messages = self._store.rows(query, channel=channel, since=ticks(since), with_replays=with_replays)
        listed = topics.described(self._store, [message["topic"] for message in messages if message["topic"]])
        fields = story_fields(self._store, listed.values())
        unsent = []
        for message in messages:
            topic = listed.get(message["topic"], {"id": message["topic"]})
            if not topic.get("muted"):
                shown = {name: topic.get(name) for name in ("label", "summary", "story")}
                unsent.append(message | shown | {"topic": topic["id"], "field": fields.get(topic.get("story", 0))})
        return unsent

    def with_predecessors(self, messages: list[Row]) -> list[Row]:
        """Each with `follows`: the `id`, `at`, `topic` and `label` of the last message on another topic of its story.

        It is None for a story's first, and for a message on a topic that has had one.
        """
        query = """SELECT id, at, topic, story FROM (
                SELECT id, at, assumeNotNull(topic) AS topic FROM messages WHERE severity != 'low' AND watch IS NULL
            ) AS told JOIN (SELECT id AS topic, story FROM descriptions WHERE story IN {keys:Array(UInt64)}) AS grouped
            USING (topic) ORDER BY at, id"""
        told = list(look_up(self._store, query, {m["story"] for m in messages if m["story"] and not m["watch"]}))
        listed = topics.described(self._store, [row["topic"] for row in told])

        def predecessor(message: Row) -> Row | None:
            earlier = [
                {"id": row["id"], "at": row["at"], "topic": topic["id"], "label": topic["label"]}
                for row in told
                if row["story"] == message["story"] and row["at"] < message["at"]
                for topic in [listed[row["topic"]]]
            ]
            is_new = not message["watch"] and all(row["topic"] != message["topic"] for row in earlier)
            return earlier[-1] if earlier and is_new else None

        return [message | {"follows": predecessor(message)} for message in messages]

    def attempts(self, channel: str, since: datetime) -> list[Attempt]:
        """Oldest first. A digest is one attempt."""
        query = """SELECT DISTINCT at, is_sent, error FROM deliveries
            WHERE channel = {channel:String} AND at > fromUnixTimestamp64Milli({since:Int64}) ORDER BY at"""
        return [Attempt(**row) for row in self._store.rows(query, channel=channel, since=ticks(since))]

    def last_sent(self, channel: str, id_prefix: str) -> Row | None:
        query = """SELECT message, at FROM deliveries
            WHERE channel = {channel:String} AND is_sent AND startsWith(message, {prefix:String})
            ORDER BY at DESC LIMIT 1"""
        return next(iter(self._store.rows(query, channel=channel, prefix=id_prefix)), None)

    def record(self, channel: str, message_ids: list[str], attempt: Attempt) -> None:
        self._store.insert("deliveries", [(message, channel, *attempt) for message in message_ids])
