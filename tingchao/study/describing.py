"""Gives a model's topics and themes their ids, keywords, names, summaries and examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np

from tingchao.models.llm.topic_labels import representative
from tingchao.study.corpus.passages import Passages
from tingchao.study.corpus.vocabulary import Tokenizer
from tingchao.study.keywords import KEYWORDS, Weigher, known_names, word_counts
from tingchao.study.methods.outcome import Outcome
from tingchao.study.topics import NAMING_WORDS, Example, Topic, name_of
from tingchao.text.display import excerpt
from tingchao.text.extractive_labels import MAX_LENGTH, choose_label
from tingchao.text.folding import abridge, fold, hashtags, terms
from tingchao.text.keywords import subject_of
from tingchao.text.summaries import choose_summary

_READ_TEXTS = 400  # of a cluster
_LABELLED_TEXTS, _CANDIDATES = 60, 30
_LABEL_SHARE = 0.4  # of its texts, which must have two thirds of a label's terms
_LABEL_WORDS, _SUMMARY_WORDS = 12, 16


@dataclass(frozen=True)
class _Sample:
    """Some of a topic's different texts, in no order."""

    examples: list[Example]
    vote: float  # how many texts each stands for
    central: list[Example]  # the most central first

    @property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]


class Describer:
    """`owners` are the documents of the passages that were fitted."""

    def __init__(self, outcome: Outcome[Any], passages: Passages, owners: np.ndarray, tokenizer: Tokenizer) -> None:
        segmenter = tokenizer.segmenter
        self._outcome, self._progress, self._taken = outcome, passages.progress, set[str]()
        self._samples = [_sample(at, outcome, passages, owners) for at in range(len(outcome.theme_of))]
        self._families = [np.flatnonzero(outcome.theme_of == at) for at in range(outcome.theme_of.max() + 1)]
        self._names = known_names([sample.texts for sample in self._samples], sorted(tokenizer.names), segmenter)
        if outcome.keywords is None:
            self._counts = [word_counts(s.texts, s.vote, self._names, segmenter) for s in self._samples]
            self._weigh = Weigher([self._summed(family) for family in self._families], segmenter)

    def described(
        self, sizes: np.ndarray, stabilities: tuple[Sequence[float | None], Sequence[float | None]]
    ) -> tuple[list[Topic], list[Topic]]:
        """The model's topics in its order, and the themes that have several of them.

        Ids go from 1 by size: first the themes, of which many are one topic, and then the topics within themes.
        """
        families = sorted(self._families, key=lambda family: -sizes[family].sum())
        topics, themes, next_id = dict[int, Topic](), [], len(families) + 1
        for theme_id, unordered in enumerate(families, 1):
            self._progress.step("Describing topics", theme_id, len(families))
            family = unordered[np.argsort(-sizes[unordered], kind="stable")].tolist()
            stability = stabilities[1][self._outcome.theme_of[family[0]]]
            if len(family) == 1:
                topics[family[0]] = self._topic(theme_id, family, stability)
                continue
            ids, next_id = range(next_id, next_id + len(family)), next_id + len(family)
            leads = [next(iter(self._weights([at])), "") for at in family]
            themes.append(self._topic(theme_id, family, stability, leads, list(ids)))
            topics |= {at: self._topic(id, [at], stabilities[0][at]) for id, at in zip(ids, family, strict=True)}
        return [topics[at] for at in sorted(topics)], themes

    def _topic(
        self,
        id: int,
        family: list[int],
        stability: float | None,
        leads: Sequence[str] = (),
        clusters: Sequence[int] = (),
    ) -> Topic:
        """A theme's keywords begin with the first of each of its clusters, so that none goes unmentioned."""
        weights, leads = self._weights(family), list(filter(None, dict.fromkeys(leads)))
        keywords = list(dict.fromkeys([*leads[: KEYWORDS - NAMING_WORDS], *weights]))[:KEYWORDS]
        weights = {word: weights.get(word, min(weights.values())) for word in keywords} | weights
        samples = [self._samples[at] for at in family]
        texts = [abridge(text) for text in _in_turn([sample.texts for sample in samples])]
        label = self._label(texts[:_LABELLED_TEXTS], weights)
        name = label or name_of(keywords, self._taken, min(len(leads), NAMING_WORDS + 1))
        name = name or excerpt(texts[0], MAX_LENGTH) if texts else name  # the dictionary may know none of its words
        self._taken.add(name)
        is_tag = any(label in tag for text in texts[:_LABELLED_TEXTS] for tag in hashtags(text))
        named_by = "keywords" if not label else "hashtag" if is_tag else "phrase"
        summary = choose_summary(texts, dict(islice(weights.items(), _SUMMARY_WORDS)), label)
        central = {example.text: example for example in _in_turn([s.central for s in samples])[:_CANDIDATES]}
        shown = representative(list(central), {word: weights[word] for word in keywords})
        examples = list({central[text].document: central[text] for text in shown}.values())
        description = summary.text if summary else ""
        return Topic(id, name, named_by, description, keywords, weights, examples, True, stability, list(clusters))

    def _label(self, texts: list[str], weights: dict[str, float]) -> str:
        """The tracker's, if it speaks for the topic. A theme is often wider than any one clause of it."""
        heaviest = dict(islice(weights.items(), _LABEL_WORDS))
        label = choose_label(texts, heaviest, subject_of(heaviest, self._names.topics), self._taken)
        own, folded = set(terms(fold(label))), list(map(fold, texts))
        echoes = sum(3 * sum(term in text for term in own) >= 2 * len(own) for text in folded)
        is_quoted = any(fold(label) in text for text in folded) and not set(label.split()) <= heaviest.keys()
        return label if own and is_quoted and label not in self._taken and echoes >= _LABEL_SHARE * len(texts) else ""

    def _weights(self, family: list[int]) -> dict[str, float]:
        if self._outcome.keywords is not None:
            return self._outcome.keywords[family[0]]
        return self._weigh(self._summed(family), _in_turn([self._samples[at].texts for at in family])[:_READ_TEXTS])

    def _summed(self, family: Sequence[int] | np.ndarray) -> Counter[str]:
        return sum((Counter(self._counts[at]) for at in family), Counter[str]())


def _sample(topic: int, outcome: Outcome[Any], passages: Passages, owners: np.ndarray) -> _Sample:
    """Marked texts speak only for a topic that has no others."""
    rows = np.flatnonzero(outcome.placement.topics == topic)
    rows = rows if passages.is_marked[rows].all() else rows[~passages.is_marked[rows]]
    rows = np.array(list({passages.texts[row]: row for row in rows[::-1].tolist()}.values()), int)
    drawn = np.random.default_rng(0).permutation(len(rows))[:_READ_TEXTS]

    def examples(chosen: np.ndarray) -> list[Example]:
        return [Example(int(owners[row]), passages.texts[row]) for row in rows[chosen].tolist()]

    central = examples(np.argsort(-outcome.centrality[rows], kind="stable")[:_CANDIDATES])
    return _Sample(examples(drawn), len(rows) / max(len(drawn), 1), central)


def _in_turn(lists: Sequence[list[Any]]) -> list[Any]:
    return [each for each in chain.from_iterable(zip_longest(*lists)) if each is not None]
