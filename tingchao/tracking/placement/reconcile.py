"""The refit proposes; the fused score decides which posts move and which topics merge or split."""

from collections import defaultdict

import numpy as np

from tingchao.models.clustering import MIN_CLUSTER_SIZE, NOISE
from tingchao.tracking.method import Proposal
from tingchao.tracking.parameters import REFITS
from tingchao.tracking.placement.exemplars import Exemplars
from tingchao.tracking.placement.features import fitted_scorer
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import Topic


def reconcile(proposal: Proposal, exemplars: Exemplars, registry: TopicRegistry) -> None:
    cluster_of = dict(zip(proposal.numbers.tolist(), proposal.clusters.tolist(), strict=True))
    numbers = exemplars.records["number"]
    clusters: defaultdict[int, list[int]] = defaultdict(list)
    for slot in np.flatnonzero(np.isin(numbers, proposal.numbers[proposal.clusters != NOISE])).tolist():
        clusters[cluster_of[numbers.item(slot)]].append(slot)
    main_parts: dict[int, list[int]] = {}
    for slots in sorted(clusters.values(), key=len, reverse=True):
        parts = _parts(slots, exemplars)
        if not parts:
            continue
        anchor_id, anchor_part = parts.pop(0)
        anchor = registry.topics[anchor_id]
        if anchor_id in main_parts:
            anchor = _split(anchor, anchor_part, main_parts[anchor_id], exemplars, registry)
        for topic_id, part in parts:
            anchor = _draw_in(registry.topics[topic_id], part, anchor, cluster_of, exemplars, registry)
        main_parts.setdefault(anchor.id, slots)


def _parts(slots: list[int], exemplars: Exemplars) -> list[tuple[int, list[int]]]:
    """The exemplars that are still held, by topic, largest part first."""
    parts: defaultdict[int, list[int]] = defaultdict(list)
    for slot in slots:
        if exemplars.records["number"][slot]:
            parts[exemplars.topic_of(slot)].append(slot)
    return sorted(parts.items(), key=lambda part: (-len(part[1]), part[0]))


def _split(
    topic: Topic, part: list[int], main_cluster: list[int], exemplars: Exemplars, registry: TopicRegistry
) -> Topic:
    """Returns the topic that now holds `part`."""
    slots = exemplars.slots(topic.id)
    main_part = [slot for slot in slots if slot in main_cluster]
    if not topic.is_listed or topic.is_pinned or min(len(part), len(main_part)) < MIN_CLUSTER_SIZE:
        return topic
    if exemplars.overlap(part, main_part) >= REFITS.split_overlap:
        return topic
    # The id stays with what the topic has been about: the part with more of the older exemplars.
    older = set(slots[: len(slots) // 2])
    staying, leaving = sorted((main_part, part), key=lambda slots: -len(older.intersection(slots)))
    child = registry.split(exemplars.members(leaving, topic), topic)
    return topic if part is staying else child


def _draw_in(
    topic: Topic,
    part: list[int],
    anchor: Topic,
    cluster_of: dict[int, int],
    exemplars: Exemplars,
    registry: TopicRegistry,
) -> Topic:
    """Merges `topic` with the cluster's anchor, or moves some of its posts there. Returns the anchor."""
    slots = exemplars.slots(topic.id)
    sampled = sum(member.number in cluster_of for member in topic.recent)
    both_listed = topic.is_listed and anchor.is_listed
    is_twin = both_listed and exemplars.overlap_of(topic.id, anchor.id) >= REFITS.twin_overlap
    if (2 * len(part) > sampled or is_twin) and topic.can_merge(anchor):
        needed = REFITS.merge_score if both_listed else REFITS.adopt_score
        if _scores(slots, anchor, exemplars).sum() >= needed * len(slots):
            absorbed, survivor = sorted((anchor, topic), key=lambda t: t.seniority)
            registry.merge(absorbed, survivor)
            return survivor
    if anchor.is_listed and not topic.is_pinned:
        gains = _scores(part, anchor, exemplars) - _scores(part, topic, exemplars)
        moving = [slot for slot, gain in zip(part, gains, strict=True) if gain >= REFITS.move_score]
        registry.move(exemplars.members(moving, topic), topic, anchor)
    return anchor


def _scores(slots: list[int], topic: Topic, exemplars: Exemplars) -> np.ndarray:
    return fitted_scorer()(exemplars.compare(slots, [topic.id])[:, 0])
