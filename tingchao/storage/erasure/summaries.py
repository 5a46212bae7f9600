"""Erases the summaries whose post is gone. A summary is a quotation, so it does not outlive its post as a label may."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from tingchao.storage.erasure.operands import operands
from tingchao.storage.mutations import mutate
from tingchao.storage.store import Row, Store, in_chunks, look_up
from tingchao.text.folding import fold

_IN_BRACKETS = re.compile(r"\([^()]*\)")
_OLDER = "SELECT topic FROM placement_rows WHERE created_at < toDateTime({before:UInt32})"
# Every version, committed or not, with the topics whose posts it may quote.
_SUMMARIES = """SELECT 'topic_rows' AS holder, id, summary, [id] AS topics FROM topic_rows
    WHERE summary != '' AND id IN ($topics)
    UNION DISTINCT SELECT 'story_rows', id, summary, topics
    FROM (SELECT id, summary FROM story_rows WHERE summary != '') AS quoting JOIN (
        SELECT story AS id, arraySort(groupUniqArray(topic)) AS topics FROM story_lineage_rows
        WHERE topic != 0 AND story IN (SELECT story FROM story_lineage_rows WHERE topic IN ($topics)) GROUP BY id
    ) AS held USING (id)"""
_TEXTS = """WITH held AS (
        SELECT DISTINCT created_at, id, topic FROM placement_rows
        WHERE topic IN {keys:Array(UInt64)} AND created_at >= toDateTime({before:UInt32}))
    SELECT id, topic, text FROM (
        SELECT created_at, id, text FROM post_rows
        WHERE text != '' AND (created_at, id) IN (SELECT created_at, id FROM held)
    ) AS written JOIN held USING (created_at, id)"""


def erase_summaries(store: Store, topics: list[int], remains: Mapping[str, str]) -> None:
    """Those of these topics and of their stories. `remains` is what will be left of each text that changes."""
    found = look_up(store, _SUMMARIES.replace("($topics)", "{keys:Array(UInt64)}"), topics)
    _erase_unquoted(store, found, remains, before=0)


def erase_older_summaries(store: Store, before: int) -> None:
    _erase_unquoted(store, store.rows(_SUMMARIES.replace("$topics", _OLDER), before=before), {}, before)


def _erase_unquoted(store: Store, summaries: Iterable[Row], remains: Mapping[str, str], before: int) -> None:
    """A summary stays only if it stands in a text that stays. One that a newer post repeats is that post's too."""
    doubtful: set[tuple[str, str]] = set()
    letters_by_topic: defaultdict[int, dict[tuple[str, str], str]] = defaultdict(dict)
    for row in summaries:
        doubtful.add(key := (row["holder"], f"{row['id']} {row['summary']}"))
        for topic in row["topics"]:
            letters_by_topic[topic][key] = _letters(fold(row["summary"])) or fold(row["summary"])
    for chunk in in_chunks(letters_by_topic):
        for post in store.stream(_TEXTS, keys=chunk, before=before):
            if sought := {key: each for key, each in letters_by_topic[post["topic"]].items() if key in doubtful}:
                # A quotation leaves out marks, spaces and perhaps a credit in brackets.
                text = fold(remains.get(post["id"], post["text"]))
                forms = f"{_letters(text)} {_letters(_IN_BRACKETS.sub('', text))} {text}"
                doubtful -= {key for key, letters in sought.items() if letters in forms}
    for table in ("topic_rows", "story_rows"):
        if lines := [line for holder, line in doubtful if holder == table]:
            with operands(store, lines) as gone:
                mutate(store, table, f"UPDATE summary = '' WHERE has({gone}, concat(toString(id), ' ', summary))")


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
