"""A micro-batch: all the work on its posts that needs no state, done and packed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from tingchao.core.post import Post
from tingchao.models.encoders import Encoder
from tingchao.text import folding as text
from tingchao.text.reactions import is_reaction
from tingchao.text.terms import packed_terms

MAX_HASHTAGS = 12


@dataclass(slots=True)
class EncodedPost:
    id: str
    time: float  # seconds since the epoch
    author: int
    text: str  # abridged
    terms: bytes  # those outside hashtags, then each hashtag's, as `salience` packs them
    engagement: int = 0
    relevance: dict[str, float] = field(default_factory=dict)  # to each watch; filled in beside the Tracker

    @property
    def has_words(self) -> bool:
        return bool(self.terms)


class Batch(msgspec.Struct, frozen=True, tag="batch"):
    posts: list[EncodedPost]
    vectors: np.ndarray  # a raw float16 row for each post; no columns with the `none` encoder
    received_at: float = 0.0  # on the wall clock; filled in beside the Tracker


def encode_batch(posts: Sequence[Post], encoder: Encoder) -> Batch:
    terms = packed_terms([_parts(post.text) for post in posts])
    encoded = [
        EncodedPost(
            post.id,
            post.created_at.timestamp(),
            post.author_key,
            text.abridge(post.text),
            own_terms,
            (post.reposts or 0) + (post.comments or 0) + (post.likes or 0),
        )
        for post, own_terms in zip(posts, terms, strict=True)
    ]
    vectors = encoder.encode([text.fold(post.text).replace("#", " ") for post in encoded])
    return Batch(encoded, vectors.astype(np.float16))


def _parts(written: str) -> list[str]:
    """A mere reaction has no terms, so like a picture it is counted and joins no topic."""
    body, hashtags = text.fold(text.body(written)), text.hashtags(written)[:MAX_HASHTAGS]
    return [""] if not hashtags and is_reaction(body) else [body, *dict.fromkeys(map(text.fold, hashtags))]
