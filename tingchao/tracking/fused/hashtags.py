"""How far each hashtag can be trusted to name a subject, learned from the posts that carry it.

A subject's tag is echoed in its posts, or they resemble each other, and they come close together.
A generic tag (#日常#) shows none of this, and a campaign's tag rides along with others.
"""

import math
from dataclasses import dataclass, field

from tingchao.models.batch import Hashtag

MAX_HASHTAGS = 5000
_MEMORY = 16  # uses
_BURST_POSTS = 20
_MIN_BODY_TERMS = 4
_RESEMBLANCE = 0.05


@dataclass(slots=True)
class _Usage:
    """Running means, starting from what is usual for a new tag."""

    last_number: int
    uses: int = 0
    on_subject: float = 0.5
    in_burst: float = 0.5
    alone: float = 0.7
    bodies: list[dict[int, float]] = field(default_factory=list)

    def trust(self, tag: Hashtag) -> float:
        # Both curves are a maximum-likelihood fit to whether two uses of a tag shared a hot search in `tune`.
        # A burst only strengthens other evidence, since a generic tag can be frequent too.
        length = min(len(tag.terms), 8) / 8
        evidence = length * (1.5 + 5.3 * self.in_burst) + self.on_subject * (13.6 + 6.7 * self.in_burst)
        return _sigmoid(evidence - 5.2) * _sigmoid(5.1 * self.alone - 2.0)


@dataclass
class HashtagTrust:
    usage: dict[int, _Usage] = field(default_factory=dict)  # least recently used first

    def observe(self, tags: list[Hashtag], body: dict[int, float], number: int) -> list[float]:
        """Learns from one post, whose `body` is a unit vector, heaviest terms first. Returns each tag's trust."""
        leading_terms = dict(list(body.items())[:32])
        trusts = []
        for tag in tags:
            usage = self.usage[tag.key] = self.usage.pop(tag.key, _Usage(number))
            usage.uses += 1
            rate = 1 / min(usage.uses + 1, _MEMORY)
            usage.alone += rate * (1 / len(tags) - usage.alone)
            if usage.uses > 1:
                usage.in_burst += rate * ((number - usage.last_number <= _BURST_POSTS) - usage.in_burst)
                if len(body) >= _MIN_BODY_TERMS:
                    usage.on_subject += rate * (_is_on_subject(tag, body, usage.bodies) - usage.on_subject)
            usage.last_number = number
            usage.bodies = [*usage.bodies[-2:], leading_terms]
            trusts.append(usage.trust(tag))
        while len(self.usage) > MAX_HASHTAGS:
            del self.usage[next(iter(self.usage))]
        return trusts

    def drop_bodies(self) -> None:
        for usage in self.usage.values():
            usage.bodies = []


def _is_on_subject(tag: Hashtag, body: dict[int, float], earlier_bodies: list[dict[int, float]]) -> bool:
    return any(term in body for term in tag.terms) or any(
        sum(body[term] * earlier[term] for term in body.keys() & earlier.keys()) > _RESEMBLANCE
        for earlier in earlier_bodies
    )


def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(-x))
