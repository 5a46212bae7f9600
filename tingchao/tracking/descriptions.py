"""Keywords, a label and a state for the topics that changed. No placement depends on them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import chain

from tingchao.core.changes import TopicDescription, WindowKeywords
from tingchao.models.field import field_of
from tingchao.text.ctfidf import ClassTfidf
from tingchao.text.extractive_labels import choose_label
from tingchao.text.summaries import choose_summary
from tingchao.text.words import Segmenter
from tingchao.tracking.alerting.evidence import marks
from tingchao.tracking.parameters import DESCRIPTIONS
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import RECENT_POSTS, Member, Topic


def describe_topics(registry: TopicRegistry, segmenter: Segmenter, weighting: ClassTfidf, most: int | None) -> None:
    listed = [topic for topic in (*registry.topics.values(), *registry.departed.values()) if topic.is_listed]
    known = {topic.id for topic in listed if topic.description} - registry.departed.keys()
    waiting = [] if most is None else [topic_id for topic_id in registry.undescribed if topic_id in known][most:]
    later = {
        id: registry.undescribed.pop(id)
        for id in waiting
        if len(registry.undescribed[id]) < DESCRIPTIONS.longest_backlog
    }
    windows: list[tuple[int, float, int, dict[str, int]]] = []
    for topic in listed:
        if topic.id not in registry.undescribed:
            continue
        names = segmenter.find_names(member.text for member in topic.held)
        words_of = cache(partial(segmenter.words, names=names))
        topic.word_counts = dict(_count_words(topic.held, words_of).most_common(DESCRIPTIONS.counted_words))
        for start, members in _changed_windows(topic, registry.undescribed[topic.id]).items():
            counts = _count_words(members, words_of)
            # A window may hold one post; its words are kept only if the topic uses them elsewhere.
            recurring = {word: n for word, n in counts.items() if max(n, topic.word_counts.get(word, 0)) > 1}
            windows.append((topic.id, start, len(members), recurring or counts))

    weighting.renew({topic.id: topic.word_counts for topic in listed})
    for topic_id, start, sampled, words in windows:
        registry.changes.keywords.append(
            WindowKeywords(topic_id, start, sampled, weighting.top(words, DESCRIPTIONS.keywords))
        )

    labels = Counter(topic.description.label for topic in listed if topic.description)
    claimed, unclaimed = Counter[str](), list[str]()  # the keywords of larger topics, counted only when needed
    for topic in sorted(listed, key=lambda topic: -topic.size):
        description = topic.description
        if description is None or topic.id in registry.undescribed:
            claimed.update(unclaimed)
            unclaimed.clear()
            description = _describe(topic, weighting, labels, claimed)
        elif topic.quoted is None:
            description = with_summary_and_field(description, topic, weighting)
        unclaimed += description.keywords
        if (state := "ended" if registry.is_history else topic.state(registry.now)) != description.state:
            description = replace(description, state=state)
        if description != topic.description:
            registry.changes.topics[topic.id] = topic.description = description
            registry.stories.undescribed[topic.story] = None
    registry.undescribed = later
    registry.departed.clear()


def _describe(topic: Topic, weighting: ClassTfidf, labels: Counter[str], claimed: Counter[str]) -> TopicDescription:
    """Updates `labels`, the labels in use, so that two topics do not share one."""
    assert topic.born_at is not None
    shared = {word: count for word, count in topic.word_counts.items() if count >= max(2, len(topic.held) / 12)}
    weights = weighting.top(
        shared if len(shared) >= DESCRIPTIONS.keywords // 2 else topic.word_counts,
        DESCRIPTIONS.counted_words,
        DESCRIPTIONS.exclusivity,
    )
    keywords = _told_apart(weights, claimed)
    if topic.description:
        del labels[topic.description.label]
    texts = [member.text for member in topic.held if member.text]
    label = choose_label(texts, keywords, taken=labels, current=topic.description.label if topic.description else "")
    labels[label] += 1
    summary = topic.description.summary if topic.description else ""
    description = TopicDescription(topic.id, label, list(keywords), "emerging", topic.born_at, marks(topic), summary)
    return with_summary_and_field(description, topic, weighting)


def with_summary_and_field(description: TopicDescription, topic: Topic, weighting: ClassTfidf) -> TopicDescription:
    """Leaves the label and keywords as they are, and notes in the topic which post it quotes."""
    members = [member for member in topic.held if member.text]
    texts, weights = [member.text for member in members], weighting.top(topic.word_counts, DESCRIPTIONS.summary_words)
    if summary := choose_summary(texts, weights, description.label, description.summary):
        topic.quoted = members[summary.post].id, members[summary.post].time
        description = replace(description, summary=summary.text)
    elif not description.summary:
        topic.quoted = "", 0.0
    return replace(description, field=field_of(texts)) if texts else description


def _told_apart(weights: dict[str, float], claimed: Counter[str]) -> dict[str, float]:
    """The heaviest words say what a topic is about. The other places go first to words that no larger topic has."""
    ranked = list(weights)
    rest = sorted(
        ranked[DESCRIPTIONS.subject_words :],
        key=lambda word: -weights[word] * DESCRIPTIONS.claimed_weight ** claimed[word],
    )
    chosen = {*ranked[: DESCRIPTIONS.subject_words], *rest[: DESCRIPTIONS.keywords - DESCRIPTIONS.subject_words]}
    return {word: weight for word, weight in weights.items() if word in chosen}


def _changed_windows(topic: Topic, new_members: list[Member]) -> dict[float, list[Member]]:
    """A sample of the topic's posts in each window that gained one."""
    by_window: defaultdict[float, dict[int, Member]] = defaultdict(dict)
    for member in topic.held + new_members:
        by_window[_window(member)][member.number] = member
    changed = dict.fromkeys(map(_window, new_members))
    return {start: _spread(list(by_window[start].values()), RECENT_POSTS) for start in changed}


def _window(member: Member) -> float:
    return member.time - member.time % DESCRIPTIONS.window


def _spread(members: list[Member], limit: int) -> list[Member]:
    return members if len(members) <= limit else [members[i * len(members) // limit] for i in range(limit)]


def _count_words(members: Iterable[Member], words_of: Callable[[str], list[str]]) -> Counter[str]:
    return Counter(chain.from_iterable(words_of(member.text) for member in members))
