"""What a watch's words mean: whether its phrase is a name or a subject, and which texts they match."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files

from opencc import OpenCC

from tingchao.core.text_filter import TextFilter, any_of, escaped
from tingchao.core.watch import Kind, Watch
from tingchao.text.folding import HAN, fold
from tingchao.text.lexicon import dictionary_text
from tingchao.text.parts_of_speech import entry_of
from tingchao.text.word_table import dictionary_table

# What may stand between a name and a risk word: in a complaint, and in a post that only reports.
_NEAR = "[^。！？!?]{0,20}?[。！？!?]?[^。！？!?]{0,10}?"
_BESIDE = "[^。！？!?；; ]{0,15}?"
_COMMON = 2500  # in the dictionary's counts; a shorter word that is rarer is more often meant as a brand
_PROPER_TAGS = ("nr", "ns", "nt", "nz")
_EITHER = re.compile("[|｜;；]")
_PHRASES = re.compile("[|｜;；,，、]")
# After a name, these say what kind of thing it is. People mostly leave them out.
_KINDS_OF_BODY = re.compile(
    "(?:集团|公司|股份|控股|科技|汽车|手机|电器|咖啡|奶茶|茶饮|食品|乳业|药业|银行|证券|保险|航空|快递|外卖|超市|酒店|火锅"
    "|大学|学院|中学|小学|医院|地铁|机场|影业|视频|音乐|游戏)$"
)
_NEGATION = (
    "(?:不|没有?|未|无|并非|绝非|零|杜绝|避免|防止|以防|严禁|拒绝|抵制|打击|消除)"
    "(?:会|再|曾|太|是|用|怕|存在|发现|发生|出现|任何|有|被|受|人|过)*"
)
_TO_TRADITIONAL = OpenCC("s2t")
_Words = tuple[str, ...]


@dataclass(frozen=True)
class Rules:
    kind: Kind | None  # None without a phrase
    are_risks: bool
    subjects: list[str]  # the phrases that are matched by meaning
    literal: TextFilter | None  # the texts that are a full match
    allowed: TextFilter | None  # those that meet the required and the excluded words
    names: TextFilter | None  # those that say the name, or else have the required words


def rules_of(watch: Watch) -> Rules:
    return _rules_of(
        watch.phrase, tuple(watch.words), tuple(watch.required), tuple(watch.excluded), watch.kind, watch.risks
    )


def risk_list() -> str:
    return files("tingchao.text").joinpath("risk_words.txt").read_text(encoding="utf-8")


def kind_of(phrase: str) -> Kind:
    """A subject ends in a common word, and a name does not.

    >>> [kind_of(phrase) for phrase in ("茶小屿", "Model Y", "茶小屿奶茶", "教育", "食品安全问题", "中东局势")]
    ['name', 'name', 'name', 'subject', 'subject', 'subject']
    """
    folded = fold(phrase).strip()
    frequency, tag = entry_of(folded)
    if not re.search(f"[{HAN}]", folded) or (tag in _PROPER_TAGS and (len(folded) < 4 or tag != "nz")):
        return "name"
    if len(folded) < 4:
        return "subject" if frequency >= _COMMON else "name"
    if not frequency and (stem := _KINDS_OF_BODY.sub("", folded)) != folded:
        return kind_of(stem)
    last = dictionary_table().cut(folded).split()[-1]
    is_common = len(last) > 1 and entry_of(last).frequency and entry_of(last).tag not in _PROPER_TAGS[:3]
    return "subject" if is_common or re.search(f"[{HAN}] +[{HAN}]", folded) else "name"


@lru_cache(maxsize=256)
def _rules_of(
    phrase: str, listed: _Words, demanded: _Words, banned: _Words, given_kind: Kind | None, risks: bool | None
) -> Rules:
    phrases = [each.strip() for each in _PHRASES.split(phrase) if each.strip()]
    kind = (given_kind or ("subject" if "subject" in map(kind_of, phrases) else "name")) if phrases else None
    words, required = _choices(listed), [_choices([group]) for group in demanded]
    are_risks = bool(words) and (kind != "name" and _are_risks(words) if risks is None else risks)
    names = [name for each in phrases for name in (each, *_stem(each))] if kind == "name" else []
    needed = tuple(_pattern(group) for group in required if group)
    unwanted = _pattern(excluded) if (excluded := _choices(banned)) else ""
    anchors = names or next((group for group in required if group), [])
    blanked = [pattern for name in anchors for pattern in _look_alikes(fold(name))]
    if words and (are_risks or kind != "name"):
        blanked.append(_NEGATION + _pattern(words))

    def having(*wanted: str, clues: list[str], unless_tone: str = "") -> TextFilter:
        spelled = tuple(spelling.split()[0] for clue in clues for spelling in _spellings(clue))
        return TextFilter(
            (*wanted, *needed) or ("",), unwanted, any_of(blanked) if blanked else "", unless_tone, clues=spelled
        )

    literal: TextFilter | None = None
    if are_risks and anchors:
        name, risk = _pattern(anchors), _pattern(words)
        near, beside = (f"{name}{gap}{risk}|{risk}{gap}{name}" for gap in (_NEAR, _BESIDE))
        literal = replace(having(near, clues=anchors, unless_tone="positive"), unless_negative=beside)
    elif names or words:
        literal = having(_pattern(names + words), clues=names + words, unless_tone="positive" * are_risks)
    elif not phrases:
        literal = having(clues=anchors)
    return Rules(
        kind,
        are_risks,
        phrases if kind == "subject" else [],
        literal,
        having(clues=anchors) if needed or unwanted else None,
        having(_pattern(anchors), clues=anchors) if anchors else None,
    )


def _choices(words: Sequence[str]) -> list[str]:
    return [choice.strip() for word in words for choice in _EITHER.split(word) if choice.strip()]


def _are_risks(words: list[str]) -> bool:
    """A list that is made for one trade still has some of the example's."""
    known = _known_risks().intersection(map(fold, words))
    return len(known) >= min(3, len(words) / 2)


@cache
def _known_risks() -> frozenset[str]:
    return frozenset(word for line in risk_list().splitlines() if not line.startswith("#") for word in line.split())


def _stem(name: str) -> list[str]:
    """瑞幸 for 瑞幸咖啡, but not 小米 for 小米汽车: a word of the dictionary may mean something else alone."""
    stem = _KINDS_OF_BODY.sub("", name)
    return [stem] if stem != name and len(stem) > 1 and entry_of(fold(stem)).frequency < 20 else []


def _spellings(word: str) -> set[str]:
    return {word.lower(), fold(word), _TO_TRADITIONAL.convert(fold(word))}


def _pattern(words: list[str]) -> str:
    """A Latin word is not found inside another, and its spaces may be missing."""

    def one(word: str) -> str:
        start = r"\b" if re.match("[a-z]", word) else ""
        end = r"\b" if re.search("(?<![a-z])[a-z]{1,3}$", word) else ""
        return start + " ?".join(map(escaped, word.split())) + end

    return any_of(one(spelling) for word in words for spelling in _spellings(word))


def _look_alikes(name: str) -> list[str]:
    """Where the characters of a short name are other words: 小米粥, or 今日本地 for 日本."""
    if not re.fullmatch(f"[{HAN}]{{2}}", name):
        return []
    text, patterns = dictionary_text(), []
    before, after = (re.findall(pattern + r" \d{3,} ", text) for pattern in (f"\n(.){name[0]}", f"\n{name[1]}(.)"))
    if before and after:
        patterns.append(any_of(map(escaped, before)) + name + any_of(map(escaped, after)))
    if entry_of(name).tag != "ns":  # 日本人 is about 日本
        patterns += re.findall(rf"\n([{HAN}]{name}|{name}[{HAN}]) \d{{2,}} n\b", text)
    return patterns
