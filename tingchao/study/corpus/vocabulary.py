"""The words of a study: the tracker's tokenizer, more stop words, and a cut by document frequency."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files

from tingchao.errors import InputError
from tingchao.study.options import Options
from tingchao.text.folding import fold
from tingchao.text.words import Segmenter

LEAST_WORDS = 10

_LINES = files("tingchao.study.corpus").joinpath("stop_words.txt").read_text(encoding="utf-8").splitlines()
_STOP_WORDS = [word for line in _LINES if not line.startswith("#") for word in line.split()]
_NAME_SAMPLE, _NAME_LENGTHS = 30_000, (2, 3, 4)
_PAUSE = re.compile(r"[\s，。！？；：、,!?;:#【】]+")


class Tokenizer:
    def __init__(self, user_words: Iterable[str] = (), stop_words: Iterable[str] = ()) -> None:
        self.segmenter = Segmenter(user_words, stop_words)
        self.names: frozenset[str] = frozenset()

    @classmethod
    def for_modelling(
        cls, user_words: Iterable[str], stop_words: Iterable[str], names: Iterable[str] = ()
    ) -> "Tokenizer":
        tokenizer = cls(user_words, [*_STOP_WORDS, *stop_words])
        tokenizer.names = frozenset(names)
        return tokenizer

    def learn_names(self, texts: Iterable[str]) -> None:
        """Those that jieba would cut apart, such as 火神山, from an even sample of the texts."""
        distinct = sorted(set(texts))
        sample = distinct[:: len(distinct) // _NAME_SAMPLE + 1]
        self.names = frozenset(self.segmenter.find_names(sample))

    def __call__(self, text: str) -> list[str]:
        """The content words in order. A word that recurs in another clause is given again.

        >>> Tokenizer()("暴雨来了，地铁因为暴雨停运 heavy rain")
        ['暴雨', '地铁', '暴雨', '停运', 'heavy', 'rain']
        """
        folded = fold(text)
        runs = (folded[start : start + size] for size in _NAME_LENGTHS for start in range(len(folded)))
        names = self.names.intersection(runs)  # the segmenter would try every name on every clause
        return [sys.intern(word) for clause in _PAUSE.split(text) for word in self.segmenter.words(clause, names)]


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    too_common: list[str]
    too_rare: int

    @classmethod
    def of(cls, passages: Sequence[Sequence[str]], options: Options) -> "Vocabulary":
        """A long document counts once for each of its passages. Raises InputError when next to no words are left."""
        frequencies = Counter(word for words in passages for word in set(words))
        common = {word for word, count in frequencies.items() if count > options.max_df * len(passages)}
        words = sorted(word for word, count in frequencies.items() if count >= options.min_df and word not in common)
        rare = len(frequencies) - len(words) - len(common)
        if len(words) < LEAST_WORDS:
            raise InputError(
                f"The vocabulary has {len(words)} words, and a study needs {LEAST_WORDS}: {rare} are in fewer than "
                f"{options.min_df} documents, and {len(common)} in over {options.max_df:.0%} of them. Lower --min-df, "
                "raise --max-df, shorten --stop-words, or check the text's column with --text-column."
            )
        return cls(words, sorted(common), rare)
