"""The topics whose posts say some words, whatever their labels and keywords are."""

from tingchao.core.text_filter import TextFilter
from tingchao.storage.read.periods import ALL_TIME
from tingchao.storage.read.scopes import Scope
from tingchao.storage.store import Store, look_up

_LEAST_POSTS, _LEAST_SHARE = 2, 0.2  # fewer are passing mentions
_MOST_TOPICS = 3000  # as one parameter holds


def topics_saying(store: Store, words: str) -> dict[int, int]:
    """Each with the number of its posts that have all of the words."""
    if not words.strip():
        return {}
    scope = Scope.of_texts(store, TextFilter.of_words(words))
    query = f"""SELECT topic, count() AS posts FROM {scope.members} WHERE is_listed GROUP BY topic
        HAVING posts >= {_LEAST_POSTS} ORDER BY posts DESC, topic"""
    counts = {row["topic"]: row["posts"] for row in scope.rows(store, query, ALL_TIME)}
    query = "SELECT topic, posts FROM topic_sizes WHERE topic IN {keys:Array(UInt64)}"
    sizes = {row["topic"]: row["posts"] for row in look_up(store, query, counts)}
    return dict([pair for pair in counts.items() if pair[1] >= _LEAST_SHARE * sizes.get(pair[0], 0)][:_MOST_TOPICS])
