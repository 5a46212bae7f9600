"""Whose words are where in a post: its writer's own, those of each link of its `//@name:` chain, and the original's."""

import re
from typing import NamedTuple

from tingchao.text.folding import HAN, HASHTAG
from tingchao.text.patterns import RarePattern

NAME = r"[\w\-·]{1,30}"
STOCK_PHRASE = RarePattern(
    "转轉快Rr分", r"(?<!\S)(?:[转轉][发發]微博|快转微博|[Rr]epost|分享[图圖]片|分享视频)[。.?]?(?!\S)"
)
EMOTICON = re.compile(rf"\[[{HAN}a-zA-Z]{{1,8}}\]|[\u2600-\u27bf\U0001f300-\U0001faff]")

_LINK_START = r"//\s?(?:<a [^<>]{0,2000}>)?[@＠]"
_LINK_HEAD = re.compile(rf"{_LINK_START}([^\s:：@<>/]{{1,40}})(?:</a>)?(?:\s?[:：]|\s)")
_LINK_END = re.compile(rf"{_LINK_START}|\s?(?:原始用户|转发内容|转发理由)[:：]|\Z")
_ORIGINAL_HEAD = re.compile(
    r"\s?原始用户[:：]\s?(\S{0,40}?)(?:\s{0,8}转发内容[:：]|\s|\Z)|\s?转发内容[:：]"
    r"|\A转发了\s@?(\S{1,40})\s{1,4}的微博[:：]|\ART @(\S{1,40}?):"
)
_REASON = re.compile("转发理由[:：]")
# An emoticon that a page drew as a picture stays.
_MARKUP = re.compile(r"<img\s[^<>]{0,500}?alt=.?(\[[^\]<>]{1,12}\])[^<>]{0,500}>|</?(?:a|span|br|img)\b[^<>]{0,2000}>")
_NOT_SAID = RarePattern(
    "ht回@O网展收查评转\u200b\ue000-\uf8ff",
    rf"(?:https?://|t\.cn/)[!-~]+|(?:回复\s?)?@{NAME}[:：]?|O?网页链接"
    r"|[展收][开起]全文[cd]?|查看图片|评论配图|转发理由[:：]|[\u200b\ue000-\uf8ff]",
)
_CAPTION = re.compile(rf"(?<![\w\-·]){NAME}的微博视频")
_MORE_THAN_FILLER = re.compile(rf"[^\W\da-zA-Z_]|{EMOTICON.pattern}|[a-zA-Z]\W{{1,3}}[a-zA-Z]")

Span = tuple[int, int]


class Quote(NamedTuple):
    """Someone else's words in a raw text."""

    span: Span  # with the heading that names them
    author: str  # empty if the text does not say
    words: str


def links(raw_text: str) -> list[Quote]:
    """The nearest first.

    >>> [(link.author, link.words) for link in links("同问//@苔痕:几点恢复//@北窗:路上小心")]
    [('苔痕', '几点恢复'), ('北窗', '路上小心')]
    """
    found = []
    for head in _LINK_HEAD.finditer(raw_text) if "//" in raw_text else ():
        end = next(_LINK_END.finditer(raw_text, head.end())).start()
        found.append(Quote((head.start(), end), head[1], raw_text[head.end() : end]))
    return found


def original(raw_text: str) -> Quote | None:
    """Where a crawler wrote the original into the repost's own field, after the reposter's words or before them.

    >>> original("转发理由:好 原始用户: 苔痕 转发内容:夜市开了")[1:], original("夜市开了转发理由:好")[1:]
    (('苔痕', '夜市开了'), ('', '夜市开了'))
    """
    if "转发" not in raw_text and "原始用户" not in raw_text and not raw_text.startswith("RT "):
        return None
    if head := _ORIGINAL_HEAD.search(raw_text):
        reason = _REASON.search(raw_text, head.end())
        end = reason.start() if reason else len(raw_text)
        return Quote((head.start(), end), "".join(head.groups("")), raw_text[head.end() : end])
    if (reason := _REASON.search(raw_text)) and raw_text[: reason.start()].strip():
        return Quote((0, reason.start()), "", raw_text[: reason.start()])
    return None


def unquoted(raw_text: str) -> str:
    """Without the chain and the original.

    >>> unquoted("同问//@苔痕:几点恢复"), unquoted("转发了 北窗 的微博:素面涨价了 转发理由:太贵")
    ('同问', '转发理由:太贵')
    """
    if quoted := original(raw_text):
        raw_text = raw_text[: quoted.span[0]] + raw_text[quoted.span[1] :]
    return raw_text[: chain[0].span[0]] if (chain := links(raw_text)) else raw_text


def own_words(raw_text: str, original_author: str | None = None) -> str:
    """What the writer says, with emoticons, and without hashtags, links, mentions or the original.

    Someone who passes on a comment, and adds at most a filler, makes it their own. A bare repost has no words.

    >>> own_words("#素面涨价#太贵了[怒]//@北窗:还好吧"), own_words("6//@北窗:还好吧"), own_words("转发微博")
    ('太贵了[怒]', '还好吧', '')
    >>> own_words("//@北窗:素面涨价了", original_author="北窗")
    ''
    """
    raw_text = _CAPTION.sub(" ", raw_text) if "微博视频" in raw_text else raw_text
    passed_on = [link.words for link in links(raw_text) if link.author != original_author] if "//" in raw_text else ()
    for words in (unquoted(raw_text), *passed_on):
        words = _MARKUP.sub(r"\1", words) if "<" in words else words
        said = STOCK_PHRASE.sub("", _NOT_SAID.sub(" ", HASHTAG.sub(" ", words))).strip()
        if _MORE_THAN_FILLER.search(said):
            return said
    return ""
