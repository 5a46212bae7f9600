"""How surely a candidate is one subject, and a new one. Listing it early gives a timely alert, or a false one."""

import math
from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from tingchao.core.time import MINUTE
from tingchao.tracking.parameters import LISTING
from tingchao.tracking.placement.exemplars import Exemplars
from tingchao.tracking.placement.features import FEATURES
from tingchao.tracking.placement.records import LARGEST
from tingchao.tracking.placement.sameness import Comparison
from tingchao.tracking.scorer import FeatureSet, Scorer

# What `readiness_of` says of a candidate.
READINESS = FeatureSet(
    "own_score",
    own_score=1,  # of its posts, each against the rest
    least_own_score=1,
    median_own_score=1,
    rival_score=-1,  # against the nearest listed topic
    nearest_rival_score=-1,  # for each post, whichever topic that is
    rival_sameness=-1,
    rival_overlap=-1,
    founders_overlap=-1,  # with that topic's oldest exemplars, which its alert showed
    rival_tagged=0,
    rival_age=1,
    rival_size=0,
    rival_traffic=0,
    authors=0,
    odd=1,  # two subjects cannot tie in it
    branch=0,
    terms=1,
    vector=1,
    has_vectors=0,
    gap=0,
    traffic=1,
    body_length=0,
    tagged=0,
    new_tag=1,  # the trust in its main tag among those that named no topic yet
    new_tag_leads=1,
    new_tag_in_most=1,
    new_tag_elsewhere=-1,  # how many of a listed topic's posts carry it
    new_tag_shown=-1,  # the largest part of an earlier alert's posts that carried it
    other_tags=0,
    old_tag_leads=-1,
)
_OLDEST = 7.0  # as a logarithm of minutes
# Each is the mean of a placement feature over its own posts.
_MEANS = {"terms": "centre_terms", "vector": "centre_vector"} | {
    name: name for name in ("has_vectors", "gap", "traffic", "body_length")
}
_WITHOUT_RIVAL = {name: 0.0 for name in READINESS.directions if "rival" in name or name == "founders_overlap"}


@dataclass(slots=True)
class _Uses:
    """Of one hashtag, in a group."""

    tag: int = 0
    posts: int = 0
    leads: int = 0
    trust: float = 0.0


@cache
def fitted_readiness() -> Scorer:
    return Scorer.load("placement/readiness.json", READINESS)


def is_news(readiness: np.ndarray, scorer: Scorer) -> bool:
    named = dict(zip(READINESS.directions, readiness[0].tolist(), strict=True))
    if named["terms"] >= LISTING.nearly_copies and named["nearest_rival_score"] <= LISTING.no_rival:
        return True
    # Hashtags, on its own posts or its rival's, leave less excuse for doubt.
    score, tagged = scorer(readiness)[0], math.sqrt(max(named["tagged"], named["rival_tagged"]))
    sure, likely = (without + tagged * (with_tags - without) for without, with_tags in (LISTING.sure, LISTING.likely))
    growth = min(
        (math.exp(named["authors"]) - LISTING.fitted_authors) / (LISTING.likely_is_enough - LISTING.fitted_authors), 1
    )
    return bool(score >= sure - growth * (sure - likely))


def naming_tag(topic: int, exemplars: Exemplars, announced: Container[int]) -> int:
    """The tag that named no topic yet and that most of this one's tagged posts carry, or 0."""
    records = exemplars.records[exemplars.slots(topic)[-LISTING.judged_posts :]]
    main = _main_new_tag(records, announced)
    return main.tag if main.posts >= 2 and 2 * main.posts > np.count_nonzero(records["tags"][:, 0]) else 0


def tag_shares(topic: int, exemplars: Exemplars) -> dict[int, float]:
    """For each tag, the part of the posts in the topic's alert that carry it."""
    tags = exemplars.records["tags"][exemplars.slots(topic)[-LISTING.judged_posts :]]
    return {tag: posts / len(tags) for tag, posts in Counter(tags[tags > 0].tolist()).items()}


def readiness_of(
    comparison: Comparison,
    sameness: float,
    now: float,
    exemplars: Exemplars,
    announced: Container[int],
    shown: Mapping[int, float],
) -> np.ndarray:
    """READINESS, as one row. `sameness` is the candidate's highest with any of the near topics."""
    candidate, near, slots, compared, scores = comparison
    count, records = len(slots), exemplars.records[slots]
    own, leading = sorted(scores[:, 0].tolist()), records["tags"][:, 0].tolist()
    main = _main_new_tag(records, announced)
    against, elsewhere = _WITHOUT_RIVAL | {"rival_age": _OLDEST}, 0
    if near:
        totals = scores[:, 1:].sum(axis=0)
        rival, tags = near[int(totals.argmax())], exemplars.records["tags"]
        rival_slots = exemplars.slots(rival.id)
        against = {
            "rival_score": totals.max() / count,
            "nearest_rival_score": scores[:, 1:].max(axis=1).sum() / count,
            "rival_sameness": math.sqrt(sameness),
            "rival_overlap": exemplars.overlap_of(candidate.id, rival.id),
            "founders_overlap": exemplars.overlap(slots, rival_slots[: LISTING.rival_founders]),
            "rival_tagged": int(np.count_nonzero(tags[rival_slots, 0])) / len(rival_slots),
            "rival_age": min(math.log1p(max(now - rival.active_since, 0) / MINUTE), _OLDEST),
            "rival_traffic": FEATURES.by_name(compared[:, 1:].mean(axis=0))["traffic"].max(),
            "rival_size": math.log(min(rival.size, LARGEST)),
        }
        if main.tag:
            elsewhere = max(int((tags[exemplars.slots(topic.id)] == main.tag).sum()) for topic in near)
    means = FEATURES.by_name(compared[:, 0].sum(axis=0) / count)
    return READINESS.row(
        own_score=sum(own) / count,
        least_own_score=own[0],
        median_own_score=own[(count - 1) // 2],
        authors=math.log(candidate.authors),
        odd=count % 2 / count,
        branch=candidate.parent > 0,
        tagged=1 - leading.count(0) / count,
        new_tag=main.trust / count,
        new_tag_leads=main.leads / count,
        new_tag_in_most=2 * main.posts > count,
        new_tag_elsewhere=math.log1p(elsewhere),
        new_tag_shown=shown.get(main.tag, 0.0),
        other_tags=(records["trust"].sum() - main.trust) / count,
        old_tag_leads=sum(tag in announced for tag in leading) / count,
        **against,
        **{name: means[feature] for name, feature in _MEANS.items()},
    )


def _main_new_tag(records: np.ndarray, announced: Container[int]) -> _Uses:
    found: dict[int, _Uses] = {}
    for tags, trusts in zip(records["tags"].tolist(), records["trust"].tolist(), strict=True):
        for rank, tag in enumerate(tags):
            if tag and tag not in announced:
                uses = found.setdefault(tag, _Uses(tag))
                uses.posts, uses.leads, uses.trust = uses.posts + 1, uses.leads + (not rank), uses.trust + trusts[rank]
    return max(found.values(), key=lambda uses: uses.trust + uses.leads / 2, default=_Uses())
