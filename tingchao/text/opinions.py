"""Finds the main things that a sample of posts says, and keeps reports and copies apart from them.

Posts are grouped by the words that they add to the subject. Each group is then worded by the one sentence of its posts
that says the most of what they share, so a viewpoint is always something that somebody wrote.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tingchao.text.folding import fold, hashtags, terms
from tingchao.text.keywords import worth
from tingchao.text.parts_of_speech import entry_of
from tingchao.text.reposts import EMOTICON, own_words, unquoted
from tingchao.text.sentences import sentences
from tingchao.text.words import Segmenter

MOST_VIEWPOINTS = 6
_QUOTATIONS = 3
_READ_LENGTH = 240
_SEEDS, _ROUNDS = 14, 6
_LEAST_POSTS, _LEAST_SHARE = 3, 0.03
_FIT, _SAME = 0.14, 0.33  # the cosine that a post needs with its group, and that at which two groups are one
_OTHER_TONE = 0.6  # what is left of that cosine for praise in a group of complaints, or the reverse
_COMMON_SHARE = 0.12  # a word that more posts use is a part of the subject
_WIDEST_SHARE = 0.25  # groups do not merge beyond it, or several views would read as one
_DEFINING = 0.85
_SHINGLE, _COPIED_LENGTH = 6, 25

_REPORTS = re.compile(
    r"^\W{0,4}【|记者|据\S{0,12}(?:报道|消息|介绍)|据悉|\d{1,2}月\d{1,2}日[上中下午晚间]{0,2}[，,]|近日[，,]|日前[，,]"
    r"|\d ?[比:：-] ?\d|当地时间|北京时间|编辑[：:]|来源[：:]"
)
_JUDGES = re.compile(
    "我|觉得|感觉|应该|不该|不能|希望|建议|支持|反对|凭什么|为什么|怎么|难道|真的|真是|简直|根本|其实|明明|就是|才是|还是|确实"
    "|太|别|没必要|值得|不如|必须|何必|只能|不是|与其|说白了|归根"
)
_FIGURES_OR_LIST = re.compile(r"\d[%年月票]|、.*、|^[^，]*、[^，]*$")
_NARRATES = re.compile(r"表示|发文|回应|通报|宣布|网友|热搜|\d[月日]|[：:]|引发|称|评论区|你们?怎么看|大家觉得")
_ANECDOTE = re.compile("我(?![们国]|觉得|感觉|认为|就?想|真|希望|支持|建议|也|都|不)|今天|昨天|明天|哈哈")
_LEANS = re.compile(
    "^(?:[他她它其但而也还又并且或再更却就才]|对此|随后|同时|另外|不过|可是|所以|因此|因为|然后|结果|毕竟|甚至)"
)


class Post(NamedTuple):
    raw_text: str
    tone: str
    engagement: int = 0


class Quotation(NamedTuple):
    post: int  # its place in the sample
    words: str


class Opinion(NamedTuple):
    posts: list[int]
    keywords: list[str]
    quotations: list[Quotation]  # the first words the opinion


class Opinions(NamedTuple):
    found: list[Opinion]  # largest first
    reports: list[int]  # news, and copies of a long text
    others: list[int]


def find_opinions(posts: Sequence[Post], segmenter: Segmenter) -> Opinions:
    said = [EMOTICON.sub(" ", own_words(post.raw_text))[:_READ_LENGTH] for post in posts]
    copies = _copies(said)
    is_report = [n in copies or _is_news(text, posts[n].tone) for n, text in enumerate(said)]
    own = [n for n in range(len(posts)) if not is_report[n]]
    space = _Space([said[n] for n in own], [tag for post in posts for tag in hashtags(post.raw_text)], segmenter)
    tones = np.array([(posts[n].tone == "positive") - (posts[n].tone == "negative") for n in own])
    found: list[Opinion] = []
    for rows in _groups(space.vectors, tones):
        members, centre = [own[row] for row in rows], space.vectors[rows].mean(axis=0)
        taken = [quotation.words for opinion in found for quotation in opinion.quotations]
        if quotations := _quotations(members, posts, said, centre, space, taken):
            found.append(Opinion(members, space.heaviest(centre), quotations))
    found = found[:MOST_VIEWPOINTS]
    others = set(own).difference(*(opinion.posts for opinion in found))
    return Opinions(found, [n for n in range(len(posts)) if is_report[n]], sorted(others))


def _is_news(text: str, tone: str) -> bool:
    """It has the manner of a report, or tells at length without any sign of a view."""
    signs = len(_REPORTS.findall(text))
    if signs > 1 or text.startswith("【"):
        return True
    return tone == "neutral" and "我" not in text and bool(signs or (len(text) > 50 and not _JUDGES.search(text)))


def _copies(texts: Sequence[str]) -> set[int]:
    """Those long texts of which most is also in two others. Many people write the same short thing by themselves."""
    letters = ["".join(filter(str.isalnum, text)) for text in texts]
    shingles = [{text[start : start + _SHINGLE] for start in range(len(text) - _SHINGLE + 1)} for text in letters]
    uses = Counter(shingle for own in shingles for shingle in own)
    return {
        number
        for number, own in enumerate(shingles)
        if len(own) >= _COPIED_LENGTH and 2 * sum(uses[shingle] > 2 for shingle in own) > len(own)
    }


class _Space:
    """TF-IDF over the words that several posts use. Those of the subject, which any view may have, weigh little."""

    def __init__(self, texts: Sequence[str], tags: Sequence[str], segmenter: Segmenter) -> None:
        self._segmenter = segmenter
        self._names = segmenter.find_names([*dict.fromkeys(tags), *texts[:150]])
        worded = [self._words(text) for text in texts]
        uses = Counter(word for words in worded for word in words)
        common_tags = " ".join(fold(tag) for tag, n in Counter(tags).items() if 5 * n > len(texts))
        self._columns = {word: column for column, word in enumerate(word for word in uses if uses[word] > 1)}
        self._weights = np.array(
            [
                np.log(len(texts) / uses[word])
                * min(_COMMON_SHARE * max(len(texts), 60) / uses[word], 1) ** 0.5
                * _telling(word)
                * (0.35 if word in common_tags else 1)
                * min(uses[word] / 5, 1)  # chance shares a word between two posts
                for word in self._columns
            ],
            np.float32,
        )
        self.vectors = self._vectors(worded)

    def vectors_of(self, texts: Sequence[str]) -> np.ndarray:
        return self._vectors(list(map(self._words, texts)))

    def heaviest(self, centre: np.ndarray) -> list[str]:
        words = list(self._columns)
        return [word for column in np.argsort(-centre)[:8] if len(word := words[column]) > 1 and centre[column]][:5]

    def _words(self, text: str) -> list[str]:
        lone = [token for token in self._segmenter.spaced(text).split() if len(token) == 1 and _telling(token)]
        return [word for word in dict.fromkeys([*self._segmenter.words(text, self._names), *lone]) if _telling(word)]

    def _vectors(self, worded: Sequence[Sequence[str]]) -> np.ndarray:
        vectors = np.zeros((len(worded), len(self._columns)), np.float32)
        for row, words in enumerate(worded):
            columns = [self._columns[word] for word in words if word in self._columns]
            vectors[row, columns] = self._weights[columns]
        # A text of one word is not as sure a match as a sentence, so its length is padded.
        return np.asarray(vectors / np.sqrt((vectors**2).sum(axis=1, keepdims=True) + 6))


def _telling(word: str) -> float:
    """A view is in its adjectives and verbs as much as in its nouns."""
    frequency, tag = entry_of(word)
    if len(word) == 1:
        return 0.7 if tag in ("a", "n") and frequency < 12_000 else 0.0
    return max(worth(word), 0.7 if tag[:1] in ("a", "i", "l", "v") and frequency < 8000 else 0.0)


def _groups(vectors: np.ndarray, tones: np.ndarray) -> list[np.ndarray]:
    """Spherical k-means in which a post may stay outside. It starts from the posts that have the most neighbours."""
    if not vectors.size:
        return []
    likeness, centres = vectors @ vectors.T, list[np.ndarray]()
    np.fill_diagonal(likeness, 0)
    is_near, is_free = likeness > _FIT, np.ones(len(vectors), bool)
    while len(centres) < _SEEDS and (pull := (likeness * is_near) @ is_free * is_free).max() > 0:
        members = is_near[seed := int(pull.argmax())] & is_free
        members[seed] = True
        centres.append(members)
        is_free &= ~members
    groups, least = [np.flatnonzero(members) for members in centres], max(_LEAST_POSTS, _LEAST_SHARE * len(vectors))
    for round_number in range(_ROUNDS):
        groups = _regrouped(_merged([rows for rows in groups if len(rows) > 1], vectors), vectors, tones)
        if round_number >= _ROUNDS // 2:
            groups = [rows for rows in groups if len(rows) >= least]
    return sorted(_joined_by_word(groups, vectors > 0), key=len, reverse=True)


def _joined_by_word(groups: list[np.ndarray], has_word: np.ndarray) -> list[np.ndarray]:
    """A widely held view falls apart by its phrasings. They have a word in nearly every post that others lack."""
    for column in np.flatnonzero(has_word.mean(axis=0) > _COMMON_SHARE).tolist():
        has = has_word[:, column]
        alike = [rows for rows in groups if has[rows].mean() >= _DEFINING]
        if len(alike) > 1 and has[joined := np.concatenate(alike)].sum() >= _DEFINING * has.sum() and has.mean() < 0.5:
            groups = [rows for rows in groups if has[rows].mean() < _DEFINING] + [joined]
    return groups


def _merged(groups: list[np.ndarray], vectors: np.ndarray) -> list[np.ndarray]:
    kept: list[np.ndarray] = []
    for rows in sorted(groups, key=len, reverse=True):
        cosines = [_unit(vectors[rows].sum(axis=0)) @ _unit(vectors[other].sum(axis=0)) for other in kept]
        place = int(np.argmax(cosines)) if kept else 0
        is_wide = kept and len(kept[place]) + len(rows) > _WIDEST_SHARE * len(vectors)
        is_twin = kept and len(_leading(vectors[rows]) & _leading(vectors[kept[place]])) > 1
        if kept and cosines[place] >= (2 * _SAME if is_wide else _SAME / 2 if is_twin else _SAME):
            kept[place] = np.r_[kept[place], rows]
        else:
            kept.append(rows)
    return kept


def _leading(vectors: np.ndarray) -> set[int]:
    return set(np.argsort(-vectors.sum(axis=0))[:4].tolist())


def _regrouped(groups: list[np.ndarray], vectors: np.ndarray, tones: np.ndarray) -> list[np.ndarray]:
    fits = np.zeros((len(vectors), len(groups) + 1))
    fits[:, -1] = _FIT
    for column, rows in enumerate(groups):
        # Only words that several members share, and the commonest above all. Else the largest group draws in all.
        centre = _unit((vectors[rows].sum(axis=0) * ((vectors[rows] > 0).sum(axis=0) > 1)) ** 1.5)
        leaning = np.sign(tones[rows].sum())
        fits[:, column] = vectors @ centre * np.where(tones * leaning < 0, _OTHER_TONE, 1)
    best = fits.argmax(axis=1)
    return [np.flatnonzero(best == column) for column in range(len(groups))]


def _unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9))


def _quotations(
    members: list[int], posts: Sequence[Post], said: list[str], centre: np.ndarray, space: _Space, taken: list[str]
) -> list[Quotation]:
    """Each is from another post, in its writer's own words and of the group's tone if it can be."""
    tones = Counter(posts[n].tone for n in members)
    options = [
        Quotation(n, sentence.text + sentence.ending[:1].rstrip("】"))
        for n in members
        for sentence in sentences(EMOTICON.sub("\n", unquoted(posts[n].raw_text)), 6)
        if len(sentence.text) <= 70
    ]
    fits = space.vectors_of([option.words for option in options]) @ _unit(centre)
    pairs = Counter(pair for n in members for pair in set(terms(fold(said[n]))))
    merits = [
        fit
        * _echo(option.words, pairs)
        * _form(option.words)
        * (0.6 + 0.4 * tones[post.tone] / max(tones.values()))
        * (1 + post.engagement) ** 0.02
        for option, fit in zip(options, fits.tolist(), strict=True)
        for post in [posts[option.post]]
    ]
    chosen: list[Quotation] = []
    for merit, option in sorted(zip(merits, options, strict=True), reverse=True):
        quoted = [*taken, *(quotation.words for quotation in chosen)]
        is_new = all(len(set(option.words) & set(other)) < 0.7 * len(set(option.words)) for other in quoted)
        if merit > 0 and is_new and all(option.post != quotation.post for quotation in chosen):
            chosen.append(option)
            if len(chosen) == _QUOTATIONS:
                break
    return chosen


def _echo(sentence: str, pairs: Counter[str]) -> float:
    """How much of its wording the group's other posts use too. A personal aside has little."""
    own = terms(fold(sentence))
    return sum(math.log(max(pairs[pair], 1)) for pair in own) / max(len(own), 1) + 0.1


def _form(sentence: str) -> float:
    """How well it stands alone as a view."""
    form = min(len(sentence) / 18, 1) * min(40 / len(sentence), 1)
    form *= 1.9 if _JUDGES.search(sentence) else 1
    form *= 0.4 if _REPORTS.search(sentence) or _FIGURES_OR_LIST.search(sentence) else 1
    form *= 0.6 if _ANECDOTE.search(sentence) else 0.8 if sentence.endswith(("？", "?")) else 1
    return form * (0.6 if _NARRATES.search(sentence) else 1) * (0.7 if _LEANS.match(sentence) else 1)
