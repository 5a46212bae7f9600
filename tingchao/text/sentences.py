"""The whole sentences of a post, without hashtag marks, bylines and what a link leaves behind."""

import re
from typing import NamedTuple

from tingchao.text.folding import HAN, HASHTAG, OPENING_LENGTH

_CUT_LENGTH = OPENING_LENGTH - 1  # an excerpt loses the mark of a hashtag that it cuts
_JOINING = "，,：:、“《"
_WORDLESS = r"[^\w\s!-~，。！？、；：“”‘’《》〈〉（）「」『』【】·—…％℃°＋－／]"  # emoji and ornaments
_CREDIT = "记者|编辑|责编|来源|作者|摄影|剪辑|制作|审核|校对|监制|通讯员|实习生|素材|图源|文|图|[Vv]ia|cr|CR"
_ASIDE = re.compile(
    rf"[（(][^()（）]{{0,24}}(?:{_CREDIT}|新闻|日报|晚报|视频|[网社台报])[^()（）]{{0,30}}[)）]|[（(]\W{{0,9}}[)）]"
)
_BREAK = re.compile(
    r"(?=\W|丨)(?:"  # spares most characters the whole list
    rf"([。！？!?]+[”」]?|】|…+|\.{{3,}}|(?<=[{HAN}])\.(?![A-Za-z\d])|(?<=[a-z]{{3}})\.(?= |$))"
    rf"|[【|｜丨#\n]|{_WORDLESS}+|[~～]+|(?<![{_JOINING}；A-Za-z\d]) (?![{_JOINING}。！？A-Za-z\d])"
    rf"|(?<=[{HAN}]{{4}}) (?=\d{{1,4}}[年月.、])|(?<=[A-Za-z\d]) (?=[{HAN}]{{4}}))"
)
RESIDUE = re.compile(
    rf"(?:{_CREDIT})\s?[:：/]|记者 |的(?:微博|秒拍)(?:视频|直播)|微博视频|网页链接|展开(?:全文|$)|全文$"
    r"|超话|http|www\.|@|↓|→"
    r"|点击|戳(?:视频|链接|图|这|下)|详[见情]|扫码|(?:转发|关注|评论)\W?(?:抽|本条|此条)|抽\d+[位人名]"
    r"|评论区|如下|下图|见图|一起(?:来)?看"
)
_LEAD_IN = re.compile(
    r"[\W_]*?(?:(?:\d{1,2}[、.．](?!\d)|据[^，,。]{0,14}(?:报道|消息)[，,：:]|据(?:悉|了解)[，,]"
    r"|\d+月\d+日报道[，,]|\w{0,2}(?:[键重要看亮焦]点|难度|真相|背景|总结|原因|进展|回顾)："
    r"|[^，,。]{2,10}\d日(?:电|讯|消息)[，,：: ]?|[^，,。]{0,10}记者[^，,。]{0,24}(?:获悉|了解到)[，,：:]) ?)?"
    r"(?=[\w“《「])"
)
_STRAY_SPACE = re.compile(r"(?<![A-Za-z\d,.]) | (?![A-Za-z\d])")
_GAP = re.compile(
    r"[，,：:、；]{2}|“”|《》|据报|[与和在被对]的|[是与和的在]、|[，,：:、；和与及]$"
)  # where a mention or a hashtag was taken out
_PAIRS = ("“”", "《》", "（）", "()", "「」")
_BRACKET = re.compile(f"[{''.join(_PAIRS)}]")


class Sentence(NamedTuple):
    text: str
    ending: str  # its closing mark; 】 for a headline, and empty where only a space or an emoji ends it


def sentences(excerpt: str, limit: int = OPENING_LENGTH) -> list[Sentence]:
    """One that the excerpt's end or an ellipsis cuts short is left out.

    >>> [sentence.text for sentence in sentences("#云澜暴雨# 受暴雨影响，#2号线停运#。（记者 林舟）恢复时间将...")]
    ['受暴雨影响，2号线停运']
    """
    is_cut = len(excerpt) >= _CUT_LENGTH
    text = HASHTAG.sub(_unmarked, excerpt[:OPENING_LENGTH]) if "#" in excerpt else excerpt[:OPENING_LENGTH]
    parts = _BREAK.split(_ASIDE.sub("", text))
    found = []
    for piece, ending in zip(parts[::2], parts[1::2] if is_cut else [*parts[1::2], ""], strict=False):
        if len(piece) < 4 or (ending and (ending[0] == "…" or ending[:2] == "..")):
            continue
        if (lead_in := _LEAD_IN.match(piece)) and not RESIDUE.search(words := piece[lead_in.end() :].rstrip()):
            words = _STRAY_SPACE.sub("", words) if " " in words else words
            if is_balanced(words + (ending or "")) and not _GAP.search(words):
                found.append(Sentence(words, ending or ""))
                if len(found) == limit:
                    break
    return found


def whole_part(excerpt: str) -> str:
    """Without the clause that the excerpt's end may have cut short."""
    if len(excerpt) < _CUT_LENGTH:
        return excerpt
    return excerpt[: max(excerpt.rfind(mark, 0, _CUT_LENGTH) for mark in "，。！？； ") + 1]


def is_balanced(text: str) -> bool:
    return not _BRACKET.search(text) or all(text.count(pair[0]) == text.count(pair[1]) for pair in _PAIRS)


def _unmarked(tag: re.Match[str]) -> str:
    """A hashtag that is a part of its sentence keeps its words. Any other only parts two sentences."""
    before, after = tag.string[: tag.start()], tag.string[tag.end() :]
    is_joined = before.rstrip().endswith(tuple(_JOINING)) or after.lstrip().startswith(tuple("，,：:、”》的"))
    is_inside = before.rstrip()[-1:].isalpha() and (after[:1].isalpha() or after.lstrip()[:1] == "。")
    return tag[1] if is_joined or is_inside else "\n"
