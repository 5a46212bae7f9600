"""Finds the names that jieba does not know, in texts that it has cut."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, product

from tingchao.text.folding import HAN
from tingchao.text.lexicon import PARTICLES

_NAME_LENGTH = 4
_LEAST_SIGHTINGS = 2
_EDGE = "|"
_HAN_FIRST = re.compile(f"[{HAN}]")


def find_names(clauses: Iterable[str]) -> list[str]:
    """Runs of tokens that keep together while their surroundings change. Tokens are parted by spaces."""
    tokens = f"{_EDGE} {f' {_EDGE} '.join(dict.fromkeys(map(str.strip, clauses)))} {_EDGE}".split()
    token_counts = Counter(tokens)
    sightings: defaultdict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
    for start, end in _spans(tokens):
        sightings[tuple(tokens[start:end])].append((tokens[start - 1], tokens[end]))
    names = {
        "".join(run): len(contexts)
        for run, contexts in sightings.items()
        if len(contexts) >= _LEAST_SIGHTINGS
        and _holds_together(run, len(contexts), token_counts)
        and _has_free_edges(contexts)
    }
    # A name with the character that now and then stands beside it is not another name.
    return [name for name, count in names.items() if max(names.get(name[1:], 0), names.get(name[:-1], 0)) < 2 * count]


def join_names(spaced: str, names: Iterable[str]) -> str:
    """Every token has a space of its own on either side.

    >>> join_names(" 心疼  屈  橹  笙 ", ["屈橹笙"]).split()
    ['心疼', '屈橹笙']
    """
    unspaced = spaced.replace(" ", "")
    for name in sorted([name for name in names if name in unspaced], key=lambda name: (-len(name), name)):
        for cut in _cuts(name):
            spaced = spaced.replace(cut, f" {name} ")
    return spaced


@lru_cache(maxsize=4096)
def _cuts(name: str) -> list[str]:
    gaps = product(("  ", ""), repeat=len(name) - 1)
    return [" " + "".join(map("".join, zip(name, (*between, " "), strict=True))) for between in gaps][:-1]


def _spans(tokens: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Short runs of recurring Chinese tokens. A name that jieba lacks leaves at least one lone character."""
    pairs = list(pairwise(tokens))
    links = {
        pair
        for pair, count in Counter(pairs).items()
        if count >= _LEAST_SIGHTINGS
        and len(pair[0]) + len(pair[1]) <= _NAME_LENGTH
        and PARTICLES.isdisjoint(pair)
        and all(map(_HAN_FIRST.match, pair))
    }
    for start in [position for position, pair in enumerate(pairs) if pair in links]:
        last, length = start, len(tokens[start])
        has_lone = length == 1
        while pairs[last] in links and (length := length + len(tokens[last + 1])) <= _NAME_LENGTH:
            last += 1
            if has_lone := has_lone or len(tokens[last]) == 1:
                yield start, last + 1


def _has_free_edges(contexts: list[tuple[str, str]]) -> bool:
    """Each clause's edge is a context of its own."""
    sides = (Counter(token for token in side if token != _EDGE) for side in zip(*contexts, strict=True))
    return all(max(side.values(), default=1) <= 0.7 * len(contexts) for side in sides)


def _holds_together(run: Sequence[str], count: int, token_counts: Counter[str]) -> bool:
    """The longer tokens, or else the rarest character, seldom occur outside the run."""
    words = [token_counts[token] for token in run if len(token) > 1]
    return count >= 0.75 * (max(words) if words else min(token_counts[token] for token in run))
