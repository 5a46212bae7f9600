"""What is known of Chinese before any post is read: word frequencies, stop words and particles."""

import logging
import warnings
from functools import cache
from importlib.resources import files

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # jieba predates Python's checks of escape sequences
    import jieba
    import jieba.finalseg

jieba.setLogLevel(logging.WARNING)

__all__ = ["PARTICLES", "STOP_WORDS", "dictionary_frequencies", "dictionary_text", "jieba"]

_LINES = files("tingchao.text").joinpath("stop_words.txt").read_text(encoding="utf-8").splitlines()
STOP_WORDS = frozenset(word for line in _LINES if not line.startswith("#") for word in line.split())
PARTICLES = frozenset(word for word in STOP_WORDS if len(word) == 1)


def dictionary_text() -> str:
    """jieba's dictionary: a word, its count and its part of speech on each line."""
    return files("jieba").joinpath("dict.txt").read_text(encoding="utf-8")


@cache
def dictionary_frequencies() -> dict[str, int]:
    """jieba's dictionary, with a count of zero for each prefix that is not a word itself."""
    # Tokenizer.initialize would load this through a marshal file in the shared temporary folder.
    frequencies: dict[str, int] = jieba.Tokenizer.gen_pfdict(jieba.Tokenizer().get_dict_file())[0]
    return frequencies
