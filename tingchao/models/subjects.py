"""How relevant each topic is to a subject, such as 自然灾害, that its posts may never name.

Static vectors choose the topics that are worth a look, and a transformer compares their labels and keywords with the
subject. The surest of them then lend it their words and their field, which finds the topics that a label hides. The
numbers were chosen on the tuning stream, with MiniLM.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tingchao.core.watch import TOPIC_THRESHOLD
from tingchao.models.encoders import Encoder, StaticEncoder, unit_rows
from tingchao.models.minilm import MiniLm
from tingchao.text.folding import body, fold
from tingchao.text.parts_of_speech import entry_of
from tingchao.text.word_table import dictionary_table
from tingchao.text.words import Segmenter

_LOOKS = (50, 25, 25)  # topics that the transformer reads in each round
_UNREAD = 0.1  # the score of any other
_LITERAL, _STORY, _LEXICAL, _FIELD = 0.5, 0.3, 3.0, 0.1  # the weights of the parts of a score
_ANCHORS, _ANCHOR_FROM, _ANCHOR_SURE = 6, 0.42, 0.57
_MOST_OVERLAP = 0.15  # so that one anchor's twin is not enough
_CLEAR, _CLEAR_DISCOUNT = 0.55, 0.5  # where some topic is a clear match, the others must be nearer to count
_MISS, _HIT = 0.45, 0.65  # the scores at which the relevance is 0, and the default threshold
_HIDDEN, _WORTH_READING = 0.3, 0.35  # the keywords' lead over the label, and their cosine, at which posts are read
_READ_POSTS, _READ_LENGTH = 3, 60
_TELLING = 5  # keywords, among which the one to show is chosen
_CACHED_TEXTS = 20_000
# What these have in common, any label has.
_ORDINARY = """
    新剧今晚开播 演员回应婚礼传闻 男篮决赛逆转夺冠 演唱会门票售罄 女子网购遇到难题 新款手机正式发布 小学开学第一天
    警方通报一起案件 多地迎来降温 网友晒出早餐 歌手新造型好帅 电影票房破亿 公司发布半年报 老人公园里跳舞 医生提醒少熬夜
    外交部回应提问 猫咪第一次出门 游戏更新引争议 房东突然涨租 年轻人不爱存钱了 综艺名场面 博物馆推出新展 粉丝机场接机
    高铁票又不好买 红毯生图曝光 男子救起落水儿童 专家谈消费趋势 选手赛后采访落泪 这届家长太难了 店家深夜道歉
"""


@dataclass(frozen=True)
class Gist:
    """What a topic is judged by."""

    label: str
    keywords: Sequence[str]
    story: int
    field: str
    texts: Sequence[str]  # the openings of its first posts


class Judgement(NamedTuple):
    relevance: float
    word: str  # of its posts, the one that speaks most for the match


class Digested(NamedTuple):
    """The work on a topic that does not depend on the subject."""

    gist: Gist
    folded: list[str]
    words: Counter[str]
    vector: np.ndarray


class SubjectJudge:
    def __init__(self, encoder: Encoder, segmenter: Segmenter) -> None:
        self._encoder, self._segmenter = encoder, segmenter
        self._vectors: dict[str, np.ndarray] = {}

    def digest(self, gist: Gist) -> Digested:
        folded = list(map(fold, gist.texts))
        words = Counter(word for text in gist.texts for word in self._segmenter.words(text))
        named = fold(" ".join([gist.label, *gist.keywords]))
        # A transformer of the user's own is too slow for every post.
        vectors = self._encoder.encode([named, *(folded if isinstance(self._encoder, StaticEncoder) else [named])])
        return Digested(gist, folded, words, vectors[0] + unit_rows(vectors[1:].sum(axis=0)))

    def judge(self, subject: str, topics: Sequence[Digested]) -> list[Judgement]:
        """Without an encoder, nothing matches by meaning."""
        if not topics or not len(topics[0].vector):
            return [Judgement(0.0, "")] * len(topics)
        stories, fields = (np.array([getattr(topic.gist, name) for topic in topics]) for name in ("story", "field"))
        tfidf = _weighted_words(topics)
        own = self._read(fold(subject), topics, tfidf, stories)
        _, story, sizes = np.unique(stories, return_inverse=True, return_counts=True)
        scores = (1 - _STORY) * own + _STORY * (np.bincount(story, own) / sizes)[story]
        anchors = np.argsort(-scores)[:_ANCHORS]
        trust = ((scores[anchors] - _ANCHOR_FROM) / (_ANCHOR_SURE - _ANCHOR_FROM)).clip(0, 1)
        trust /= max(trust.sum(), 1)
        support = _LEXICAL * (tfidf @ tfidf[anchors].T).toarray().clip(max=_MOST_OVERLAP)
        support += _FIELD * (fields[:, None] == fields[anchors])
        scores = scores + support @ trust - _CLEAR_DISCOUNT * max(scores.max() - _CLEAR, 0)
        relevances = (TOPIC_THRESHOLD * (scores - _MISS) / (_HIT - _MISS)).clip(0, 1).round(3)
        telling = self._telling_words(fold(subject), [t for t, r in zip(topics, relevances, strict=True) if r > 0])
        return [Judgement(relevance, next(telling) if relevance > 0 else "") for relevance in relevances.tolist()]

    def _read(self, subject: str, topics: Sequence[Digested], tfidf: csr_array, stories: np.ndarray) -> np.ndarray:
        """Each topic's own score. Later rounds read those that are like the best so far."""
        literal, vectors = _literal_shares(subject, topics), np.array([topic.vector for topic in topics])
        centre = vectors.mean(axis=0)
        rough = unit_rows(vectors - centre) @ unit_rows(self._encoder.encode([subject])[0] - centre) + 0.3 * literal
        scores, promise, is_read = np.full(len(topics), _UNREAD), rough, np.zeros(len(topics), bool)
        for count in _LOOKS:
            rows = [row for row in np.argsort(-promise, kind="stable").tolist() if not is_read[row]][:count]
            gists = [topics[row].gist for row in rows]
            labels, keywords = (
                self._encoded([g.label for g in gists]),
                self._encoded([" ".join(g.keywords) for g in gists]),
            )
            scores[rows] = self._cosines((labels + keywords) / 2, subject) + _LITERAL * literal[rows]
            for row, label, words in zip(rows, self._cosines(labels, subject), keywords, strict=True):
                if self._cosines(words[None], subject)[0] > max(label + _HIDDEN, _WORTH_READING):
                    scores[row] = max(
                        scores[row], self._by_posts(subject, topics[row], words) + _LITERAL * literal[row]
                    )
            is_read[rows] = True
            best = np.argsort(-scores)[:8]
            likeness = (tfidf @ tfidf[best].T).toarray() + 0.3 * (stories[:, None] == stories[best])
            promise = likeness @ np.exp((scores[best] - scores.max()) * 10) + 0.3 * rough
        return scores

    def _by_posts(self, subject: str, topic: Digested, keywords: np.ndarray) -> float:
        """For a label such as 家长爆料, which hides what its topic is about."""
        openings = list(dict.fromkeys(body(text)[:_READ_LENGTH] for text in topic.gist.texts))[:_READ_POSTS]
        return float(self._cosines(np.vstack([keywords, self._encoded(openings)]).mean(axis=0)[None], subject)[0])

    def _telling_words(self, subject: str, topics: Sequence[Digested]) -> Iterator[str]:
        """The subject's own word where many posts use it, and else the nearest keyword."""
        own = self._segmenter.words(subject)
        for topic in topics:
            said = [word for word in own if 3 * topic.words[word] >= len(topic.folded)]
            keywords = [word for word in topic.gist.keywords[:_TELLING] if any(word in text for text in topic.folded)]
            nearest = keywords and keywords[self._cosines(self._encoded(keywords), subject).argmax()]
            yield min(said, key=lambda word: entry_of(word).frequency, default=nearest or "")

    def _cosines(self, vectors: np.ndarray, subject: str) -> np.ndarray:
        return np.asarray(unit_rows(vectors - self._centre) @ unit_rows(self._encoded([subject])[0] - self._centre))

    def _encoded(self, texts: Sequence[str]) -> np.ndarray:
        if len(self._vectors) > _CACHED_TEXTS:
            self._vectors.clear()
        if missing := sorted(set(texts) - self._vectors.keys()):
            self._vectors.update(zip(missing, self._transformer.encode(missing), strict=True))
        return np.array([self._vectors[text] for text in texts]) if texts else np.zeros((0, len(self._centre)))

    @cached_property
    def _centre(self) -> np.ndarray:
        return np.asarray(self._encoded(_ORDINARY.split()).mean(axis=0))

    @cached_property
    def _transformer(self) -> Encoder:
        return MiniLm(self._encoder) if isinstance(self._encoder, StaticEncoder) else self._encoder


def _weighted_words(topics: Sequence[Digested]) -> csr_array:
    """TF-IDF over the words that two topics have, in rows of length 1."""
    uses = Counter(word for topic in topics for word in topic.words)
    columns = {word: column for column, word in enumerate(word for word in uses if uses[word] > 1)}
    cells = [
        (row, columns[w], n, uses[w])
        for row, topic in enumerate(topics)
        for w, n in topic.words.items()
        if w in columns
    ]
    rows, places, counts, spread = np.array(cells, int).reshape(-1, 4).T
    weights = (1 + np.log(counts)) * (1 + np.log((1 + len(topics)) / (1 + spread)))
    weights /= np.sqrt(np.bincount(rows, weights**2, len(topics)))[rows]
    return csr_array((weights, (rows, places)), (len(topics), max(len(columns), 1)))


def _literal_shares(subject: str, topics: Sequence[Digested]) -> np.ndarray:
    """How widely each topic's posts use the subject's own words, the rare ones above all."""
    weights = {
        word: math.log(1e6 / (entry_of(word).frequency + 50)) ** 2 for word in dictionary_table().cut(subject).split()
    }
    shares = [[sum(word in text for text in t.folded) / max(len(t.folded), 1) for word in weights] for t in topics]
    return np.asarray(np.sqrt(shares) @ np.array(list(weights.values())) / sum(weights.values()))
