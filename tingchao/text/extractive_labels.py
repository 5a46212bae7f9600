"""A name for a topic, taken from its own posts."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import cache, lru_cache
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from tingchao.text.display import excerpt
from tingchao.text.folding import HAN, HASHTAG, fold, hashtags
from tingchao.text.sentences import RESIDUE, is_balanced, whole_part

MAX_LENGTH = 24
_MIN_LENGTH = 4
_DOMINANT_SHARE = 0.3
_GOOD_ENOUGH = 0.8
_SHORTLIST = 24
_OPENING = 30  # characters, in which a post says what it is about
_LEAST_SHARED = 0.75  # of a label's characters, which other posts must have in the same pairs
_CLAUSE = re.compile(
    r"(?:[\w“”‘’《》「」、·%.+\-—℃]|(?<=\d)[:：,](?=\d)|(?<=[A-Za-z\d]) (?=[A-Za-z]))+"  # 3:2 and New York stay whole
)
_PHRASE = re.compile(  # without the words that tie it to the rest of its sentence
    r"(?:[^\w《“「]|\d{1,2}、|而且|并且|但是?|可是|不过|所以|因为|然后|其实|就是|另外|目前|如果|既然|至于|此[前后]|随后|近[日期]|最近"
    r"|日前|今[天日晚]|昨[天日晚]|刚刚|看到|刷到|听说|据说|没想到|感觉|我?觉得|不得不说|只能说|关于|以及|这次|这是|好在|聊到|说到"
    r"|\d+月\d+日(?:[上下]午|晚间?|凌晨)?(?!起))*+(?![的了和与及])(.*(?![啊呀吧嘛啦哦呢哈])[\w》”」%℃])"
)
_UNFINISHED = re.compile(
    r"(?:[的在和与把被及或是]|(?<![名简昵职对])称|表示|显示|指出|认为|获悉|报道|提到|承认|透露|坦言|[^前最落背身幕午]后|[^小临暂准及]时|在.{2,}[下中上里]|的时候|的话|来说)$"
)
_NOT_LETTERS = re.compile(r"[\W_]+")
_HAN_PAIR = re.compile(f"[{HAN}]{{2}}")
_MANNERS = [
    (re.compile("[我你他她这那]|真的"), 0.9),
    (re.compile("的"), 0.89),
    (re.compile("、"), 0.8),
    (re.compile("^(?:正在|受|[在从对为让也还又都就将已与和])"), 0.75),
]


class _Clause(NamedTuple):
    text: str
    folded: str
    prominence: float  # by its place in its post
    stands_alone: bool  # between spaces, as a hashtag without its marks does


def choose_label(
    texts: Sequence[str],
    keywords: Mapping[str, float],
    subject: str = "",
    taken: Container[str] = (),
    current: str = "",
) -> str:
    """A dominant hashtag, else the whole clause that other posts echo most, else a few keywords.

    It is not a `taken` one, if possible. The `current` label stays while it is nearly as good, so that a name holds
    from day to day.

    >>> choose_label(["#云澜暴雨#地铁停了", "雨真大 #云澜暴雨# #日常#"], {})
    '云澜暴雨'
    >>> choose_label(["吓死我了，地铁因暴雨停运！", "暴雨好大，地铁停运了"], {"暴雨": 0.5, "地铁": 0.3})
    '地铁因暴雨停运'
    """
    tags = [tag.removesuffix("超话") or tag for tag in dominant_hashtags(texts)]
    if free := [tag for tag in tags if tag not in taken]:
        return current if current in free[:2] else free[0]
    scores = _echoed_clauses(texts, keywords, subject, current)
    if best := max((clause for clause in scores if clause not in taken), key=scores.__getitem__, default=""):
        return current if current not in taken and scores.get(current, 0) >= _GOOD_ENOUGH * scores[best] else best
    words = list(islice(dict.fromkeys(filter(None, (subject, *keywords))), 3))
    if words and (" ".join(words) not in taken or not (tags or scores)):
        return current if current not in taken and set(current.split()) == set(words) else " ".join(words)
    return next(iter([*tags, *scores]), excerpt(texts[0], MAX_LENGTH - 1) if texts else "")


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


def _echoed_clauses(
    texts: Sequence[str], keywords: Mapping[str, float], subject: str, current: str
) -> dict[str, float]:
    """Those that do not rest on one post, each with a score: the more of the other posts use its pairs, the higher."""
    posts = list(map(_clauses, texts))
    folded = [post[0] for post in posts]
    found: dict[str, _Clause] = {}
    alone = Counter[str]()
    for _, clauses in posts:
        for clause in clauses:
            alone[clause.text] += clause.stands_alone
            if clause.text not in found or clause.prominence > found[clause.text].prominence:
                found[clause.text] = clause

    def standing(clause: _Clause) -> float:
        return float(clause.prominence * (1 + alone[clause.text]) ** 0.22 / (len(clause.folded) + 9))

    def promise(clause: _Clause) -> float:
        return standing(clause) * sum([weight for word, weight in keywords.items() if word in clause.folded])

    @cache
    def echoes(pair: str) -> float:
        """In how many posts beside one it is. An opening counts for more."""
        places = sorted([place for post in folded if (place := post.find(pair)) >= 0])
        return sum(1.5 if place < _OPENING else 1 for place in places[1:])

    shortlist = nlargest(_SHORTLIST, found.values(), key=promise)
    if current:
        shortlist.append(found.get(current) or _Clause(current, fold(current), 1.0, False))
    scores = {}
    for clause in shortlist:
        letters = "".join(filter(str.isalnum, clause.folded))
        heard = {pair: echoes(pair) for pair in map(str.__add__, letters, letters[1:])}
        shared = sum(any(map(heard.get, (letters[i - 1 : i + 1], letters[i : i + 2]))) for i in range(len(letters)))
        if (len(posts) == 1 or shared >= _LEAST_SHARED * len(letters)) and (phrasing := _phrasing(clause, subject)):
            scores[clause.text] = (sum(heard.values()) + 1e-6) * standing(clause) * phrasing
    return scores


def _phrasing(clause: _Clause, subject: str) -> float:
    """How well it would do as a headline. 0 if it is a piece of one."""
    if RESIDUE.search(clause.text) or not is_balanced(clause.text) or _UNFINISHED.search(clause.text):
        return 0.0
    phrasing = 1.35 if clause.folded.lstrip("《").startswith(subject) else 1.25 if subject in clause.folded else 1.0
    if not _HAN_PAIR.search(clause.folded.replace(subject, " ") if subject else clause.folded):
        phrasing *= 0.6  # a bare name does not say what happened
    for pattern, factor in _MANNERS:
        phrasing *= factor if pattern.search(clause.text) else 1
    return float(phrasing * len(clause.text) ** -0.12 * min(len(clause.text) / 7, 1))


@lru_cache(maxsize=8192)  # a topic's sample is read again each time that it gains a post
def _clauses(text: str) -> tuple[str, list[_Clause]]:
    """The post's folded letters, and its clauses that are short enough to be a label."""
    found, words = [(tag, 1.2, True) for tag in hashtags(text)], f" {HASHTAG.sub(' ', whole_part(text))} "
    for place, clause in enumerate(_CLAUSE.finditer(words)):
        if len(clause[0]) >= _MIN_LENGTH and (phrase := _PHRASE.match(clause[0])):
            before, after = words[clause.start() - 1], words[clause.end()]
            prominence = (1.09 if before == "【" or after == "】" else 1) * (1 if place else 1.12)
            if after != "…" and not clause[0].endswith("..") and _MIN_LENGTH <= len(phrase[1]) <= MAX_LENGTH:
                found.append((phrase[1], prominence, before == after == " "))
    letters, *folded = fold("\n".join([_NOT_LETTERS.sub("", text), *(clause for clause, *_ in found)])).split("\n")
    return letters, [
        _Clause(text, plain, rank, alone) for (text, rank, alone), plain in zip(found, folded, strict=False)
    ]
