"""What people say in a scope: worked out when it is asked for, from a bounded sample."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from tingchao.core.settings import Settings
from tingchao.errors import TingchaoError
from tingchao.ingest.files import read_words
from tingchao.models.llm.client import Llm, is_configured
from tingchao.models.llm.viewpoints import word_viewpoints
from tingchao.storage.read.periods import Period
from tingchao.storage.read.samples import even_sample
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.volume import Tally
from tingchao.storage.store import Row, Store
from tingchao.text.opinions import Opinion, Post, find_opinions
from tingchao.text.words import Segmenter

logger = logging.getLogger(__name__)

SAMPLED_POSTS = 600
_SOUND_POSTS = 20  # so many do not come together by chance
_LEANING = 0.4  # of a viewpoint's posts, for it to have their tone


@dataclass(frozen=True)
class Viewpoint:
    statement: str
    worded_by: str  # `posts` or `llm`
    share: float  # of the sample
    tally: Tally
    keywords: list[str]
    quotations: list[Row]  # stored posts, each with the quoted `words`

    @property
    def tone(self) -> str:
        most, fewest = sorted((self.tally.negative, self.tally.positive), reverse=True)
        if most < _LEANING * self.tally.posts or most < 1.5 * fewest:
            return "neutral" if 2 * self.tally.neutral >= self.tally.posts else "mixed"
        return "negative" if most == self.tally.negative else "positive"


@dataclass(frozen=True)
class Viewpoints:
    """The shares of the viewpoints, of the news and of the others add up to 1."""

    sampled: int
    found: list[Viewpoint]
    news_share: float  # reports, and copies of a long text
    other_share: float  # opinions that fit no viewpoint


def viewpoints_of(store: Store, scope: Scope, period: Period, settings: Settings) -> Viewpoints:
    """Where an LLM is set but fails, the viewpoints keep their posts' words."""
    sample = even_sample(store, scope, period, SAMPLED_POSTS)
    counts = (sum(post[name] or 0 for name in ("reposts", "comments", "likes")) for post in sample)
    posts = [Post(post["raw_text"], post["tone"], count) for post, count in zip(sample, counts, strict=True)]
    opinions, size = find_opinions(posts, segmenter_of(settings.user_dict, settings.stop_words)), max(len(sample), 1)
    found = [_viewpoint(_to_the_point(opinion, posts), sample) for opinion in opinions.found]
    if found and is_configured(settings):
        try:
            groups = tuple(tuple(post["words"] for post in viewpoint.quotations) for viewpoint in found)
            worded = word_viewpoints(Llm(settings), groups, settings.language)
            found = [replace(one, statement=said, worded_by="llm") for one, said in zip(found, worded, strict=True)]
        except TingchaoError as error:
            logger.warning("The LLM did not word the viewpoints (%s), so they are quoted from the posts.", error)
    return Viewpoints(len(sample), found, len(opinions.reports) / size, len(opinions.others) / size)


@lru_cache(maxsize=1)
def segmenter_of(user_dict: Path | None, stop_words: Path | None) -> Segmenter:
    return Segmenter(read_words(user_dict), read_words(stop_words))


def _to_the_point(opinion: Opinion, posts: list[Post]) -> Opinion:
    """A small group is now and then two remarks. The quotations and keywords of the second would only confuse."""
    used = [{word for word in opinion.keywords if word in posts[q.post][0].lower()} for q in opinion.quotations]
    if not used[0] or len(opinion.posts) >= _SOUND_POSTS:
        return opinion
    strays = set[str]().union(*(own for own in used if not own & used[0]))
    quotations = [q for q, own in zip(opinion.quotations, used, strict=True) if own & used[0] or not own]
    return opinion._replace(quotations=quotations, keywords=[word for word in opinion.keywords if word not in strays])


def _viewpoint(opinion: Opinion, sample: list[Row]) -> Viewpoint:
    tones, size = Counter(sample[place]["tone"] for place in opinion.posts), len(opinion.posts)
    quotations = [sample[quotation.post] | {"words": quotation.words} for quotation in opinion.quotations]
    tally = Tally(size, tones["negative"], tones["positive"], size)
    return Viewpoint(quotations[0]["words"], "posts", size / len(sample), tally, opinion.keywords, quotations)
