"""Class-based TF-IDF as BERTopic defines it: tf(t, c) * log(1 + A / f(t))."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping


class ClassTfidf:
    """A is the mean number of words in a class, f(t) the count of t over all classes.

    >>> rain, food = {"暴雨": 4, "今天": 4}, {"奶茶": 4, "今天": 4}
    >>> list(ClassTfidf([rain, food]).top(rain, 2))
    ['暴雨', '今天']
    """

    def __init__(self, classes: Iterable[Mapping[str, int]]) -> None:
        self._totals: Counter[str] = Counter()
        class_count = 0
        for counts in classes:
            self._totals.update(counts)
            class_count += 1
        self._mean_words = max(self._totals.total() / max(class_count, 1), 1)

    def top(self, counts: Mapping[str, int], limit: int) -> dict[str, float]:
        """The heaviest words of one class, heaviest first."""
        words = sum(counts.values())
        weights = {
            word: count / words * math.log(1 + self._mean_words / max(self._totals[word], count))
            for word, count in counts.items()
        }
        return dict(sorted(weights.items(), key=lambda item: -item[1])[:limit])
