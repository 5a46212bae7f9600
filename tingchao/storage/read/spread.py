"""Where a scope's posts began, whom they cite, who wrote them, and who reposted whom."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from tingchao.storage.parents import CHAIN, parents_query
from tingchao.storage.read import posts
from tingchao.storage.read.periods import POST_IN_PERIOD, Period
from tingchao.storage.read.scopes import Scope
from tingchao.storage.store import COMMITTED, Row, Store, look_up
from tingchao.text.citations import CITATIONS, CLUES, VAGUE, VIDEO

MOST_REPOSTS = 200_000  # the earliest
_CITED = ", ".join(f"extractAll(citing, {{citation{number}:String}})" for number in range(len(CITATIONS)))
_COUNTED = {"regions": "region", "emotions": "emotion", "marks": "mark"}
_ACCOUNT = ("account", "posts", "first_at", "reactions", "followers", "verified")
_MAPS = ", ".join(f"sumMapIf([ifNull({c}, '')], [toUInt64(1)], {c} IS NOT NULL) AS by_{c}" for c in _COUNTED.values())
_BY_AUTHOR = f"""
WITH if(multiSearchAny(raw_text, {{clues:Array(String)}}), raw_text, '') AS citing, arrayConcat({_CITED}) AS named,
    arrayFilter(source -> source != ifNull(author, '') AND NOT match(source, {{vague:String}}),
        arrayDistinct(arrayConcat(named, extractAll(citing, {{video:String}})))) AS cited
SELECT author, count() AS written, {_MAPS},
    countIf(parent IS NOT NULL AND repost_of IS NULL AND empty(chain)) AS answered,
    countIf(repost_of IS NOT NULL OR notEmpty(chain)) AS passed_on,
    count(followers) AS told_followers, count(verified) AS told_verified,
    minIfState((created_at, id), raw_text != '') AS earliest,
    minIfState((created_at, id), raw_text != '' AND ifNull(verified, false)) AS earliest_verified,
    groupArrayArray(arrayMap(source -> (source, has(named, source), ifNull(author, id), created_at, id), cited))
        AS own_citations,
    countIf(mark IS NULL) AS unmarked, minIf(created_at, mark IS NULL) AS first_at,
    sumIf(toInt64(ifNull(reposts, 0)) + ifNull(comments, 0) + ifNull(likes, 0), mark IS NULL) AS reactions,
    maxIf(followers, mark IS NULL) AS most_followers, maxIf(verified, mark IS NULL) AS is_verified
FROM $posts GROUP BY author"""
_CENSUS = f"""
SELECT sum(written) AS posts, count(author) AS authors, sum(answered) AS answers, sum(passed_on) AS reposted,
    {", ".join(f"sumMap(by_{column}) AS {name}" for name, column in _COUNTED.items())},
    sum(told_followers) AS with_followers, sum(told_verified) AS with_verified,
    minIfMerge(earliest).2 AS first, minIfMerge(earliest_verified).2 AS first_verified,
    groupArrayArray(own_citations) AS citations,
    groupArraySortedIf({{listed:UInt32}})(
        (-reactions, -ifNull(most_followers, 0), -toInt64(unmarked), first_at,
            (assumeNotNull(author), unmarked, first_at, reactions, most_followers, is_verified)),
        author IS NOT NULL AND unmarked > 0) AS accounts
FROM ({_BY_AUTHOR})"""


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
    sources: list[Row]  # each `source` with the `posts` that cite it and the first of those, most cited first
    accounts: list[Row]  # by the `reactions` to their posts, then by followers, then by posts; without adverts


def census_of(store: Store, scope: Scope, period: Period, listed: int) -> Census:
    """In one pass over the posts, since finding and reading them costs more than all that is counted."""
    patterns = {f"citation{number}": pattern for number, pattern in enumerate(CITATIONS)}
    query = _CENSUS.replace("$posts", scope.posts())
    (row,) = scope.rows(store, query, period, listed=listed, clues=list(CLUES), video=VIDEO, vague=VAGUE, **patterns)
    found = posts.by_id(store, [row[name] for name in ("first", "first_verified") if row[name]])
    row |= {name: Counter(dict(zip(*row[name], strict=True))) for name in _COUNTED}
    row |= {name: found.get(row[name]) for name in ("first", "first_verified")}
    accounts = [dict(zip(_ACCOUNT, ranked[-1], strict=True)) for ranked in row.pop("accounts")]
    sources = _cited_sources(row.pop("citations"))[:listed]
    return Census(reposts=row.pop("reposted"), accounts=accounts, sources=sources, **row)


def _cited_sources(citations: list[tuple[str, bool, str, datetime, str]]) -> list[Row]:
    """A video's caption names whoever uploaded it, so it is a citation only where several accounts carry it."""
    by_source = defaultdict[str, list[tuple[datetime, str, bool, str]]](list)
    for source, is_named, author, created_at, post in citations:
        by_source[source].append((created_at, post, is_named, author))
    sources = [
        {"source": source, "posts": len(citing), "first_at": min(citing)[0], "first_post": min(citing)[1]}
        for source, citing in by_source.items()
        if any(is_named for _, _, is_named, _ in citing) or len({author for *_, author in citing}) > 1
    ]
    return sorted(sources, key=lambda row: (-row["posts"], row["first_at"], row["source"]))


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
