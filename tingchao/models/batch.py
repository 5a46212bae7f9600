"""A micro-batch: all the work on its posts that needs no state, done and packed."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from tingchao.models import text
from tingchao.models.encoders import Encoder
from tingchao.models.salience import weighted_terms
from tingchao.post import Post

MAX_HASHTAGS = 12


@dataclass(frozen=True, slots=True)
class Hashtag:
    name: str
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
    hashtags = [Hashtag(name, terms) for name in names if (terms := sorted(weighted_terms(name)))]
    time, author = post.created_at.timestamp(), post.author_key
    return EncodedPost(post.id, time, author, text.abridge(post.text), list(body), list(body.values()), hashtags)
