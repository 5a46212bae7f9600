"""Scores studies and tracked runs alike: one corpus, one tokenization, and intervals from the real topics."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from tingchao.errors import InputError
from tingchao.storage.read.queries import Reader
from tingchao.study.corpus.vocabulary import Tokenizer
from tingchao.study.keywords import KEYWORDS
from tingchao.study.methods.coherence import Coherence
from tingchao.study.study import Study
from tingchao.text.folding import fold

_RESAMPLES = 2000


@dataclass(frozen=True)
class Result:
    """What is scored of any topic model, Tingchao's or not."""

    keywords: Sequence[Sequence[str]]  # of each topic, best first
    topics: Mapping[str, int | None]  # of each document, by its id
    texts: Sequence[str]
    user_words: Sequence[str] = field(default_factory=list)
    left_out: Sequence[str] = field(default_factory=list)  # the ids of those among `topics` that were not modelled

    @classmethod
    def of_study(cls, study: Study) -> "Result":
        """Without collapsed copies. The documents that had no words are unassigned, as in a run."""
        corpus, positions = study.fitted.corpus, study.placement().topics.tolist()
        own = {d.id: (d.text, p) for d, p in zip(corpus.documents, positions, strict=True) if d.copy_of is None}
        left_out = {e.where: (e.detail, -1) for e in corpus.excluded if e.kind in ("no words", "no key points")}
        own |= left_out
        return cls(
            [topic.keywords for topic in study.topic_list()],
            {key: position if position >= 0 else None for key, (_, position) in own.items()},
            [text for text, _ in own.values()],
            study.fitted.setup.user_words,
            list(left_out),
        )

    @classmethod
    def of_run(cls, reader: Reader) -> "Result":
        """A post in a candidate is unassigned."""
        keywords = [topic["keywords"] for topic in reader.export("topics")]
        posts = [(post["id"], post["topic"], post["text"]) for post in reader.export("posts_with_topics")]
        return cls(keywords, {key: topic for key, topic, _ in posts}, [text for _, _, text in posts])


def evaluate(
    results: Mapping[str, Study | Result], labels: Mapping[str, object] | None = None, user_words: Iterable[str] = ()
) -> pd.DataFrame:
    """A row for each, scored against the first one's documents. `labels` are your own classes, by document id.

    Columns ending in `_low` and `_high` bound a 95% bootstrap interval over topics. `lead` is c_v less the first's.
    """
    plain = {name: Result.of_study(one) if isinstance(one, Study) else one for name, one in results.items()}
    if not plain:
        raise InputError("Name at least one study or run to evaluate.")
    tokenize = Tokenizer(dict.fromkeys([*user_words, *(word for one in plain.values() for word in one.user_words)]))
    texts = next(iter(plain.values())).texts
    tokenize.learn_names(texts)
    scorer = Coherence(map(tokenize, texts))
    rows: dict[str, dict[str, float]] = {}
    draws: list[np.ndarray] = []
    for name, result in plain.items():
        listed = [list(dict.fromkeys(map(fold, words)))[:KEYWORDS] for words in result.keywords]
        known = ([word for word in words if word in scorer.vocabulary] for words in listed)
        scored = [words for words in known if len(words) > 1]
        if not scored:
            raise InputError(f"{name} has no topic with two keywords that the documents of {next(iter(plain))} hold.")
        c_v = np.array(list(map(scorer.c_v, scored)))
        draws.append(_resampled(c_v, seed=len(draws)))
        left_out, documents = len(result.left_out), len(result.topics) - len(result.left_out)
        row = rows[name] = {"topics": len(listed), "documents": documents, "left_out": left_out} | _summary("c_v", c_v)
        if len(draws) > 1:
            row |= _interval("lead", row["c_v"] - next(iter(rows.values()))["c_v"], draws[-1] - draws[0])
        row |= _summary("npmi", np.array(list(map(scorer.npmi, scored)))) | _summary("diversity", _own_shares(listed))
        row["unassigned"] = (sum(topic is None for topic in result.topics.values()) - left_out) / documents
        row["keywords_scored"] = sum(map(len, scored)) / (KEYWORDS * len(listed))
        row |= {} if labels is None else _agreement(name, result.topics, labels)
    return pd.DataFrame(rows.values(), pd.Index(list(rows), name="name"))


def _own_shares(keywords: list[list[str]]) -> np.ndarray:
    """Their mean is the share of keywords that are distinct. Resampling the lists themselves would repeat words.

    >>> _own_shares([["暴雨", "地铁"], ["暴雨", "停课"]]).tolist()
    [0.75, 0.75]
    """
    uses = Counter(word for words in keywords for word in words)
    scale = len(keywords) / uses.total()
    return np.array([scale * sum(1 / uses[word] for word in words) for words in keywords])


def _resampled(by_topic: np.ndarray, seed: int = 0) -> np.ndarray:
    return np.asarray(np.random.default_rng(seed).choice(by_topic, (_RESAMPLES, len(by_topic))).mean(axis=1))


def _summary(name: str, by_topic: np.ndarray) -> dict[str, float]:
    return _interval(name, float(by_topic.mean()), _resampled(by_topic))


def _interval(name: str, value: float, draws: np.ndarray) -> dict[str, float]:
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def _agreement(name: str, topics: Mapping[str, int | None], labels: Mapping[str, object]) -> dict[str, float]:
    """B-cubed and the adjusted Rand index, over the labelled documents. An unassigned one stands alone."""
    given = {str(key): str(label) for key, label in labels.items() if not pd.isna(label)}
    pairs = [(given[key], f"alone {key}" if t is None else str(t)) for key, t in topics.items() if key in given]
    if not pairs:
        ours, theirs = next(iter(topics)), next(iter(given), "")
        raise InputError(f"No label's id is a document of {name}. Its ids are like {ours!r}, the labels' {theirs!r}.")
    classes, found = zip(*pairs, strict=True)
    class_sizes, topic_sizes, both = Counter(classes), Counter(found), Counter(pairs)
    precision = sum(count**2 / topic_sizes[topic] for (_, topic), count in both.items()) / len(pairs)
    recall = sum(count**2 / class_sizes[label] for (label, _), count in both.items()) / len(pairs)
    return {
        "labelled": len(pairs),
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall),
        "ari": float(adjusted_rand_score(classes, found)),
    }
