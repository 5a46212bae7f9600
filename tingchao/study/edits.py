"""A researcher's changes to the topics. They lie over the fitted model, so they need no refit and can be undone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np
from scipy.sparse import csr_array

from tingchao.study.keywords import KEYWORDS
from tingchao.study.methods.outcome import KEPT_WORDS, UNASSIGNED, Placement
from tingchao.study.methods.sparse import heaviest_in_rows, membership, shares_in_rows
from tingchao.study.topics import BETWEEN_WORDS, Topic, name_of


@dataclass
class Edits:
    names: dict[int, str] = field(default_factory=dict)
    merged: dict[int, int] = field(default_factory=dict)  # into which topic, which is itself merged into none
    dropped: list[int] = field(default_factory=list)
    split: list[int] = field(default_factory=list)  # themes, which then stand as their clusters
    stop_words: list[str] = field(default_factory=list)
    places_leftovers: bool = False

    def topics(self, fitted: Sequence[Topic], themes: Sequence[Topic], masses: np.ndarray) -> list[Topic]:
        """Those that are left, by id. `masses` are the sizes of the fitted ones."""
        standing = self._standing(fitted, themes)
        sizes = np.bincount([topic.id for topic in standing], masses)
        families: dict[int, list[Topic]] = {}
        for topic in sorted({t.id: t for t in standing}.values(), key=lambda t: (t.id in self.merged, t.id)):
            if (survivor := self.merged.get(topic.id, topic.id)) not in self.dropped:
                families.setdefault(survivor, []).append(_without(topic, set(self.stop_words)))
        left = (_joined(family, sizes[[topic.id for topic in family]]) for family in families.values())
        return [replace(t, name=self.names[t.id], named_by="user") if t.id in self.names else t for t in left]

    def placement(self, placement: Placement, fitted: Sequence[Topic], themes: Sequence[Topic]) -> Placement:
        """Over the topics that are left. A dropped topic's weight goes to no other."""
        placement = _with_leftovers(placement) if self.places_leftovers else placement
        ids, moves = np.unique([topic.id for topic in self._standing(fitted, themes)], return_inverse=True)
        placement = _as_themes(placement, moves) if len(ids) < len(fitted) else _moved(placement, moves)
        survivors = [self.merged.get(topic_id, topic_id) for topic_id in ids.tolist()]
        positions = {topic_id: at for at, topic_id in enumerate(sorted(set(survivors) - set(self.dropped)))}
        return _moved(placement, np.array([positions.get(survivor, UNASSIGNED) for survivor in survivors]))

    def _standing(self, fitted: Sequence[Topic], themes: Sequence[Topic]) -> list[Topic]:
        """For each fitted topic, its theme or itself."""
        theme_of = {cluster: theme for theme in themes if theme.id not in self.split for cluster in theme.clusters}
        return [theme_of.get(topic.id, topic) for topic in fitted]


def _moved(placement: Placement, moves: np.ndarray) -> Placement:
    weights = csr_array(placement.weights @ membership(moves, moves.max() + 1).T)
    return Placement(np.append(moves, UNASSIGNED)[placement.topics], weights)


def _with_leftovers(placement: Placement) -> Placement:
    """Each goes to its heaviest topic. An even mixture points to none."""
    is_placed = (placement.topics == UNASSIGNED) & ~_is_even(placement.weights)
    return Placement(np.where(is_placed, heaviest_in_rows(placement.weights), placement.topics), placement.weights)


def _is_even(weights: csr_array) -> np.ndarray:
    return np.asarray(weights.max(axis=1).toarray() * weights.shape[1] < 1.001)


def _as_themes(of_clusters: Placement, moves: np.ndarray) -> Placement:
    """A theme gains nothing by having many clusters: a document's own still leads, and an even mixture stays even."""
    topics, weights = (summed := _moved(of_clusters, moves)).topics, summed.weights
    if not weights.nnz:
        return summed
    weights.data[np.repeat(_is_even(of_clusters.weights), np.diff(weights.indptr))] = 1
    if len(rows := np.flatnonzero(topics != UNASSIGNED)):
        heaviest, own = weights.max(axis=1).toarray()[rows], weights[rows, topics[rows]]
        lacking = np.where(own < heaviest, 1.01 * heaviest - own, 0)
        weights = weights + csr_array((lacking, (rows, topics[rows])), weights.shape)
    return Placement(topics, shares_in_rows(weights))


def _without(topic: Topic, stop_words: set[str]) -> Topic:
    """The next words move up, also in a name that is made of keywords."""
    if stop_words.isdisjoint([*topic.word_weights, *topic.keywords]):
        return topic
    weights = {word: weight for word, weight in topic.word_weights.items() if word not in stop_words}
    keywords = [word for word in dict.fromkeys([*topic.keywords, *weights]) if word not in stop_words][:KEYWORDS]
    is_renamed = topic.named_by == "keywords" and keywords
    name = name_of(keywords, (), len(topic.name.split(BETWEEN_WORDS))) if is_renamed else topic.name
    return replace(topic, name=name, keywords=keywords, word_weights=weights)


def _joined(family: list[Topic], masses: np.ndarray) -> Topic:
    """Under the first one's name. c-TF-IDF is linear in a class's word shares, as a topic's distribution is."""
    if len(family) == 1:
        return family[0]
    sums: Counter[str] = Counter()
    shares, stabilities = (masses + 1e-9) / (masses + 1e-9).sum(), [topic.stability for topic in family]
    for topic, share in zip(family, shares.tolist(), strict=True):
        sums.update({word: share * weight for word, weight in topic.word_weights.items()})
    weights: dict[str, float] = dict(sums.most_common(KEPT_WORDS))
    examples = [example for rank in zip_longest(*(topic.examples for topic in family)) for example in rank if example]
    kept = max(len(topic.examples) for topic in family)
    stability = None if None in stabilities else float(shares @ np.array(stabilities))
    keywords = list(weights)[:KEYWORDS]
    return replace(family[0], keywords=keywords, word_weights=weights, examples=examples[:kept], stability=stability)
