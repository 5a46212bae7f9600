"""The topics and the stories that a scope's posts are in."""

from collections import defaultdict

from tingchao.storage.read import stories, topics
from tingchao.storage.read.periods import Period
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.volume import TALLY, Tally
from tingchao.storage.store import Row, Store


def topics_in(store: Store, scope: Scope, period: Period, limit: int, *, with_candidates: bool = False) -> list[Row]:
    """Their descriptions, those with the most of its posts first. Each has the `tally` of those and their `began_at`.

    That is when a tenth of them had come. A few strays often come many hours before the rest. A candidate has no
    description, and an empty `label`.
    """
    query = f"""SELECT topic AS id, {TALLY}, quantileExact(0.1)(created_at) AS began_at, max(created_at) AS last_at
        FROM (SELECT * EXCEPT id FROM {scope.members}) WHERE {"topic != 0" if with_candidates else "is_listed"}
        GROUP BY topic ORDER BY posts DESC, id
        LIMIT {{limit:UInt32}}"""
    rows = scope.rows(store, query, period, limit=limit)
    described = topics.own_descriptions(store, [row["id"] for row in rows])
    return [described.get(row["id"], {"label": ""}) | row | {"tally": Tally.of(row)} for row in rows]


def stories_of(store: Store, found: list[Row], limit: int) -> list[Row]:
    """Of rows of `topics_in`: their stories' descriptions, largest first, each with its `parts` and their `tally`."""
    parts = defaultdict[int, list[Row]](list)
    for topic in found:
        parts[topic["story"]].append(topic)
    tallies = {story: Tally.total(topic["tally"] for topic in own) for story, own in parts.items()}
    ranked = sorted(parts, key=lambda story: (-tallies[story].posts, story))[:limit]
    described = stories.described(store, ranked)
    return [described[s] | {"parts": parts[s], "tally": tallies[s]} for s in ranked if s in described]
