"""A set of posts that an analyst asks about: those of some topics, those with some words, or one post's reposts."""

from dataclasses import dataclass, field

from tingchao.core.emotions import JUDGED_LENGTH
from tingchao.core.text_filter import TextFilter
from tingchao.storage.read.periods import POST_IN_PERIOD, Period
from tingchao.storage.store import COMMITTED, Row, Store
from tingchao.storage.word_index import shortlist

_OF_TONE = f"(created_at, id) IN (SELECT created_at, id FROM placement_rows WHERE {POST_IN_PERIOD} AND tone = $tone)"
_MOST_CLUES = 8  # each costs a query
_MOST_BLOCKS = 4000  # which is as many as one parameter holds


@dataclass(frozen=True)
class Scope:
    """Each part is SQL, and `parameters` are theirs."""

    placed: str = "1"  # a condition on `placements`
    written: str = ""  # one on `post_rows`
    parameters: Row = field(default_factory=dict)

    @classmethod
    def of_topics(cls, topic_ids: list[int]) -> "Scope":
        return cls("is_listed AND topic IN {topics:Array(UInt64)}", parameters={"topics": topic_ids})

    @classmethod
    def of_post(cls, post_id: str) -> "Scope":
        """The post, its reposts, and its comments with the answers to them."""
        written = """(id = {post:String} OR repost_of = {post:String} OR parent = {post:String}
            OR parent IN (SELECT id FROM reply_rows WHERE anchor = {post:String}))"""
        return cls(written=written, parameters={"post": post_id})

    @classmethod
    def of_texts(cls, store: Store, wanted: TextFilter) -> "Scope":
        lowered = "lowerUTF8(text)" if wanted.has_case else "text"  # lowering costs more than matching
        text = f"replaceRegexpAll({lowered}, {{blanked:String}}, '   ')" if wanted.blanked else lowered
        parameters: Row = {f"wanted{number}": pattern for number, pattern in enumerate(wanted.wanted)}
        conditions = [f"match({text}, {{{name}:String}})" for name in parameters]
        conditions += [f"NOT match({lowered}, {{unwanted:String}})"] * bool(wanted.unwanted)
        if wanted.unless_negative:
            is_negative = _OF_TONE.replace("$tone", "'negative'")
            conditions.append(f"(match({text}, {{stricter:String}}) OR {is_negative})")
        if wanted.unless_tone:
            has_tone = _OF_TONE.replace("$tone", "{unless_tone:String}")
            unjudged = f"substringUTF8({lowered}, {JUDGED_LENGTH + 1})"
            conditions.append(f"(match({unjudged}, {{wanted0:String}}) OR NOT ({has_tone}))")
        if 0 < len(wanted.clues) <= _MOST_CLUES:
            lists = [shortlist(store, clue) for clue in wanted.clues]
            blocks = {block for each in lists for block in (*each.holes, *(block for _, block in each.likely))}
            if len(blocks) <= _MOST_BLOCKS:
                conditions.insert(0, "(block IN {blocks:Array(UInt32)} OR block >= {unindexed_from:UInt32})")
                parameters |= {"blocks": sorted(blocks), "unindexed_from": min(each.unindexed_from for each in lists)}
        rules = {"blanked": wanted.blanked, "unwanted": wanted.unwanted, "unless_tone": wanted.unless_tone}
        rules["stricter"] = wanted.unless_negative
        return cls("1", " AND ".join(conditions), parameters | {name: rule for name, rule in rules.items() if rule})

    @property
    def members(self) -> str:
        """A subquery of the period's rows of `placements`."""
        among = f" AND (created_at, id) IN ({self._keys})" if self.written else ""
        return f"(SELECT * FROM placements WHERE {POST_IN_PERIOD} AND {self.placed}{among})"

    def posts(self, members: str | None = None) -> str:
        """A subquery of those rows, or of some of them, together with their rows of `post_texts`."""
        # These have all that the posts have ever been in, which the join then narrows. They are far quicker to find.
        ever = f"SELECT created_at, id FROM placement_rows WHERE {POST_IN_PERIOD} AND {self.placed}"
        keys = f"SELECT created_at, id FROM {members}" if members else self._keys if self.written else ever
        return f"""(SELECT * FROM (
            SELECT * FROM post_texts
            WHERE {POST_IN_PERIOD} AND (created_at, id) IN ({keys})
        ) AS texts JOIN {members or self.members} AS placed USING (created_at, id))"""

    def rows(self, store: Store, query: str, period: Period, **parameters: object) -> list[Row]:
        return store.rows(query, **self.parameters, **period.bounds, **parameters)

    @property
    def _keys(self) -> str:
        return f"SELECT created_at, id FROM post_rows WHERE {POST_IN_PERIOD} AND {self.written} AND {COMMITTED}"
