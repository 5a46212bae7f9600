"""Keywords, a label, a summary, a field and a state for the topics that changed. No placement depends on them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice

from tingchao.core.changes import TopicDescription, WindowKeywords
from tingchao.models.field import fitted_model
from tingchao.text.ctfidf import ClassTfidf
from tingchao.text.extractive_labels import choose_label
from tingchao.text.keywords import choose_keywords, spaced_posts, subject_of, telling, tokens_by_post, weighted
from tingchao.text.names import KnownNames, completed, distinct_clauses, names_in, titles_in
from tingchao.text.summaries import choose_summary, led_by
from tingchao.text.words import Segmenter
from tingchao.tracking.alerting.evidence import marks
from tingchao.tracking.parameters import DESCRIPTIONS
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import RECENT_POSTS, Member, Topic


@dataclass
class Vocabulary:
    """What a lane's topics know together. It is renewed from them, and so is in no checkpoint."""

    weighting: ClassTfidf = field(default_factory=ClassTfidf)
    names: KnownNames = field(default_factory=KnownNames)


def describe_topics(registry: TopicRegistry, segmenter: Segmenter, vocabulary: Vocabulary, most: int | None) -> None:
    listed = [topic for topic in (*registry.topics.values(), *registry.departed.values()) if topic.is_listed]
    known = {topic.id for topic in listed if topic.description} - registry.departed.keys()
    waiting = [] if most is None else [topic_id for topic_id in registry.undescribed if topic_id in known][most:]
    later = {
        id: registry.undescribed.pop(id)
        for id in waiting
        if len(registry.undescribed[id]) < DESCRIPTIONS.longest_backlog
    }
    changed = [topic for topic in listed if topic.id in registry.undescribed]
    grown = {topic.id for topic in changed if _has_grown(topic)}
    for topic in changed:
        if topic.id in grown:
            _learn_names(topic, segmenter)
    vocabulary.names.renew({topic.id: topic.names for topic in listed})
    windows = {t.id: _count_words(t, registry.undescribed[t.id], segmenter, vocabulary.names) for t in changed}
    vocabulary.weighting.renew({topic.id: topic.word_counts for topic in listed})
    for topic_id, counted in windows.items():
        for start, sampled, words in counted:
            weights = vocabulary.weighting.top(words, DESCRIPTIONS.keywords)
            registry.changes.keywords.append(WindowKeywords(topic_id, start, sampled, weights))

    labels = Counter(topic.description.label for topic in listed if topic.description)
    for topic in sorted(listed, key=lambda topic: -topic.size):
        description = topic.description
        if description is None or topic.id in registry.undescribed:
            description = _describe(topic, segmenter, vocabulary, labels)
        if topic.quoted is None or topic.id in grown:
            description = with_summary_and_field(description, topic, segmenter, vocabulary.weighting)
        if (state := "ended" if registry.is_history else topic.state(registry.now)) != description.state:
            description = replace(description, state=state)
        if description != topic.description:
            registry.changes.topics[topic.id] = topic.description = description
            registry.stories.undescribed[topic.story] = None
    registry.undescribed = later
    registry.departed.clear()


def with_summary_and_field(
    description: TopicDescription, topic: Topic, segmenter: Segmenter, weighting: ClassTfidf
) -> TopicDescription:
    """Leaves the label and keywords as they are, and notes in the topic which post it quotes."""
    members, quotable = [member for member in topic.held if member.text], topic.quotable
    texts, weights = [member.text for member in quotable], weighting.top(topic.word_counts, DESCRIPTIONS.summary_words)
    weights = led_by(next(iter(description.keywords), ""), weights)
    if summary := choose_summary(texts, weights, description.label, description.summary):
        topic.quoted = quotable[summary.post].id, quotable[summary.post].time
        description = replace(description, summary=summary.text)
    elif not description.summary:
        topic.quoted = "", 0.0
    folded = _spaced(members, segmenter).replace(" ", "")
    return replace(description, field=fitted_model().field(folded)) if members else description


def _has_grown(topic: Topic) -> bool:
    """Enough to be worth seeking its names, summary and field again."""
    enough = min(DESCRIPTIONS.renewal_share * topic.studied_size, DESCRIPTIONS.renewal_posts)
    return topic.description is None or abs(topic.size - topic.studied_size) >= enough


def _learn_names(topic: Topic, segmenter: Segmenter) -> None:
    held = topic.held
    found = names_in(_spaced(held, segmenter), max(2, int(DESCRIPTIONS.name_share * len(held))))
    topic.names = list(dict.fromkeys(titles_in(member.text for member in held) + found))[: DESCRIPTIONS.names]
    topic.studied_size = topic.size


def _count_words(
    topic: Topic, new_members: list[Member], segmenter: Segmenter, names: KnownNames
) -> list[tuple[float, int, Counter[str]]]:
    """Renews the topic's counts. Returns those of each window that changed, with its start and its sample's size."""
    held, windows = topic.held, _changed_windows(topic, new_members)
    members = {member.number: member for member in chain(held, *windows.values())}
    spaced = _spaced(members.values(), segmenter)
    tokens = dict(zip(members, tokens_by_post(spaced, names.used_in(spaced), segmenter), strict=False))
    in_all = Counter(chain.from_iterable(tokens.values()))
    recurring = telling([token for token, posts in in_all.items() if posts > 1], segmenter)
    recurs = set(recurring).__contains__

    def count(sample: list[Member]) -> Counter[str]:
        """A word of one post is counted only where there is nothing else."""
        used = [*chain.from_iterable([tokens[member.number] for member in sample])]
        return Counter(list(filter(recurs, used)) or telling(used, segmenter))

    counts = (
        Counter({word: in_all[word] for word in recurring}) if recurring and len(members) == len(held) else count(held)
    )
    topic.word_counts = dict(counts.most_common(DESCRIPTIONS.counted_words))
    return [(start, len(sample), count(sample)) for start, sample in windows.items()]


def _describe(topic: Topic, segmenter: Segmenter, vocabulary: Vocabulary, labels: Counter[str]) -> TopicDescription:
    """Updates `labels`, the labels in use, so that two topics do not share one."""
    assert topic.born_at is not None
    held, names, known = topic.held, vocabulary.names.topics, topic.description
    least = max(2, DESCRIPTIONS.keyword_share * len(held))
    counts = {word: count for word, count in topic.word_counts.items() if count >= least} or topic.word_counts
    weights = weighted(counts, vocabulary.weighting)
    if known:
        del labels[known.label]
    texts, heaviest = [member.text for member in held if member.text], dict(islice(weights.items(), 12))
    label = known.label if known else ""
    if not (label and topic.keeps_label):
        label = choose_label(texts, heaviest, subject_of(counts, names), labels, label)
    labels[label] += 1
    whole = partial(completed, clauses=distinct_clauses(_spaced(held, segmenter)))
    keywords = choose_keywords(weights, subject_of(counts, names, [label]), label, DESCRIPTIONS.keywords, whole)
    described = known or TopicDescription(topic.id, "", [], "emerging", topic.born_at)
    keywords = keywords or [label] * bool(label)  # the dictionary may know none of a tiny topic's words
    return replace(described, label=label, keywords=keywords, born_at=topic.born_at, marks=marks(topic))


def _spaced(members: Iterable[Member], segmenter: Segmenter) -> str:
    return spaced_posts([member.text for member in members], segmenter)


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
