"""Where a scope's posts began, whom they cite, who wrote them, and who reposted whom."""

from collections import Counter
from dataclasses import dataclass

from tingchao.storage.parents import CHAIN, parents_query
from tingchao.storage.read import posts
from tingchao.storage.read.periods import POST_IN_PERIOD, Period
from tingchao.storage.read.scopes import Scope
from tingchao.storage.store import COMMITTED, Row, Store, look_up
from tingchao.text.citations import CITATIONS, CLUES, VAGUE, VIDEO

MOST_REPOSTS = 200_000  # the earliest
_CITED = ", ".join(f"extractAll(raw_text, {{citation{number}:String}})" for number in range(len(CITATIONS)))


@dataclass(frozen=True)
class Census:
    posts: int
    authors: int
    answers: int  # comments
    reposts: int
    with_followers: int  # posts whose file said so
    with_verified: int
    first: Row | None  # of those that still have their words
    first_verified: Row | None
    regions: Counter[str]
    emotions: Counter[str]
    marks: Counter[str]


def census_of(store: Store, scope: Scope, period: Period) -> Census:
    counted = {"regions": "region", "emotions": "emotion", "marks": "mark"}
    maps = ", ".join(f"sumMapIf([ifNull({c}, '')], [toUInt64(1)], {c} IS NOT NULL) AS {n}" for n, c in counted.items())
    query = f"""SELECT count() AS posts, uniqExact(author) AS authors, {maps},
            countIf(parent IS NOT NULL AND repost_of IS NULL AND empty(chain)) AS answers,
            countIf(repost_of IS NOT NULL OR notEmpty(chain)) AS reposted,
            count(followers) AS with_followers, count(verified) AS with_verified,
            minIf((created_at, id), raw_text != '').2 AS first,
            minIf((created_at, id), raw_text != '' AND ifNull(verified, false)).2 AS first_verified
        FROM {scope.posts()}"""
    (row,) = scope.rows(store, query, period)
    found = posts.by_id(store, [row[name] for name in ("first", "first_verified") if row[name]])
    row |= {name: Counter(dict(zip(*row[name], strict=True))) for name in counted}
    row |= {name: found.get(row[name]) for name in ("first", "first_verified")}
    return Census(reposts=row.pop("reposted"), **row)


def cited_sources(store: Store, scope: Scope, period: Period, limit: int) -> list[Row]:
    """Each `source` with the `posts` that cite it and the first of those, most cited first.

    A video's caption names whoever uploaded it, so it is a citation only where several accounts carry it.
    """
    query = f"""SELECT source, count() AS posts, min(created_at) AS first_at, argMin(id, (created_at, id)) AS first_post
        FROM (
            SELECT id, created_at, author, raw_text, arrayConcat({_CITED}) AS named FROM {scope.posts()}
            WHERE multiSearchAny(raw_text, {{clues:Array(String)}}))
        ARRAY JOIN arrayDistinct(arrayConcat(named, extractAll(raw_text, {{video:String}}))) AS source
        WHERE source != ifNull(author, '') AND NOT match(source, {{vague:String}})
        GROUP BY source HAVING max(has(named, source)) OR uniqExact(ifNull(author, id)) > 1
        ORDER BY posts DESC, first_at, source LIMIT {{limit:UInt32}}"""
    patterns = {f"citation{number}": pattern for number, pattern in enumerate(CITATIONS)}
    return scope.rows(store, query, period, limit=limit, clues=list(CLUES), video=VIDEO, vague=VAGUE, **patterns)


def leading_accounts(store: Store, scope: Scope, period: Period, limit: int) -> list[Row]:
    """By the `reactions` that Weibo counted on their posts, then by followers, then by posts. Adverts are left out."""
    query = f"""SELECT assumeNotNull(author) AS account, count() AS posts, min(created_at) AS first_at,
            sum(ifNull(p.reposts, 0) + ifNull(p.comments, 0) + ifNull(p.likes, 0)) AS reactions,
            max(p.followers) AS followers, max(p.verified) AS verified
        FROM {scope.posts()} AS p WHERE author IS NOT NULL AND mark IS NULL GROUP BY account
        ORDER BY reactions DESC, ifNull(followers, 0) DESC, posts DESC, first_at, account LIMIT {{limit:UInt32}}"""
    return scope.rows(store, query, period, limit=limit)


def reposts_in(store: Store, scope: Scope, period: Period) -> list[Row]:
    """Oldest first. `source` is the account that it directly reposts, and `links` the length of its chain."""
    among = f"{POST_IN_PERIOD} AND (created_at, id) IN (SELECT created_at, id FROM {scope.members})"
    reposts = f"""SELECT id, created_at, author, followers, verified, original_author, names,
            coalesce(parent, nullIf(chained_to, ''), if(empty(names), repost_of, NULL)) AS direct
        FROM (
            SELECT id, created_at, author, followers, verified, original_author, parent, repost_of, {CHAIN} AS names
            FROM post_rows WHERE {among} AND (repost_of IS NOT NULL OR notEmpty(names)) AND {COMMITTED}
            ORDER BY created_at, id LIMIT {MOST_REPOSTS}
        ) AS found LEFT JOIN ({parents_query(among)}) AS chained USING (id)"""
    query = f"""SELECT id, toUnixTimestamp(created_at) AS second, direct AS parent, author, followers, verified,
            arrayCount(name -> name != original_author, names) AS links, original_author,
            if(empty(names), '', names[1]) AS via FROM ({reposts}) ORDER BY created_at, id"""
    rows = scope.rows(store, query, period)
    known = {row["id"]: row for row in rows}
    known |= _accounts_of(store, list({row["parent"] for row in rows if row["parent"]} - set(known)))
    for row in rows:
        parent = known.get(row["parent"], {})
        row["source"] = parent.get("author") or row["via"] or row["original_author"]
        row["source_followers"], row["source_verified"] = parent.get("followers", -1), parent.get("verified", -1)
    return rows


def _accounts_of(store: Store, post_ids: list[str]) -> dict[str, Row]:
    query = f"SELECT id, author, followers, verified FROM post_rows WHERE id IN {{keys:Array(String)}} AND {COMMITTED}"
    return {row["id"]: row for row in look_up(store, query, post_ids)}
