"""Chooses the one post that a message quotes, and the words that it shows of it."""

from collections.abc import Iterable
from typing import NamedTuple

from tingchao.storage.store import Row
from tingchao.text.display import excerpt
from tingchao.text.sentences import sentences

LENGTH = 80  # four lines of a phone
_TELLING = 15  # characters; a shorter quotation seldom says anything


class Quotation(NamedTuple):
    words: str
    post: Row


def choose_quotation(posts: Iterable[Row], said: Iterable[str]) -> Quotation | None:
    """From the most shared post that has whole sentences to add to what the message has `said`. Else the earliest."""
    known = [text.rstrip("。！？.!?") for text in said if text]
    options = [(_opening(post["text"], known), post) for post in posts if post["text"] and not post["mark"]]
    if not options:
        return None
    words, post = max(options, key=lambda option: (min(len(option[0]), _TELLING), _engagement(option[1])))
    return Quotation(words or excerpt(post["text"], LENGTH), post)


def _opening(text: str, known: list[str]) -> str:
    """As many of its sentences in a row as fit, from the first that is not known."""
    words = ""
    for sentence in sentences(text):
        whole = sentence.text + (sentence.ending.rstrip("】") or " ")
        if any(sentence.text in other for other in known) or len(words + whole) > LENGTH:
            if words:
                break
        else:
            words += whole
    return words.rstrip()


def _engagement(post: Row) -> int:
    return sum(post[count] or 0 for count in ("reposts", "comments", "likes"))
