"""A micro-batch: all the work on its posts that needs no state, done and packed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from zlib import crc32

import msgspec
import numpy as np

from tingchao.models import text
from tingchao.models.encoders import Encoder
from tingchao.models.salience import weighted_terms
from tingchao.post import Post

MAX_HASHTAGS = 12


@dataclass(frozen=True, slots=True)
class Hashtag:
    key: int  # a hash, so that the Tracker keeps no tag's text beyond its posts
    terms: list[int]


@dataclass(frozen=True, slots=True)
class EncodedPost:
    id: str
    time: float  # seconds since the epoch
    author: int
    text: str  # abridged
    terms: list[int]  # the distinct terms outside hashtags
    saliences: list[float]
    hashtags: list[Hashtag]
    engagement: int = 0
    relevance: dict[str, float] = field(default_factory=dict)  # to each watch; filled in beside the Tracker

    @property
    def has_words(self) -> bool:
        return bool(self.terms or self.hashtags)


class Batch(msgspec.Struct, frozen=True, tag="batch"):
    posts: list[EncodedPost]
    vectors: np.ndarray  # a raw float16 row for each post; no columns with the `none` encoder


def encode_batch(posts: Sequence[Post], encoder: Encoder) -> Batch:
    encoded = [_encode_words(post) for post in posts]
    vectors = encoder.encode([text.fold(post.text).replace("#", " ") for post in encoded])
    return Batch(encoded, vectors.astype(np.float16))


def _encode_words(post: Post) -> EncodedPost:
    body = weighted_terms(text.fold(text.body(post.text)))
    names = dict.fromkeys(map(text.fold, text.hashtags(post.text)[:MAX_HASHTAGS]))
    hashtags = [Hashtag(crc32(name.encode()), terms) for name in names if (terms := sorted(weighted_terms(name)))]
    time, author = post.created_at.timestamp(), post.author_key
    engagement = (post.reposts or 0) + (post.comments or 0) + (post.likes or 0)
    abridged = text.abridge(post.text)
    return EncodedPost(post.id, time, author, abridged, list(body), list(body.values()), hashtags, engagement)
