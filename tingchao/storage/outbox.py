"""The outbox's messages, and what has become of them on each channel."""

from datetime import datetime
from typing import NamedTuple

from tingchao.storage.read import topics
from tingchao.storage.store import Row, Store, ticks


class Attempt(NamedTuple):
    at: datetime
    is_sent: bool
    error: str


class Outbox:
    def __init__(self, store: Store) -> None:
        self._store = store

    def unsent(self, channel: str, since: datetime, *, with_replays: bool) -> list[Row]:
        """Oldest first, under each topic's present id and label, and without those of muted topics."""
        query = """SELECT * EXCEPT is_replay FROM messages
            WHERE dated >= fromUnixTimestamp64Milli({since:Int64}) AND ({with_replays:Bool} OR NOT is_replay)
                AND id NOT IN (SELECT message FROM deliveries WHERE channel = {channel:String} AND is_sent)
            ORDER BY at, posts, id"""
        messages = self._store.rows(query, channel=channel, since=ticks(since), with_replays=with_replays)
        listed = topics.described(self._store, [message["topic"] for message in messages if message["topic"]])
        unsent = []
        for message in messages:
            topic = listed.get(message["topic"], {"id": message["topic"], "label": None, "story": None, "muted": False})
            if not topic["muted"]:
                unsent.append(message | {"topic": topic["id"], "label": topic["label"], "story": topic["story"]})
        return unsent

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
