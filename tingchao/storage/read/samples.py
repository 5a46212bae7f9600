"""Bounded samples of posts: for trying a watch, and for viewpoints."""

from collections import defaultdict

from tingchao.storage.read.periods import Period
from tingchao.storage.read.scopes import Scope
from tingchao.storage.store import Row, Store, in_chunks


def first_posts(store: Store, topic_ids: list[int], period: Period, each: int) -> dict[int, list[Row]]:
    """Of each topic or candidate, oldest first. Marked posts and erased ones are left out."""
    found = defaultdict[int, list[Row]](list)
    for ids in in_chunks(topic_ids):
        scope = Scope("topic IN {topics:Array(UInt64)}", parameters={"topics": ids})
        chosen = (
            f"(SELECT * FROM {scope.members} WHERE mark IS NULL ORDER BY created_at, id LIMIT {{each:UInt32}} BY topic)"
        )
        query = f"""SELECT id, created_at, text, author, tone, topic FROM {scope.posts(chosen)} WHERE text != ''
            ORDER BY created_at, id"""
        for post in scope.rows(store, query, period, each=each):
            found[post["topic"]].append(post)
    return found


def newest_posts(store: Store, scope: Scope, period: Period, limit: int) -> list[Row]:
    """Without the marked ones. Each has its listed `topic` or None, and the count of `all_posts`."""
    chosen = f"""(SELECT *, count() OVER () AS all_posts FROM {scope.members} WHERE mark IS NULL
        ORDER BY created_at DESC, id LIMIT {{limit:UInt32}})"""
    query = f"""SELECT id, created_at, text, author, region, tone, if(is_listed, p.topic, NULL) AS topic, all_posts
        FROM {scope.posts(chosen)} AS p ORDER BY created_at DESC, id"""
    return scope.rows(store, query, period, limit=limit)


def even_sample(store: Store, scope: Scope, period: Period, limit: int) -> list[Row]:
    """The same posts always give the same sample. It leaves out those that are marked or have no words of their own."""
    chosen = f"""(SELECT * FROM {scope.members} WHERE mark IS NULL AND tone IS NOT NULL
        ORDER BY cityHash64(id) LIMIT {{limit:UInt32}})"""
    query = f"SELECT * EXCEPT author_key FROM {scope.posts(chosen)} WHERE raw_text != '' ORDER BY created_at, id"
    return scope.rows(store, query, period, limit=limit)
