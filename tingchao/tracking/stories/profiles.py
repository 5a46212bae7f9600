"""What each listed topic talks about: its telling terms, each with the share of the topic's posts that use it."""

import math
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np
from scipy.cluster.hierarchy import linkage

from tingchao.core.compiled import compiled
from tingchao.text.folding import HASHTAG, fold
from tingchao.text.rarity import PRIOR_POSTS, prior_counts
from tingchao.text.terms import PART_SHIFT, SALIENCE_SCALE, TERM_SHIFT, TERM_SPACE, packed_terms
from tingchao.tracking.parameters import PROFILES
from tingchao.tracking.topic import Topic

TERMS = 96
_GROWTH = 512
PROFILE = np.dtype(
    [
        ("topic", "i8"),  # 0 in a free row
        ("began_at", "f8"),
        ("posts", "i4"),  # that it was made from
        ("length", "i4"),
        ("norm", "f4"),  # as it was when the profile was made, which is near enough for a shortlist
        ("terms", "u4", TERMS),
        ("shares", "f4", TERMS),
        ("saliences", "f4", TERMS),
    ]
)


@dataclass
class TopicProfiles:
    """A term is rare if few profiles have it. So a brand's name tells nothing in a stream about that brand."""

    rows: np.ndarray = field(default_factory=lambda: np.zeros(0, PROFILE))

    def __post_init__(self) -> None:
        self.row_of = {topic: row for row, topic in enumerate(self.rows["topic"].tolist()) if topic}
        held = self.rows["terms"][np.arange(TERMS) < self.rows["length"][:, None]]
        self.counts = np.bincount(held, minlength=TERM_SPACE).astype(np.uint16)
        self.scratch = np.zeros(TERM_SPACE, np.float32)

    @property
    def rarity(self) -> tuple[np.ndarray, np.ndarray, int]:
        """As `topic_idf` takes them."""
        return self.counts, prior_counts(), len(self.row_of)

    def renew(self, topic: Topic) -> None:
        self.drop(topic.id)
        if len(self.row_of) == len(self.rows):
            self.rows = np.concatenate([self.rows, np.zeros(_GROWTH, PROFILE)])
        row = self.row_of[topic.id] = int(self.rows["topic"].argmin())
        self.rows["began_at"][row] = topic.first.time
        texts = [_parts(member.text) for member in topic.held if member.text]
        packed = packed_terms(texts)[0]
        _fill(self.rows, row, topic.id, np.sort(packed[_is_telling()[packed >> TERM_SHIFT]]), len(texts), *self.rarity)

    def drop(self, topic: int) -> None:
        if (row := self.row_of.pop(topic, None)) is not None:
            self.counts[self.rows["terms"][row, : self.rows["length"][row]]] -= 1
            self.rows[row] = 0

    def nearest(self, topic: int) -> list[int]:
        """The other topics that share enough of its terms, the nearest first."""
        cosines = _cosines(self.rows, self.row_of[topic], self.scratch, *self.rarity)
        near = np.flatnonzero(cosines >= PROFILES.least_cosine)
        topics: list[int] = self.rows["topic"][near[np.argsort(-cosines[near], kind="stable")]].tolist()
        return topics

    def clusters(self, topics: list[Topic]) -> list[list[Topic]]:
        """Every group of two or more that average linkage makes of these topics."""
        rows = self.rows[[self.row_of[topic.id] for topic in topics]]
        cosines = np.array([_cosines(rows, row, self.scratch, *self.rarity) for row in range(len(rows))])
        distances = 1 - np.sqrt(np.minimum((cosines + cosines.T) / 2, 1))
        groups = [[topic] for topic in topics]
        for one, other, *_ in linkage(distances[np.triu_indices(len(rows), 1)], "average"):
            groups.append(groups[int(one)] + groups[int(other)])
        return groups[len(topics) :]


@lru_cache(maxsize=4096)  # a growing topic is read again and again
def _parts(text: str) -> list[str]:
    """The body, and the hashtags."""
    pieces = HASHTAG.split(text)
    return [fold(" ".join(pieces[::2])), fold(" ".join(pieces[1::2]))]


@cache
def _is_telling() -> np.ndarray:
    """For each term. Small numbers are not, since unrelated matches share 3比0, and all news its dates."""
    is_telling = np.ones(TERM_SPACE, np.bool_)
    numbers = ["vs", *map(str, [*range(101), *range(1900, 2100)])]
    is_telling[packed_terms([[" ".join(numbers)]])[0] >> TERM_SHIFT] = False
    return is_telling


@compiled(inline="always")
def topic_idf(term: int, counts: np.ndarray, prior: np.ndarray, topics: int) -> float:
    """General Chinese counts as some topics too, so that the first few of a stream are judged sensibly."""
    expected = PROFILES.prior_topics * min(prior[term] * PROFILES.prior_posts / PRIOR_POSTS, 1.0)
    return math.log((topics + PROFILES.prior_topics + 2) / (counts[term] + expected + 1))


@compiled()
def _fill(
    rows: np.ndarray,
    row: int,
    topic: int,
    packed: np.ndarray,
    posts: int,
    counts: np.ndarray,
    prior: np.ndarray,
    topics: int,
) -> None:
    """`packed` are the sorted terms of all the posts."""
    profile = rows[row]
    terms, shares, saliences = np.empty(len(packed), np.uint32), np.empty(len(packed)), np.empty(len(packed))
    keys, start, length = np.empty(len(packed), np.int64), 0, 0
    while start < len(packed):
        term, end, salience, in_tags = packed[start] >> TERM_SHIFT, start, 0.0, 0
        while end < len(packed) and packed[end] >> TERM_SHIFT == term:
            salience += min((packed[end] & 0xFF) / SALIENCE_SCALE, 1.0)
            in_tags, end = in_tags + int(packed[end] >> PART_SHIFT & 1), end + 1
        in_bodies = end - start - in_tags
        uses = max(in_bodies, in_tags)
        echoed = (in_bodies + PROFILES.tag_weight * (uses - in_bodies)) / uses
        terms[length], saliences[length] = term, echoed * salience / (end - start)
        shares[length] = (uses - PROFILES.chance_uses) / (posts - PROFILES.chance_uses)
        weight = shares[length] * saliences[length] * topic_idf(term, counts, prior, topics)
        keys[length] = int(weight * 8192) << 32 | length
        start, length = end, length + 1
    keys, mass = np.sort(keys[:length]), 0.0
    profile.topic, profile.posts, profile.length = topic, posts, min(length, TERMS)
    for k in range(profile.length):
        place = keys[length - 1 - k] & 0xFFFFFFFF
        profile.terms[k], profile.shares[k], profile.saliences[k] = terms[place], shares[place], saliences[place]
        counts[terms[place]] += 1
        mass += shares[place] * (saliences[place] * topic_idf(terms[place], counts, prior, topics)) ** 2
    profile.norm = math.sqrt(mass)


@compiled()
def _cosines(
    rows: np.ndarray, row: int, scratch: np.ndarray, counts: np.ndarray, prior: np.ndarray, topics: int
) -> np.ndarray:
    own, cosines = rows[row], np.zeros(len(rows))
    for k in range(own.length):
        weight = own.saliences[k] * topic_idf(own.terms[k], counts, prior, topics)
        scratch[own.terms[k]] = math.sqrt(own.shares[k]) * weight**2 / own.norm
    for other in range(len(rows)):
        profile = rows[other]
        for k in range(profile.length):
            if scratch[profile.terms[k]] > 0:
                cosines[other] += scratch[profile.terms[k]] * math.sqrt(profile.shares[k]) / profile.norm
    for k in range(own.length):
        scratch[own.terms[k]] = 0
    cosines[row] = 0
    return cosines
