"""Class-based TF-IDF as BERTopic defines it: tf(t, c) * log(1 + A / f(t))."""

import math
from collections.abc import Iterable, Mapping
from operator import itemgetter


class ClassTfidf:
    """A is the mean number of words in a class, f(t) the count of t over all classes.

    >>> rain, food = {"暴雨": 4, "今天": 4}, {"奶茶": 4, "今天": 4}
    >>> list(ClassTfidf([rain, food]).top(rain, 2))
    ['暴雨', '今天']
    """

    def __init__(self, classes: Iterable[Mapping[str, float]] = ()) -> None:
        self._totals: dict[str, float] = {}
        self._classes: dict[int, Mapping[str, float]] = {}
        self._words = 0.0
        self.renew(dict(enumerate(classes)))

    def renew(self, classes: dict[int, Mapping[str, float]]) -> None:
        """Takes these as all the classes. One that is the same object as before is not counted again."""
        totals = self._totals
        for counts in [counts for key, counts in self._classes.items() if classes.get(key) is not counts]:
            self._words -= sum(counts.values())
            for word, count in counts.items():
                if rest := totals.pop(word) - count:
                    totals[word] = rest
        for counts in [counts for key, counts in classes.items() if self._classes.get(key) is not counts]:
            self._words += sum(counts.values())
            for word, count in counts.items():
                totals[word] = totals.get(word, 0) + count
        self._classes = classes

    def top(self, counts: Mapping[str, float], limit: int, exclusivity: float = 0) -> dict[str, float]:
        """The heaviest words of one class, heaviest first. Each is scaled by this power of the class's share of it."""
        words, mean_words = sum(counts.values()), max(self._words / max(len(self._classes), 1), 1)
        weights = []
        for word, count in counts.items():
            total = max(self._totals.get(word, 0), count)
            weights.append((word, count / words * math.log(1 + mean_words / total) * (count / total) ** exclusivity))
        return dict(sorted(weights, key=itemgetter(1), reverse=True)[:limit])
