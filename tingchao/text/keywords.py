"""A topic's keywords: the name of its subject, and then whole words that add to its label."""

import math
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from operator import itemgetter

from tingchao.text.ctfidf import ClassTfidf
from tingchao.text.folding import fold
from tingchao.text.names import is_person, is_scrap, joined
from tingchao.text.parts_of_speech import entry_of
from tingchao.text.words import Segmenter

_BETWEEN_POSTS = "\n\t\n"
_NEGATED = re.compile(r" ([不非未无])  (\w{3,})")
_LETTERED = re.compile(r" [a-z](?:  [罗股站位台线光盘恤]|[a-z\d]*  \.  \d+)(?= )")  # c罗, a股, pm2.5
_WORTH_BY_TAG = {
    "n": 1.0,
    "j": 1.0,
    "vn": 0.9,
    "l": 0.5,
    "i": 0.5,
    "v": 0.55,
    "b": 0.5,
    "s": 0.5,
    "a": 0.35,
    "z": 0.3,
    "t": 0.25,
}
_REPEATING = 0.3  # what is left of the weight of a word that the label has already
_SUBJECTS = 20  # of the commonest words are considered
_LEAST_WEIGHT = 0.2  # of the fourth word's; a short list is better than a padded one


def spaced_posts(texts: Iterable[str], segmenter: Segmenter) -> str:
    """The dictionary's cut of all these posts, as one text."""
    return _BETWEEN_POSTS.join(map(_with_letters_joined, map(segmenter.spaced, texts)))


@lru_cache(maxsize=16_384)
def _with_letters_joined(spaced: str) -> str:
    return _LETTERED.sub(lambda found: " " + found[0].replace(" ", ""), spaced)


def tokens_by_post(spaced: str, names: Sequence[str], segmenter: Segmenter) -> list[dict[str, None]]:
    """Each post's distinct tokens. None is a guess: it is in the dictionary, one of the names, or the user's own."""
    if segmenter.own_words and names:
        own = segmenter.own_words.intersection(spaced.split())
        names = [name for name in names if not any(name in word for word in own)]
    text = _NEGATED.sub(_with_negation, joined(spaced, names))
    return [dict.fromkeys(post.split()) for post in text.split(_BETWEEN_POSTS)]


def telling(tokens: Iterable[str], segmenter: Segmenter) -> list[str]:
    """Those that can be keywords."""
    return list(filter(worth, filter(segmenter.is_content, tokens)))


@lru_cache(maxsize=65_536)
def worth(word: str) -> float:
    """How much a word of its kind tells. It is 0 for an adverb, a number, or a piece of a phrase."""
    frequency, tag = entry_of(word)
    if not frequency:
        return 0.0 if word[0].isdigit() and word.isascii() else 1.0
    if is_scrap(word) or word[0] in "不没":
        return 0.0
    kind = _WORTH_BY_TAG.get(tag) or _WORTH_BY_TAG.get(tag[:1], 0.0)
    if kind and frequency < 20 and len(word) == 2:  # rare as a word, and so likelier a name, as 旺旺 is
        kind = 1.0
    return kind * min(math.log(1e6 / frequency) / 7, 1.0)


def weighted(counts: Mapping[str, float], weighting: ClassTfidf, exclusivity: float = 0) -> dict[str, float]:
    """Heaviest first. By c-TF-IDF alone, a detail that few posts have would outweigh what most of them say."""
    plain = weighting.top(counts, len(counts), exclusivity)
    weights = {word: weight * worth(word) * counts[word] ** 0.5 for word, weight in plain.items()}
    return dict(sorted(weights.items(), key=itemgetter(1), reverse=True))


def subject_of(counts: Mapping[str, float], names: Container[str], labels: Sequence[str] = ()) -> str:
    """The name that most posts use, or failing that the thing. A label mostly begins with it."""
    folded = [fold(label).lstrip("《“曝") for label in labels]

    def claim(word: str) -> float:
        places = [place for label in folded if (place := label.find(word)) >= 0]
        prominence = sum(2 if place == 0 else 1.2 if place < 4 else 0.8 for place in places) / max(len(folded), 1)
        return counts[word] * _namelike(word, word in names) * (1 + prominence)

    return max(nlargest(_SUBJECTS, counts, key=counts.__getitem__), key=claim, default="")


def choose_keywords(
    weights: Mapping[str, float], subject: str, label: str, limit: int, whole: Callable[[str], str] = str
) -> list[str]:
    """At most a third of those after the subject are in the label. `whole` completes a piece of a word, or drops it.

    >>> weights = {"集团": 5, "危机": 5, "茶满川": 4, "内部信": 2, "满川": 2, "裁员": 1.8}
    >>> choose_keywords(weights, "茶满川", "茶满川集团面临危机", 3)
    ['茶满川', '内部信', '裁员']
    """
    folded, chosen, repeats = fold(label), [whole(subject) or subject] if subject else [], 0
    adding = {word: weight * (_REPEATING if word in folded else 1) for word, weight in weights.items()}
    ranked = sorted(adding, key=lambda word: -adding[word])
    least = _LEAST_WEIGHT * min(map(adding.__getitem__, ranked[:4]), default=0)
    for word in ranked:
        if len(chosen) == limit or adding[word] < least:
            break
        is_repeat = word in folded
        if is_repeat and 3 * (repeats + 1) > len(chosen) and len(ranked) > limit // 2:
            continue
        if not any(word in other or other in word for other in chosen) and (completed := whole(word)):
            chosen.append(word if any(other in completed for other in chosen) else completed)
            repeats += is_repeat
    return chosen


def _namelike(word: str, is_learned: bool) -> float:
    frequency, tag = entry_of(word)
    if is_learned:
        return 1.0 if len(word) > 2 or is_person(word) else 0.8
    if not frequency:
        return 0.7 * worth(word)
    if tag in ("nr", "nt", "nz", "ns"):
        return 0.8 if frequency < 1000 else 0.55 if tag == "ns" and frequency < 50_000 else 0.3
    return worth(word) * (0.7 if frequency < 20 and len(word) == 2 else 0.45 if tag[:1] in ("n", "j") else 0.25)


def _with_negation(found: re.Match[str]) -> str:
    """不正当竞争 is one term, which without its first character says the opposite."""
    frequency, tag = entry_of(found[2])
    return f" {found[1]}{found[2]}" if frequency < 20 and tag in ("l", "n") else found[0]
