"""A name for a topic, taken from its own posts."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence

from tingchao.text.folding import HASHTAG, fold, hashtags

MAX_LENGTH = 24
_MIN_LENGTH = 4
_DOMINANT_SHARE = 0.3
_GOOD_ENOUGH = 0.75
_CLAUSE = re.compile(
    r"(?:[^，。！？!?；;：:,…～~|丨【】（）()\[\]#/\s]"
    r"|(?<=\d)[:：,](?=\d)|(?<=[A-Za-z]) (?=[A-Za-z]))+"  # but 3:2 and New York stay whole
)
_CONNECTIVE = re.compile("^(?:而且|并且|但是|可是|不过|所以|因为|然后|其实|就是|另外|目前|如果)")
_TRIMMED = re.compile(r"[\w《“].*[\w》”%]")


def choose_label(
    texts: Sequence[str], keywords: Mapping[str, float], taken: Container[str] = (), current: str = ""
) -> str:
    """A dominant hashtag, else the short clause that holds most of the keywords, and if possible not a `taken` one.

    The `current` label stays while it is nearly as good, so that a name holds from day to day.

    >>> choose_label(["#云澜暴雨#地铁停了", "雨真大 #云澜暴雨# #日常#"], {})
    '云澜暴雨'
    >>> choose_label(["吓死我了，地铁因为暴雨停运！", "暴雨好大"], {"暴雨": 0.5, "地铁": 0.3})
    '地铁因为暴雨停运'
    """
    choices = dominant_hashtags(texts)
    if all(choice in taken for choice in choices):
        choices += _central_clauses(texts, keywords) or [texts[0][:MAX_LENGTH] if texts else ""]
        best = next((choice for choice in choices if choice not in taken), choices[0])
        is_good = current and _weight_in(current, keywords) >= _GOOD_ENOUGH * _weight_in(best, keywords) > 0
        return current if is_good else best
    free = [choice for choice in choices if choice not in taken]
    return current if current in free[:2] else free[0]


def _weight_in(clause: str, keywords: Mapping[str, float]) -> float:
    folded = fold(clause)
    return sum(weight for word, weight in keywords.items() if word in folded)


def dominant_hashtags(texts: Sequence[str], share: float = _DOMINANT_SHARE) -> list[str]:
    """Those that are in this share of the texts, best first."""
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    votes: defaultdict[str, float] = defaultdict(float)
    for text in texts:
        tags = hashtags(text)
        for position, tag in enumerate(tags):
            spellings[fold(tag)][tag] += 1
            # Campaign tags ride along behind the one that names the subject.
            votes[fold(tag)] += 0.4 if position else 1
    enough = max(2, share * len(texts))
    dominant = [tag for tag in votes if spellings[tag].total() >= enough]
    return [spellings[tag].most_common(1)[0][0] for tag in sorted(dominant, key=lambda tag: -votes[tag])]


def _central_clauses(texts: Sequence[str], keywords: Mapping[str, float]) -> list[str]:
    counts = Counter(clause for text in texts for clause in dict.fromkeys(_clauses(text)))

    def centrality(clause: str) -> float:
        weight = _weight_in(clause, keywords)
        wordiness = max(len(clause), 12) ** 0.5
        too_long = len(clause) > MAX_LENGTH
        return float((weight + 1e-6) * counts[clause] ** 0.2 / wordiness * (0.5 if too_long else 1))

    return [_shorten(clause) for clause in sorted(counts, key=centrality, reverse=True)]


def _clauses(text: str) -> list[str]:
    pieces = [*hashtags(text), *_CLAUSE.findall(HASHTAG.sub(" ", text))]
    return [
        found[0]
        for piece in pieces
        if (found := _TRIMMED.search(_CONNECTIVE.sub("", piece))) and len(found[0]) >= _MIN_LENGTH
    ]


def _shorten(clause: str) -> str:
    return clause if len(clause) <= MAX_LENGTH else clause[: MAX_LENGTH - 1] + "…"
