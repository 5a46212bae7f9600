"""Names of people, brands, places and works that the dictionary lacks, learned from the stream's topics."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import cast

import numpy as np

from tingchao.text.folding import HAN, fold
from tingchao.text.lexicon import PARTICLES, STOP_WORDS, jieba
from tingchao.text.parts_of_speech import entry_of
from tingchao.text.word_table import code_points, dictionary_table

_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪"
    "廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔向常汤康易乔赖文施洪辛柯庄温樊葛齐倪颜"
    "鲁翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮纪梅童凌毕单季裴霍涂成苗谷盛曲翁冉骆蓝路游靳欧管柴蒙鲍华喻祁蒲房滕屈饶解牟艾"
    "尤穆卓古吉缪简项连芦麦褚娄窦戚岑景党宫费卜冷晏席卫米柏宗瞿桂佟臧闵苟邬边卞姬仇栾隋商刁沙荣巫寇桑郎甄丛仲虞敖巩佘池查"
    "麻苑迟邝鞠檀阚蒯鹿岳傅萧伍聂章邢洛"
)
_FUNCTION_CHARACTERS = PARTICLES | set(
    "多好更最真挺才只再已将并或而但却且如因其该此每各啥咋哪谁您俺咱嘛啦哦哈呜嗯像跟比往之以及里上下中时前做出起完掉住么于"
)
_NUMERALS = frozenset("0123456789一二两三四五六七八九十几半百千万")
_SUFFIXES = frozenset(
    "案店馆厂村镇县区省站园场队团奖杯赛节剧片曲车机舱药险税费率量卡券粉哥姐弟妹爷奶妈爸人员师生者族党派圈虾鱼菜茶酒病症礼照服"
)
_LONE = f"(?![{''.join(sorted(PARTICLES))}])[{HAN}]"
# A name that the dictionary lacks leaves a lone character in its cut.
_LONE_AND_NEXT = re.compile(f" (?=({_LONE}  [{HAN}]{{1,4}}|[{HAN}]{{2,3}}  {_LONE}) )")
_TITLE = re.compile(r"《([^\W_]{2,12})》")
_LONGEST = 6
_BOUND = 0.75  # a character that adjoins a run this often is a part of it
_PROOF = 8  # different clauses
_COMMON, _RARE = 1500, 200  # in the dictionary's counts


def titles_in(texts: Iterable[str]) -> list[str]:
    """Of the works that several of the texts name."""
    counts = Counter(
        title for text in texts if "《" in text for title in dict.fromkeys(map(fold, _TITLE.findall(text)))
    )
    return [title for title, count in counts.most_common() if count > 1]


def names_in(spaced: str, least: int) -> list[str]:
    """Runs of characters that recur so often, and keep together while their surroundings change.

    The text is cut as by `Segmenter.spaced`.
    """
    text, names, runs = distinct_clauses(spaced), list[str](), ""
    for pair, count in Counter(_LONE_AND_NEXT.findall(spaced)).most_common():
        if count < least:
            break
        if (seed := pair.replace(" ", "")) in runs or not _may_be_in_name(pair):
            continue
        run, before = _grown(seed, text)
        if len(before) > 1 and _is_name(run):
            runs += f" {run}"
            if not _is_counted(before):
                names.append(run)
        elif person := _person_in(run, seed):
            runs += f" {person}"
            names.append(person)
    return list(dict.fromkeys(names))


def distinct_clauses(spaced: str) -> str:
    """A hashtag or a copied sentence is one sighting of what is in it, however many posts have it."""
    return "\n".join(["", *dict.fromkeys(spaced.replace(" ", "").split("\n")), ""])


def completed(word: str, clauses: str) -> str:
    """The longer term that these clauses use the word in, as 坐地起价 for 坐地. Empty for the rest of a count."""
    frequency = entry_of(word).frequency
    is_rare = frequency < _RARE
    if (
        len(word) > 3
        or word.isascii()
        or clauses.count(word) < (2 if is_rare else 4)
        or (not frequency and is_person(word))
    ):
        return word
    run, before = _grown(word, clauses)
    if is_rare and run.startswith(word) and entry_of(word[0]).tag in ("q", "m") and _is_counted(before):
        return ""
    if not 4 <= len(run) <= _LONGEST or not PARTICLES.isdisjoint(run) or not _NUMERALS.isdisjoint(run[0] + run[-1]):
        return word
    added = [token for side in run.split(word) for token in _cut(side).split()]
    if len(before) >= _PROOF:  # the dictionary's tags are less sure than this
        edges = run.partition(word)[0][:1] + run.partition(word)[2][-1:]
        is_term = _FUNCTION_CHARACTERS.isdisjoint(edges) and all(entry_of(t).tag[:1] != "v" for t in added)
    else:
        is_term = all(_can_extend(token, is_rare and len(run) == 4) for token in added)
    return run if is_term else word


def _can_extend(token: str, is_idiom: bool) -> bool:
    if len(token) == 1:
        return token in _SUFFIXES or (is_idiom and token not in _FUNCTION_CHARACTERS and entry_of(token).tag != "v")
    frequency, tag = entry_of(token)
    return token not in STOP_WORDS and (frequency < _RARE or tag[:1] in ("n", "j", "s"))


def _is_counted(before: Sequence[str]) -> bool:
    """Whether a run mostly follows a number, as 天假 does in 5天假."""
    return 2 * sum(character in _NUMERALS or character in ("这", "那", "每") for character in before) > len(before)


def is_scrap(word: str) -> bool:
    """The dictionary's rarest entries include pieces of phrases, such as 太爽了 and 转嫁给."""
    frequency, tag = entry_of(word)
    if not 0 < frequency <= (3 if len(word) == 2 or tag in ("nr", "ns", "nz", "i") else 30):
        return False
    return not _FUNCTION_CHARACTERS.isdisjoint(word[0] + word[-1]) or word[-2:] in STOP_WORDS


def joined(spaced: str, names: Iterable[str]) -> str:
    """With each name as one token, also where the dictionary has joined its last character to the next word.

    >>> joined(" 屈  橹  笙歌  声 ", ["屈橹笙"]).split()
    ['屈橹笙', '歌', '声']
    """
    text = spaced.replace(" ", "")
    for name in names:
        token, cut = " " + "\0".join(name) + " ", _cut(name)  # the marks keep shorter names out of it
        is_aligned = len(name) == 2 or spaced.count(cut) == text.count(name)
        spaced = spaced.replace(cut, token) if is_aligned else _pattern(name).sub(token, spaced)
    return spaced.replace("\0", "")


@lru_cache(maxsize=65_536)
def is_person(name: str) -> bool:
    """Whether it has the shape of a Chinese person's name."""
    if name[0] not in _SURNAMES or not 2 <= len(name) <= 3 or not PARTICLES.isdisjoint(name[1:]):
        return False
    if len(name) == 2:
        return not _is_loose(name[1]) and name[1] not in _NUMERALS
    given, opening = entry_of(name[1:]), entry_of(name[:2])
    is_one_word = (given.frequency < _RARE or given.tag[0] == "n") and (
        opening.frequency < _RARE or opening.tag == "nr"
    )
    return is_one_word and name[2] not in _FUNCTION_CHARACTERS


class KnownNames:
    """The names that all topics have found. It holds nothing that the topics do not, and so is bounded as they are."""

    def __init__(self) -> None:
        self.topics = Counter[str]()  # how many have found each name
        self._by_topic: Mapping[int, Sequence[str]] = {}
        self._by_opening = defaultdict[str, set[str]](set)

    def renew(self, by_topic: Mapping[int, Sequence[str]]) -> None:
        """Takes these as all the topics' names. A list that is the same object as before is not read again."""
        for name in chain.from_iterable(old for id, old in self._by_topic.items() if by_topic.get(id) is not old):
            self.topics[name] -= 1
            if not self.topics[name]:
                del self.topics[name]
                self._by_opening[name[:2]].remove(name)
                if not self._by_opening[name[:2]]:
                    del self._by_opening[name[:2]]
        for name in chain.from_iterable(new for id, new in by_topic.items() if self._by_topic.get(id) is not new):
            self.topics[name] += 1
            self._by_opening[name[:2]].add(name)
        self._by_topic = by_topic

    def used_in(self, spaced: str) -> list[str]:
        """Those that recur in this text, longest first."""
        text = spaced.replace(" ", "")
        near = chain.from_iterable(map(self._by_opening.get, _recurring_pairs(text), repeat(())))
        counts = {name: n for name in near if (n := text.count(name)) > 1 and _stands_apart(name, n, spaced)}
        names = [name for name in counts if not self._has_word_stuck_to_it(name, counts)]
        return sorted(names, key=lambda name: (-len(name), name))

    def _has_word_stuck_to_it(self, name: str, counts: Mapping[str, int]) -> bool:
        """Then a part of it is a name that is also used without the rest. A surname is not such a word."""
        parts = [name[:end] for end in range(2, len(name))] + [name[start:] for start in range(1, len(name) - 2)]
        return _is_name(name) and any(
            counts[part] >= 1.4 * counts[name] or (len(part) > 2 and self.topics[part] > self.topics[name])
            for part in parts
            if part in counts
        )


def _recurring_pairs(text: str) -> list[str]:
    codes = code_points(text).astype(np.uint64)
    pairs, counts = np.unique(codes[:-1] | codes[1:] << 32, return_counts=True)
    return cast(list[str], pairs[counts > 1].view("<U2").tolist())


def _stands_apart(name: str, count: int, spaced: str) -> bool:
    """Not 五公 where the text says 五公里."""
    return len(name) > 3 or (len(name) == 3 and is_person(name)) or 2 * spaced.count(_cut(name)) > count


@lru_cache(maxsize=16_384)
def _cut(name: str) -> str:
    return " " + "  ".join(dictionary_table().cut(name).split()) + " "


@lru_cache(maxsize=4096)
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(" *".join(map(re.escape, name)))


def _grown(run: str, text: str) -> tuple[str, list[str]]:
    """With the characters that are bound to it. Also gives the character before each sighting."""
    pieces = text.split(run)
    befores = [piece[:-_LONGEST:-1] + "\n" for piece in pieces[:-1]]
    before, after = _shared_opening(befores), _shared_opening([piece[:_LONGEST] + "\n" for piece in pieces[1:]])
    return before[::-1] + run + after, [piece[len(before) : len(before) + 1] for piece in befores]


def _shared_opening(texts: list[str]) -> str:
    shared = ""
    while texts:
        column = [text[len(shared)] for text in texts]
        likeliest = sorted(column)[len(column) // 2]  # a majority holds the middle
        if column.count(likeliest) < _BOUND * len(column) or not "\u3400" <= likeliest <= "\u9fff":
            break
        shared += likeliest
        texts = [text for text in texts if text.startswith(shared)]
    return shared


@lru_cache(maxsize=65_536)
def _may_be_in_name(pair: str) -> bool:
    tokens = pair.split()
    if max(map(len, tokens)) == 1:
        return tokens[1] not in PARTICLES and (tokens[0] in _SURNAMES or not all(map(_is_loose, tokens)))
    return _is_name("".join(tokens))


@lru_cache(maxsize=65_536)
def _is_name(run: str) -> bool:
    """Not a phrase: it has no verb or function word at large in it."""
    if len(run) > _LONGEST or len(tokens := _cut(run).split()) == 1:
        return False
    if is_person(run):
        return True
    lone, words = [token for token in tokens if len(token) == 1], [token for token in tokens if len(token) > 1]
    if "与" in (run[0], run[-1]) or not _FUNCTION_CHARACTERS.isdisjoint(set(lone) - {"与"}) or run[-1] in _NUMERALS:
        return False
    if words:
        frequency, tag = entry_of(words[0])
        is_noun = words[0] not in STOP_WORDS and (tag[:1] in ("n", "j", "b") or frequency < _RARE)
        begins_well = tokens[0] not in _SUFFIXES and entry_of(tokens[0]).tag != "q"
        ends_well = frequency < _RARE or len(tokens[-1]) > 1 or run[-1] in _SUFFIXES or len(tokens[-2]) == 1
        return len(words) == 1 and is_noun and begins_well and ends_well and not any(map(_is_loose, lone))
    if len(run) == 2 and len(list(jieba.finalseg.cut(run))) > 1:
        return False
    return len(run) <= 4 and sum(map(_is_loose, run)) <= 1 and not (len(run) > 2 and _is_loose(run[0]))


def _is_loose(character: str) -> bool:
    """Whether it is mostly a word by itself, and not a noun."""
    frequency, tag = entry_of(character)
    return character in _FUNCTION_CHARACTERS or (frequency >= _COMMON and tag in ("v", "vn", "d", "p", "c", "r", "f"))


def _person_in(phrase: str, seed: str) -> str:
    """Where all posts use one wording, only its shape can tell a name."""
    if len(seed) > 2 or not is_person(seed) or _is_loose(seed[0]):
        return ""
    before, found, rest = _cut(phrase).partition(f" {seed[0]}  {seed[1]} ")
    following = next(iter(rest.split()), "")
    name = seed + following if len(following) == 1 and following.isalpha() and not _is_loose(following) else seed
    return name if found and is_person(name) and not _is_counted(before.split()[-1:]) else ""
