"""A researcher's changes to the topics. They lie over the fitted model, so they need no refit and can be undone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np

from tingchao.study.methods.outcome import KEPT_WORDS, UNASSIGNED, Placement
from tingchao.study.methods.sparse import membership
from tingchao.study.topics import KEYWORDS, Topic


@dataclass
class Edits:
    names: dict[int, str] = field(default_factory=dict)
    merged: dict[int, int] = field(default_factory=dict)  # into which topic, which is itself merged into none
    dropped: list[int] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.names or self.merged or self.dropped)

    def topics(self, fitted: Sequence[Topic], masses: np.ndarray) -> list[Topic]:
        """Those that are left, by id. `masses` are the sizes of the fitted ones."""
        families: dict[int, list[int]] = {}
        for position, topic in sorted(enumerate(fitted), key=lambda pair: (pair[1].id in self.merged, pair[1].id)):
            if (survivor := self.merged.get(topic.id, topic.id)) not in self.dropped:
                families.setdefault(survivor, []).append(position)
        left = (_joined([fitted[at] for at in family], masses[family]) for family in families.values())
        return [replace(t, name=self.names[t.id], named_by="user") if t.id in self.names else t for t in left]

    def placement(self, placement: Placement, fitted: Sequence[Topic]) -> Placement:
        """Over the topics that are left. A dropped topic's weight goes to no other."""
        survivors = [self.merged.get(topic.id, topic.id) for topic in fitted]
        positions = {topic_id: at for at, topic_id in enumerate(sorted(set(survivors) - set(self.dropped)))}
        moves = np.array([positions.get(survivor, UNASSIGNED) for survivor in survivors])
        topics = np.append(moves, UNASSIGNED)[placement.topics]
        return Placement(topics, placement.weights @ membership(moves, len(positions)).T)


def _joined(family: list[Topic], masses: np.ndarray) -> Topic:
    """Under the first one's name. c-TF-IDF is linear in a class's word shares, as a topic's distribution is."""
    if len(family) == 1:
        return family[0]
    sums: Counter[str] = Counter()
    for topic, share in zip(family, ((masses + 1e-9) / (masses + 1e-9).sum()).tolist(), strict=True):
        sums.update({word: share * weight for word, weight in topic.word_weights.items()})
    weights: dict[str, float] = dict(sums.most_common(KEPT_WORDS))
    examples = [example for rank in zip_longest(*(topic.examples for topic in family)) for example in rank if example]
    kept = max(len(topic.examples) for topic in family)
    return replace(family[0], keywords=list(weights)[:KEYWORDS], word_weights=weights, examples=examples[:kept])
