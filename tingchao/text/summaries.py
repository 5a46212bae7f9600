"""The one sentence of a topic's posts that best says what happened."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from tingchao.text.folding import body, fold, hashtags
from tingchao.text.sentences import Sentence, sentences

MAX_LENGTH = 110
_GOOD_LENGTH = 45  # a longer sentence must earn its room
_POSTS_READ, _SENTENCES_OF_A_POST = 7, 4
_OPENING = 160  # characters, by which the posts to read are chosen
_GOOD_ENOUGH = 0.8
_ELLIPSIS = re.compile(r"…+|\.{3,}")
_MANNERS = [  # what a sentence's score is multiplied by
    (re.compile(pattern), factor)
    for pattern, factor in [
        (r"\d日|近日|日前|今[日天晚]|昨[日天晚]|当地时间", 1.3),  # it reports
        ("宣布|发布|回应|通报|表示|发文|官宣|发生|曝|称|战胜|不敌|引发|引热议|显示", 1.2),
        ("(?<![自])我(?![国市省军方校院司])|你|咱|俺", 0.5),  # it chats
        ("[啊呀吧嘛啦哦呢吗哈呜]|真的|真是|简直|感觉|觉得|希望|期待|宝宝|卧槽|好[好帅美看喜]|太.{1,3}了", 0.6),
        ("热搜|话题|刷到|看到|看完|没有?想到", 0.7),
        ("[^，、：；, ]{40}", 0.5),  # it is a string of tags
        (  # it leans on the sentence before
            "^(?:[他她它这那其但而也还又并且或再更却就]|对此|随后|此前|此外|同时|另外|不过|可是|所以|因此|因为|然后|如果|虽然"
            "|原来|结果|最后|目前|如今|该|此次|本次|同日|当天|有的|不是|不少|很多|从)",
            0.55,
        ),
    ]
]
_BEST_FORM = math.prod(factor for _, factor in _MANNERS if factor > 1)


class Summary(NamedTuple):
    text: str
    post: int  # its place among the texts


def choose_summary(texts: Sequence[str], weights: Mapping[str, float], label: str, current: str = "") -> Summary | None:
    """The sentence that holds most of the weighted words, reads like a report and adds to the label.

    None if there is no sentence, or if the `current` one is nearly as good.

    >>> posts = ["#云澜暴雨#我的鞋湿了", "#云澜暴雨#2日，云澜遭遇暴雨，地铁2号线停运。（记者 林舟）"]
    >>> choose_summary(posts, {"云澜": 1, "暴雨": 1, "地铁": 0.5}, "云澜暴雨")
    Summary(text='2日，云澜遭遇暴雨，地铁2号线停运。', post=1)
    """

    def promise(post: int) -> float:
        return _weight_in(body(texts[post])[:_OPENING].lower(), weights) * (1.3 if "。" in texts[post] else 1)

    best, best_score, said = None, merit(current, weights, label) / _GOOD_ENOUGH, set(fold(label))
    for rank, post in enumerate(sorted(range(len(texts)), key=promise, reverse=True)):
        if rank >= _POSTS_READ and best_score:
            break
        for sentence, folded, earliness in _quotable(texts[post]):
            score = earliness * _weight_in(folded, weights)
            if (
                score * _BEST_FORM > best_score
                and (score := score * _form(sentence) * _novelty(folded, said)) > best_score
            ):
                best, best_score = Summary(_closed(sentence), post), score
    if best or current:
        return best
    # People also end a whole sentence with an ellipsis, which is otherwise taken for a cut.
    trailing = ((post, said) for post, text in enumerate(texts) for said, *_ in _quotable(_ELLIPSIS.sub("\n", text)))
    tags = (Summary(tags[0], post) for post, tags in enumerate(map(hashtags, texts)) if tags)
    return next(chain(tags, (Summary(f"{said.text}……", post) for post, said in trailing)), None)


def led_by(subject: str, weights: Mapping[str, float]) -> dict[str, float]:
    """These weights, with more for the subject: a summary should name it."""
    return {**weights, subject: weights.get(subject, 0) + sum(weights.values()) / 6} if subject else dict(weights)


def merit(summary: str, weights: Mapping[str, float], label: str) -> float:
    """The score that a summary has under these weights, as the opening of a post."""
    said = set(fold(label))
    opening = _quotable(summary)[:1]
    return sum(
        _form(sentence) * _weight_in(folded, weights) * _novelty(folded, said) for sentence, folded, _ in opening
    )


def _weight_in(folded: str, weights: Mapping[str, float]) -> float:
    return sum([weight for word, weight in weights.items() if word in folded], 1e-9)


def _novelty(folded: str, said: set[str]) -> float:
    return min(len(set(filter(str.isalnum, folded)) - said) / 12, 1) ** 2 + 1e-3


@lru_cache(maxsize=8192)  # a topic's sample is read again each time that it gains a post
def _quotable(excerpt: str) -> list[tuple[Sentence, str, float]]:
    """Each sentence, its folded text, and a weight for coming early."""
    return [
        (sentence, fold(sentence.text), 0.92**place)
        for place, sentence in enumerate(sentences(excerpt, _SENTENCES_OF_A_POST))
        if len(sentence.text) <= MAX_LENGTH
    ]


def _closed(sentence: Sentence) -> str:
    marks = sentence.ending.rstrip("】")
    return sentence.text + marks[:1] + marks[1:].lstrip("。！？!?")


@lru_cache(maxsize=8192)
def _form(sentence: Sentence) -> float:
    text, mark = sentence.text, sentence.ending[:1]
    form = 1.0 if mark in ("。", "】", ".") else 0.35 if mark in ("？", "?") else 0.7
    form *= min(len(text) / 20, 1) * min(_GOOD_LENGTH / len(text), 1) ** 0.6
    for pattern, factor in _MANNERS:
        if pattern.search(text):
            form *= factor
    return float(form)
