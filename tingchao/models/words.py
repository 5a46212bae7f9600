"""Words for keywords: jieba, stop words, and the names that jieba does not know."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from tingchao.models.lexicon import PARTICLES, STOP_WORDS, dictionary_frequencies, jieba
from tingchao.models.text import HAN, fold

_CLAUSE = re.compile(r"[^\W_]+(?:[.+][0-9]+[a-z]*)?")
_NUMBERED_NAME = re.compile(r"((?:\d{1,3}|[一二三四五六七八九十]{1,3})号[线楼馆])")
_HAN_ONLY = re.compile(f"[{HAN}]+")
_NUMBER_OR_LAUGHTER = re.compile(
    r"(.)\1{2,}|[\d.]+|[\d一二两三四五六七八九十几半多]+[个位名次天年月日点分岁条种件张句下些]?"
)
_NAME_LENGTH = 4
_NAME_CONTEXTS = 2


class Segmenter:
    def __init__(self, user_words: Iterable[str] = (), stop_words: Iterable[str] = ()) -> None:
        self._jieba = jieba.Tokenizer()
        self._jieba.FREQ = dictionary_frequencies().copy()
        self._jieba.total = sum(self._jieba.FREQ.values())
        self._jieba.initialized = True
        for word in user_words:
            self._jieba.add_word(fold(word))
        self._stop_words = STOP_WORDS | set(map(fold, stop_words))
        # A topic's sample is read again each time that it gains a post.
        self._clauses = lru_cache(maxsize=8192)(self._cut)
        self._clause_words = lru_cache(maxsize=65536)(self._content_words)

    def _cut(self, text: str) -> tuple[tuple[str, ...], ...]:
        return tuple(tuple(self._tokens(clause)) for clause in _CLAUSE.findall(fold(text)))

    def _tokens(self, clause: str) -> Iterator[str]:
        for position, piece in enumerate(_NUMBERED_NAME.split(clause)):
            yield from [piece] if position % 2 else self._jieba.cut(piece, HMM=False)

    def find_names(self, texts: Iterable[str]) -> list[str]:
        """Runs of tokens that keep together while their surroundings change, in hashtags and bodies alike.

        >>> Segmenter().find_names(["#屈橹笙退赛#", "心疼屈橹笙", "等屈橹笙回来"])
        ['屈橹笙']
        """
        clauses = dict.fromkeys(clause for text in texts for clause in self._clauses(text))
        token_counts = Counter(token for clause in clauses for token in clause)
        sightings: defaultdict[tuple[str, ...], list[tuple[str, str]]] = defaultdict(list)
        for number, clause in enumerate(clauses):
            padded = (str(number), *clause, str(number))  # each clause's edge is a context of its own
            for start, end in _name_spans(clause, token_counts):
                sightings[clause[start:end]].append((padded[start], padded[end + 1]))
        names = {
            "".join(tokens): len(contexts)
            for tokens, contexts in sightings.items()
            if _has_free_edges(contexts) and _holds_together(tokens, len(contexts), token_counts)
        }
        # A name with the character that now and then stands beside it is not another name.
        return [
            name for name, count in names.items() if max(names.get(name[1:], 0), names.get(name[:-1], 0)) < 2 * count
        ]

    def words(self, text: str, names: Collection[str] = ()) -> list[str]:
        """The distinct content words of a text, simplified and in lower case."""
        found: list[str] = []
        for clause in self._clauses(text):
            spelled = "".join(clause)
            found += self._clause_words(clause, frozenset([name for name in names if name in spelled]))
        return list(dict.fromkeys(found))

    def _content_words(self, clause: Sequence[str], names: frozenset[str]) -> list[str]:
        return [
            word
            for word in _join_names(clause, names)
            if 1 < len(word) <= 20 and word not in self._stop_words and not _NUMBER_OR_LAUGHTER.fullmatch(word)
        ]


def _name_spans(clause: Sequence[str], token_counts: Counter[str]) -> Iterator[tuple[int, int]]:
    """Short runs of recurring Chinese tokens. A name that jieba lacks leaves at least one lone character."""
    for start in range(len(clause) - 1):
        length, lone = 0, False
        for end in range(start, len(clause)):
            token = clause[end]
            length += len(token)
            lone |= len(token) == 1
            if length > _NAME_LENGTH or token_counts[token] < 2 or token in PARTICLES or not _HAN_ONLY.match(token):
                break
            if lone and end > start:
                yield start, end + 1


def _has_free_edges(contexts: list[tuple[str, str]]) -> bool:
    if len(contexts) < _NAME_CONTEXTS:
        return False
    return all(max(Counter(side).values()) <= 0.7 * len(contexts) for side in zip(*contexts, strict=True))


def _holds_together(tokens: Sequence[str], count: int, token_counts: Counter[str]) -> bool:
    """The longer tokens, or else the rarest character, seldom occur outside the run."""
    words = [token_counts[token] for token in tokens if len(token) > 1]
    return count >= 0.75 * (max(words) if words else min(token_counts[token] for token in tokens))


def _join_names(clause: Sequence[str], names: Collection[str]) -> Iterator[str]:
    tokens, start = [], 0
    while start < len(clause):
        ends = range(min(start + _NAME_LENGTH, len(clause)), start + 1, -1) if names else ()
        end = next((end for end in ends if "".join(clause[start:end]) in names), start + 1)
        tokens.append("".join(clause[start:end]))
        start = end
    for lone, run in groupby(tokens, key=lambda token: len(token) == 1 and token not in PARTICLES):
        words = list(run)
        yield from _guess_words("".join(words)) if lone else words


@lru_cache(maxsize=16384)
def _guess_words(characters: str) -> tuple[str, ...]:
    """jieba's hidden Markov model, for the characters that neither its dictionary nor a name took."""
    return tuple(jieba.finalseg.cut(characters)) if len(characters) > 1 else ()
