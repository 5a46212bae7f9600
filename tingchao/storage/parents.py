"""The query that gives a repost its direct parent. It runs when posts are read, so their order of arrival is no matter.

The parent is the latest earlier post that the first name of the chain wrote on the same original. Where a file does
not name originals, that post must begin with the words which the chain quotes.
"""

from tingchao.storage.store import COMMITTED

_LINK = r"//\\s?(?:<a [^<>]*>)?[@＠]([^\\s:：@<>/]{1,40})(?:</a>)?(?:\\s?[:：]|\\s)"  # as in text/reposts.py
CHAIN = f"extractAll(raw_text, '{_LINK}')"  # the names, the nearest first
_QUOTED = f"extractGroups(raw_text, '{_LINK}(.*)')[2]"
_OPENING = r"leftUTF8(replaceRegexpAll(splitByString('//', ifNull({}, ''))[1], '\\s', ''), 8)"


def parents_query(among: str = "1") -> str:
    """The `id` and the `chained_to` of the posts that meet the condition, have a chain, and name no parent."""
    children = f"""SELECT id, created_at, {CHAIN}[1] AS via, ifNull(repost_of, {_OPENING.format(_QUOTED)}) AS clue
        FROM post_rows WHERE parent IS NULL AND {among} AND position(raw_text, '//') > 0
            AND via != '' AND {COMMITTED}"""
    return f"""SELECT id, earlier AS chained_to FROM ({children}) AS child JOIN (
            SELECT id AS earlier, created_at AS earlier_at, author AS via,
                arrayJoin([ifNull(repost_of, id), {_OPENING.format("raw_text")}]) AS clue
            FROM post_rows WHERE author IN (SELECT via FROM ({children})) AND {COMMITTED}
        ) AS candidate USING (via, clue) WHERE earlier_at <= created_at AND earlier != id
        ORDER BY earlier_at DESC, earlier DESC LIMIT 1 BY id"""
