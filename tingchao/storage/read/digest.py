"""What the posts of a topic or a story say in a period, and who wrote them."""

from dataclasses import dataclass

from tingchao.storage.read.periods import POST_IN_PERIOD, Period
from tingchao.storage.store import Row, Store

_WHOSE = f"is_listed AND topic IN {{topics:Array(UInt64)}} AND {POST_IN_PERIOD}"

# One pass over the topic's posts. Below 60 characters a post gains nothing by being short, or a bare hashtag would win.
_DIGEST = f"""
WITH countEqual(arrayMap(place -> place > 0, multiSearchAllPositions(lower(text), {{words:Array(String)}})), 1)
        / sqrt(greatest(lengthUTF8(text), 60)) AS typicality, text != '' AND mark IS NULL AS is_quotable,
    toInt64(ifNull(reposts, 0)) AS shares, toInt64(ifNull(comments, 0) + ifNull(likes, 0)) AS reactions
SELECT groupArraySortedIf({{most:UInt32}})((typicality = 0 OR mark IS NOT NULL, created_at, id), text != '').3 AS first,
    groupArraySortedIf({{most:UInt32}})((-typicality, id), is_quotable).2 AS typical,
    groupArraySortedIf({{most:UInt32}})((-shares, -reactions, id), is_quotable AND shares + reactions > 0).3 AS shared,
    sumMapIf([assumeNotNull(region)], [toUInt64(1)], region IS NOT NULL) AS by_region,
    sumMapIf([assumeNotNull(author)], [toUInt64(1)], [shares + reactions],
        {{authors:UInt32}} > 0 AND author IS NOT NULL) AS by_author
FROM (
    SELECT * FROM post_texts WHERE (created_at, id) IN (SELECT created_at, id FROM placement_rows WHERE {_WHOSE})
) AS p
JOIN (SELECT * FROM placements WHERE {_WHOSE}) AS e USING (created_at, id)"""
_RANKED = f"""
SELECT first, typical, shared,
    arraySort(r -> (-r.2, r.1), arrayZip(by_region.1, by_region.2)) AS regions, length(by_author.1) AS named_authors,
    arraySlice(arraySort(a -> (-a.3, -a.2, a.1), arrayZip(by_author.1, by_author.2, by_author.3)), 1,
        {{authors:UInt32}}) AS authors
FROM ({_DIGEST})"""


@dataclass(frozen=True)
class Digest:
    """Ids of posts, best first, and what the posts have in common. Posts without a text are in no list of ids."""

    first: list[str]  # the earliest; marked posts and strays, which have none of the keywords, come last
    typical: list[str]  # with the most keywords for their length
    shared: list[str]  # by reposts, and then by comments and likes; without the posts that have none
    regions: list[tuple[str, int]]  # with their posts
    authors: list[tuple[str, int, int]]  # with their posts, and those posts' reposts, comments and likes
    named_authors: int  # how many there are, of whom `authors` are the first

    @property
    def leading(self) -> list[str]:
        """The most shared posts, and then the most typical of the others."""
        return list(dict.fromkeys([*self.shared, *self.typical]))


def digest(store: Store, topic: Row, period: Period, most_posts: int, authors: int = 10) -> Digest:
    """It goes by the keywords that were counted in the posts, so an LLM's choice of keywords changes nothing."""
    return story_digest(store, [topic["id"]], topic["weighted_keywords"], period, most_posts, authors)


def story_digest(
    store: Store, topic_ids: list[int], words: list[str], period: Period, most_posts: int, authors: int = 0
) -> Digest:
    (row,) = store.rows(_RANKED, topics=topic_ids, words=words, most=most_posts, authors=authors, **period.bounds)
    return Digest(**row)
