"""What the writer remembers, to spare queries: what is committed, and which topics are listed or have merged."""

from collections.abc import Iterable
from typing import NamedTuple

from tingchao.core.changes import TopicDescription
from tingchao.storage.store import COMMITTED, Store

# Two would protect the last commit. The third is for a reader that two more commits overtake.
_SLOTS = 3


class _Version(NamedTuple):
    slot: int
    look: int  # a hash of the label and the state


class WriterCache:
    """Runs ahead of storage during a commit, so it is thrown away with its Writer."""

    def __init__(self, store: Store) -> None:
        """Only once the writer's own epoch has a commit."""
        self._lasts: list[int] = list(store.rows("SELECT lasts FROM frontier")[0]["lasts"])
        query = f"""SELECT id, argMax((slot, label, state), commit) AS latest FROM topic_rows
            WHERE NOT is_history AND {COMMITTED} GROUP BY id"""
        self._versions = {row["id"]: _Version(row["latest"][0], hash(row["latest"][1:])) for row in store.rows(query)}
        query = f"SELECT id, argMax(slot, commit) AS latest FROM story_rows WHERE {COMMITTED} GROUP BY id"
        self._story_slots: dict[int, int] = {row["id"]: row["latest"] for row in store.rows(query)}
        self._survivors: dict[int, int] = {row["topic"]: row["survivor"] for row in store.rows("SELECT * FROM merges")}
        query = f"""SELECT source, key, argMax(slot, commit) AS latest FROM position_rows
            WHERE {COMMITTED} GROUP BY source, key"""
        self._position_slots = {(row["source"], row["key"]): int(row["latest"]) for row in store.rows(query)}

    def is_committed(self, number: int) -> bool:
        epoch = number >> 32
        return epoch <= len(self._lasts) and number <= self._lasts[epoch - 1]

    def note_commit(self, number: int) -> None:
        self._lasts[(number >> 32) - 1] = number

    def resolve(self, topic: int) -> tuple[int, bool]:
        """Its survivor or itself, and whether that is listed."""
        topic = self._survivors.get(topic, topic)
        return topic, topic in self._versions

    def unlisted(self, topics: Iterable[int]) -> list[int]:
        return [topic for topic in topics if topic not in self._versions]

    def describe(self, topic: TopicDescription) -> tuple[int, bool]:
        """Lists it. Returns the slot for this version, and whether its label or state is new."""
        last = self._versions.get(topic.id)
        version = _Version((last.slot + 1) % _SLOTS if last else 0, hash((topic.label, topic.state)))
        self._versions[topic.id] = version
        return version.slot, not last or last.look != version.look

    def next_story_slot(self, story: int) -> int:
        slot = self._story_slots[story] = (self._story_slots.get(story, -1) + 1) % _SLOTS
        return slot

    def next_position_slot(self, key: tuple[str, str]) -> int:
        slot = self._position_slots[key] = (self._position_slots.get(key, -1) + 1) % _SLOTS
        return slot

    def unmerge(self, topic: int, parts: list[int]) -> dict[int, int]:
        """Returns each id's survivor from now on. One that leads to itself has not merged."""
        changed = dict.fromkeys([topic, *parts], topic)
        self._survivors |= changed
        del self._survivors[topic]
        return changed

    def merge(self, merges: dict[int, int]) -> dict[int, int]:
        """Returns the final survivor of each id for which that has changed."""
        changed: dict[int, int] = {}
        for topic, survivor in merges.items():
            # An analyst may have merged either into a topic that the Tracker no longer holds.
            topic, survivor = self.resolve(topic)[0], self.resolve(survivor)[0]
            if topic != survivor:
                moved = {topic: survivor} | {old: survivor for old, into in self._survivors.items() if into == topic}
                self._survivors |= moved
                changed |= moved
        return changed
