"""Which topics come again when the model is fitted with other seeds."""

from dataclasses import replace
from typing import Any

import numpy as np

from tingchao.study.methods.outcome import UNASSIGNED, Fitter, Outcome
from tingchao.study.methods.sparse import membership
from tingchao.study.options import Options
from tingchao.study.progress import Progress


def stabilities(
    outcome: Outcome[Any], fitter: Fitter, options: Options, progress: Progress
) -> tuple[list[float | None], list[float | None]]:
    """Of each of the model's topics, and of each theme: the mean of its `best_jaccards` with the other fits."""
    if outcome.sweep:
        options = replace(options, topics=max(outcome.sweep.chosen, 2))
    own, found = _levels(outcome), []
    for number in range(1, options.seeds):
        progress.step("Trying other seeds", number - 1, options.seeds - 1)
        other = fitter(replace(options, seed=(options.seed + number) % 2**31))
        found.append(list(map(best_jaccards, own, _levels(other))))
    counts = len(outcome.theme_of), outcome.theme_of.max() + 1
    means: list[Any] = [np.mean([each[level] for each in found], axis=0).tolist() if found else [] for level in (0, 1)]
    topics, themes = (mean + [None] * (count - len(mean)) for mean, count in zip(means, counts, strict=True))
    return topics, themes


def best_jaccards(groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each group, the members that it shares with the likest of the others, over the members of both.

    >>> best_jaccards(np.array([0, 0, 1, 1, -1]), np.array([1, 1, 0, -1, -1])).tolist()
    [1.0, 0.5]
    """
    ours, theirs = (membership(each, max(each.max(), 0) + 1) for each in (groups, others))
    both = (ours @ theirs.T).toarray()
    return np.asarray((both / np.maximum(ours.sum(axis=1)[:, None] + theirs.sum(axis=1) - both, 1)).max(axis=1))


def _levels(outcome: Outcome[Any]) -> tuple[np.ndarray, np.ndarray]:
    topics = outcome.placement.topics
    return topics, np.append(outcome.theme_of, UNASSIGNED)[topics]
