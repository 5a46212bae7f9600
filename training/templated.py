"""Small invented streams in which a few sentences repeat amid shared padding, as in campaigns and syndicated news.

The tuning streams hold little of this, and a scorer that has never seen it takes shared padding for a shared subject.
"""

import re
from datetime import UTC, datetime, timedelta
from functools import cache

from tingchao.core.post import Post
from tingchao.demo.stream import invented_records
from tingchao.ingest.cleaning import clean
from tingchao.text.folding import body, hashtags

OPENINGS = "最新消息 快来看 据报道 我的天 刚刷到 有没有人知道 同事跟我说 不敢相信 早上一睁眼就看到 热搜上看到的 突发"
ENDINGS = "求扩散 你们觉得呢 真是没想到 等一个后续 网友都在讨论 太离谱了 希望尽快有结果 一起来聊聊吧 先记录一下"


@cache
def _wording():
    """Each story's hashtag and the long clauses of its posts. Chatter is under None."""
    tags, clauses = {}, {}
    for record in invented_records():
        text, story = clean(record["text"]), record["story"]
        if story == "river_pollution":  # its strands are meant to look unrelated
            continue
        tags.setdefault(story, []).extend(hashtags(text))
        first = re.split("[，。！？【】 ]+", body(text).strip(" 【"))[0] if story else body(text).strip()
        if len(first) >= 9:
            clauses.setdefault(story, {})[first] = None
    return {story: (tags[story][0], list(found)) for story, found in clauses.items()}


def templated_stream(rng):
    """Its posts in time order, and each one's story in a list, empty for chatter."""
    wording = _wording()
    openings, endings = (rng.sample(words.split(), rng.randint(2, 8)) for words in (OPENINGS, ENDINGS))
    padded, tagged = rng.choice((0, 0.5, 0.9, 1)), rng.choice((0, 0, 0, 0.5, 1))
    span = rng.choice((600, 3600, 6 * 3600, 48 * 3600))
    drafts = [(rng.uniform(0, span), None, text) for text in rng.sample(wording[None][1], rng.choice((0, 30, 200)))]
    for story in rng.sample(sorted(wording.keys() - {None}), rng.randint(2, 5)):
        tag, clauses = wording[story]
        sentences = rng.sample(clauses, min(rng.randint(2, 12), len(clauses)))
        start, length = rng.uniform(0, span / 2), rng.choice((1, 1, 2))
        for _ in range(rng.choice((10, 30, 100))):
            parts = [rng.choice(openings) * (rng.random() < padded), *rng.sample(sentences, length)]
            text = "，".join(filter(None, [*parts, rng.choice(endings) * (rng.random() < padded)]))
            drafts.append((rng.uniform(start, span), story, f"#{tag}#" * (rng.random() < tagged) + text))
    return _in_order(drafts)


def _in_order(drafts):
    posts, stories = [], {}
    for number, (second, story, text) in enumerate(sorted(drafts, key=lambda draft: draft[0])):
        posts.append(Post(str(number), datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=second), text, text))
        stories[str(number)] = [story] if story else []
    return posts, stories


def crowded_stream(rng):
    """As `templated_stream`, for one or two events that flood a feed. Each post also speaks of something else."""
    wording, drafts, span = _wording(), [], rng.choice((600, 3600, 6 * 3600))
    asides = rng.sample(wording[None][1], rng.choice((150, 600, len(wording[None][1]))))
    drafts += [(rng.uniform(0, span), None, text) for text in rng.sample(wording[None][1], rng.choice((0, 0, 300)))]
    for story in rng.sample(sorted(wording.keys() - {None}), rng.randint(1, 2)):
        (name, clauses), tagged, length = wording[story], rng.choice((0, 0.3, 0.8)), rng.randint(1, 3)
        phrases = [
            clause[-rng.randint(4, 9) :] for clause in rng.sample(clauses, min(rng.randint(8, 30), len(clauses)))
        ]
        for _ in range(rng.choice((400, 1500))):
            parts = [
                f"#{name}#" if rng.random() < tagged else name,
                *rng.choices(phrases, k=length),
                rng.choice(asides),
            ]
            drafts.append((rng.uniform(0, span), story, "，".join(parts)))
    return _in_order(drafts)
