"""Three days of invented Weibo posts, assembled from the wording in ``stories.toml`` and ``chatter.toml``."""

import random
import re
import tomllib
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from importlib.resources import files
from typing import Any, NamedTuple

_SEED = 20260511
_START = datetime.fromisoformat("2026-05-11")  # local, like the times in stories.toml
_ZONE = timezone(timedelta(hours=8))
_MINUTES = 3 * 24 * 60
# Relative activity in each hour of the day: a lunch peak, a larger evening one, and a quiet night.
_RHYTHM = (8, 4, 2, 1, 1, 2, 6, 12, 16, 16, 16, 17, 20, 18, 15, 15, 16, 17, 18, 19, 21, 22, 21, 14)
_REGIONS = (
    *("广东", "江苏", "浙江", "山东", "北京", "上海", "四川", "河南", "湖北", "湖南", "福建", "河北"),
    *("安徽", "陕西", "辽宁", "重庆", "江西", "云南", "广西", "山西", "黑龙江", "贵州", "甘肃", "海南"),
)
# Only emoticons that suit good and bad news alike.
_EMOTICONS = ("[泪]", "[吃惊]", "[思考]", "[允悲]", "[跪了]", "[围观]")
_CHOICE = re.compile(r"\{([^{}]*)\}")

_Table = dict[str, Any]


class _Post(NamedTuple):
    second: int
    text: str
    author: str
    story: str | None


def invented_records() -> list[dict[str, object]]:
    """Return the demo stream in time order, the same on every call.

    ``story`` is the ground truth: the key of the story that a post was written for, or None for chatter.
    """
    rng = random.Random(_SEED)
    chatter = _load("chatter.toml")
    names = chatter["names"]
    news: list[str] = names["news"]
    nicknames = {a + b + c for a in names["first"].split() for b in names["second"].split() for c in names["last"]}
    people = rng.sample(sorted(nicknames), 2400)
    regions = {name: rng.choice(_REGIONS) if rng.random() < 0.85 else None for name in news + people}

    posts = [post for strand in _load("stories.toml")["strand"] for post in _story_posts(rng, strand, people, news)]
    posts += [post for group in chatter["group"] for post in _chatter_posts(rng, group, people)]
    posts.sort(key=lambda post: post.second)

    records: list[dict[str, object]] = []
    for index, post in enumerate(posts):
        # The reciprocal of a uniform draw has a Pareto tail: most posts get nothing, a few get thousands.
        reach = (60 if post.author in news else 3 if post.story else 1) * (1 / (rng.random() + 0.0005) - 0.99)
        records.append(
            {
                "id": str(5_290_000_000_000_000 + post.second * 10_000 + index),
                "created_at": (_START + timedelta(seconds=post.second)).replace(tzinfo=_ZONE).isoformat(),
                "text": post.text,
                "author": post.author,
                "region": regions[post.author],
                "reposts": int(reach * rng.uniform(0, 0.3)),
                "comments": int(reach * rng.uniform(0.05, 0.5)),
                "likes": int(reach),
                "story": post.story,
            }
        )
    return records


def _load(name: str) -> _Table:
    return tomllib.loads(files("tingchao.demo").joinpath(name).read_text(encoding="utf-8"))


def _activity(minute: int) -> int:
    return _RHYTHM[minute // 60 % 24]


def _wave_seconds(rng: random.Random, wave: _Table) -> list[int]:
    first = (wave["start"] - _START) // timedelta(minutes=1)
    minutes = range(first, first + round(wave["hours"] * 60))
    weights = []
    for minute in minutes:
        progress = (minute - first + 0.5) / len(minutes)
        # Attention climbs for the first tenth of a wave and drains over the rest.
        shape = 1.0 if wave.get("steady") else min(progress / 0.1, (1 - progress) / 0.9)
        weights.append(shape * _activity(minute))
    return [minute * 60 + rng.randrange(60) for minute in rng.choices(minutes, weights, k=wave["posts"])]


def _clauses(rng: random.Random, wording: str, count: int) -> list[str]:
    lines = rng.sample(wording.splitlines(), count)
    return [_CHOICE.sub(lambda match: rng.choice(match[1].split("|")), line) for line in lines]


def _join(clauses: list[str], mark: str) -> str:
    return "".join(clause if clause[-1] in "？！" else clause + mark for clause in clauses).removesuffix(mark)


def _news_text(rng: random.Random, strand: _Table, author: str, tag: str) -> str:
    headline = _clauses(rng, strand["headlines"], 1)[0]
    body = _join(_clauses(rng, strand["facts"], rng.randint(1, 2)), "。")
    return f"【{headline}】{tag}{body}。" + rng.choice(("", " O网页链接", f" L{author}的微博视频"))


def _personal_text(rng: random.Random, strand: _Table, author: str, tag: str, people: list[str]) -> str:
    voice, other = _clauses(rng, strand["voices"], 2)
    asides = _clauses(rng, strand["asides"], rng.choices((0, 1, 2), (35, 55, 10))[0])
    text = _join([voice, *asides], rng.choice("，。 "))
    if rng.random() < 0.2:
        text += rng.choice(_EMOTICONS)
    text = rng.choice((f"{tag} {text}", f"{text} {tag}")).strip()
    friend = rng.choice(people)
    debris = ("", f"//@{friend}:{other}", f" @{friend}", " O网页链接", f" L{author}的微博视频")
    return text + rng.choices(debris, (80, 9, 5, 3, 3))[0]


def _story_posts(rng: random.Random, strand: _Table, people: list[str], news: list[str]) -> Iterator[_Post]:
    seconds = [second for wave in strand["waves"] for second in _wave_seconds(rng, wave)]
    traditional = strand.get("traditional", "").splitlines()
    seen: set[str] = set()
    for second in seconds:
        is_news = not traditional and rng.random() < 0.12
        author = rng.choice(news if is_news else people)
        names = rng.sample(strand["hashtags"], len(strand["hashtags"])) if rng.random() < 0.6 else []
        tag = " ".join(f"#{name}#" for name in names)
        text = traditional.pop() if traditional else ""
        while not text or text in seen:
            text = _news_text(rng, strand, author, tag) if is_news else _personal_text(rng, strand, author, tag, people)
        seen.add(text)
        yield _Post(second, text, author, strand["story"])


def _variants(line: str) -> list[str]:
    """Spell a chatter line out once per alternative, taking the same position in each of its choices."""
    parts = _CHOICE.split(line)
    choices = [part.split("|") for part in parts[1::2]]
    template = "{}".join(parts[::2])
    return [template.format(*picked) for picked in zip(*choices, strict=True)] or [line]


def _chatter_posts(rng: random.Random, group: _Table, people: list[str]) -> Iterator[_Post]:
    texts = [text for line in group["lines"].splitlines() for text in _variants(line)]
    opens, closes = group["hours"]
    minutes = [minute for minute in range(_MINUTES) if opens <= minute // 60 % 24 < closes]
    drawn = rng.choices(minutes, [_activity(minute) for minute in minutes], k=len(texts))
    for text, minute in zip(texts, drawn, strict=True):
        tag = f" #{rng.choice(group['hashtags'])}#" if rng.random() < 0.1 else ""
        ending = rng.choices(("", "。", "…", rng.choice(_EMOTICONS)), (65, 20, 5, 10))[0]
        yield _Post(minute * 60 + rng.randrange(60), text + ending + tag, rng.choice(people), None)
