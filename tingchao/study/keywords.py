"""The keywords of clusters and themes, found as the tracker finds a topic's: whole words, with names learned."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain

import numpy as np

from tingchao.study.methods.outcome import KEPT_WORDS
from tingchao.text.ctfidf import ClassTfidf
from tingchao.text.keywords import choose_keywords, spaced_posts, telling, tokens_by_post, weighted
from tingchao.text.names import KnownNames, completed, distinct_clauses, is_person, names_in, titles_in
from tingchao.text.words import Segmenter

KEYWORDS = 10
_NAME_SHARE, _NAME_TEXTS = 1 / 6, 200
_DISTINCT_ENOUGH, _EXCLUSIVITY, _MOST_EXCLUSIVITY = 0.9, 1.5, 0.6

Counts = Mapping[str, float]


def known_names(samples: Sequence[list[str]], of_corpus: Iterable[str], segmenter: Segmenter) -> KnownNames:
    """From some texts of each cluster. Of the names found in the corpus as a whole, only people's are sure."""
    names, by_cluster = KnownNames(), {-1: [name for name in of_corpus if len(name) == 3 and is_person(name)]}
    for cluster, texts in enumerate(sample[:_NAME_TEXTS] for sample in samples):
        least = max(2, int(_NAME_SHARE * len(texts)))
        by_cluster[cluster] = list(dict.fromkeys(titles_in(texts) + names_in(spaced_posts(texts, segmenter), least)))
    names.renew(by_cluster)
    return names


def word_counts(texts: list[str], vote: float, names: KnownNames, segmenter: Segmenter) -> Counts:
    """A word gets a text's vote once."""
    spaced = spaced_posts(texts, segmenter)
    uses = Counter(chain.from_iterable(tokens_by_post(spaced, names.used_in(spaced), segmenter)))
    return {word: vote * uses[word] for word in telling(uses, segmenter)}


class Weigher:
    """c-TF-IDF over the themes. The more keywords they share, the less such words weigh."""

    def __init__(self, themes: Sequence[Counts], segmenter: Segmenter) -> None:
        self._weighting, self._segmenter = ClassTfidf(themes), segmenter
        plain = [word for counts in themes for word in list(weighted(counts, self._weighting))[:KEYWORDS]]
        shared = _DISTINCT_ENOUGH - len(set(plain)) / max(len(plain), 1)
        self._exclusivity = float(np.clip(_EXCLUSIVITY * shared, 0, _MOST_EXCLUSIVITY))

    def __call__(self, counts: Counts, texts: list[str]) -> dict[str, float]:
        """The heaviest words in their whole forms, with the keywords first."""
        weights = weighted(counts, self._weighting, self._exclusivity)
        whole = partial(completed, clauses=distinct_clauses(spaced_posts(texts, self._segmenter)))
        chosen = choose_keywords(weights, "", "", KEYWORDS, whole)
        leading = {keyword: max(w for word, w in weights.items() if word in keyword) for keyword in chosen}
        rest = [word for word in list(weights)[: 2 * KEPT_WORDS] if not any(word in k or k in word for k in chosen)]
        return leading | {word: weights[word] for word in rest[: KEPT_WORDS - len(leading)]}
