"""A name, a summary, keywords and a field for the stories that changed. No decision depends on them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from tingchao.core.changes import Field, StoryDescription, TopicDescription
from tingchao.text.folding import fold
from tingchao.text.keywords import choose_keywords, subject_of, worth
from tingchao.text.summaries import led_by, merit
from tingchao.tracking.descriptions import Vocabulary
from tingchao.tracking.parameters import DESCRIPTIONS
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.stories.story import Story


class _Part(NamedTuple):
    """A topic, as its story sees it. No post is read again, so a story is cheap to describe."""

    described: TopicDescription
    word_counts: Mapping[str, int]
    weight: float  # the root of its size, so that the largest does not speak for all


def describe_stories(registry: TopicRegistry, vocabulary: Vocabulary) -> None:
    """After their topics have been described."""
    stories = registry.stories
    for story in filter(None, map(stories.stories.get, stories.undescribed)):
        parts = [_Part(t.description, t.word_counts, t.size**0.5) for t in stories.topics_of(story) if t.description]
        if len(story.topics) < 2:
            story.description = None
        elif parts and (description := _describe(story, parts, vocabulary)) != story.description:
            registry.changes.stories[story.id] = story.description = description
    stories.undescribed.clear()


def _describe(story: Story, parts: Sequence[_Part], vocabulary: Vocabulary) -> StoryDescription:
    # A story that has just gained its second topic has been known by its first one's words.
    known = story.description or (parts[0].described if len(parts) == 2 else StoryDescription(story.id, "", []))
    shares, labels = _word_shares(parts), [part.described.label for part in parts]
    subject = subject_of(shares, vocabulary.names.topics, labels)
    weights = {word: share * worth(word) for word, share in shares.items()}
    shown = Counter(word for part in parts for word in part.described.keywords)
    whole = partial(_as_shown, keywords=shown, labels=fold("\n".join(labels)))
    name, naming = _name(parts, weights, subject, whole(subject) or subject, known.label)
    keywords = choose_keywords(weights, subject, name, DESCRIPTIONS.keywords, whole)
    heaviest = led_by(subject, dict(islice(weights.items(), DESCRIPTIONS.summary_words)))

    def summary_score(part: _Part) -> float:
        summary = part.described.summary
        favour = (DESCRIPTIONS.story_steadiness if summary == known.summary else 1) * (1.3 if part is naming else 1)
        return float(merit(summary, heaviest, name) * part.weight**0.6 * favour + 1e-12 * bool(summary))

    return StoryDescription(story.id, name, keywords, max(parts, key=summary_score).described.summary, _field(parts))


def _word_shares(parts: Sequence[_Part]) -> dict[str, float]:
    """The commonest first. A word that several topics use counts for more than one that fills a single topic."""
    shares = defaultdict[str, float](float)
    for part in parts:
        most = max(part.word_counts.values(), default=1)
        for word, count in islice(part.word_counts.items(), DESCRIPTIONS.story_words):
            if count > 1:
                shares[word] += part.weight * (count / most) ** 0.4
    return dict(sorted(shares.items(), key=lambda item: -item[1])[: DESCRIPTIONS.counted_words])


def _as_shown(word: str, keywords: Counter[str], labels: str) -> str:
    """The topics' keywords are whole words that several posts use, so the story's are taken from among them."""
    forms = [shown for shown in keywords if word in shown]
    if always := [form for form in forms if labels.count(form) == labels.count(word) > 0]:
        return max(always, key=len)
    return max(forms, key=lambda form: (keywords[form], form == word), default="")


def _name(
    parts: Sequence[_Part], weights: Mapping[str, float], subject: str, in_full: str, current: str
) -> tuple[str, _Part]:
    """The label that says most of what all the topics share, with the subject put before it if it lacks that."""

    def gave_current(part: _Part) -> bool:
        return part.described.label in (current, current.partition("：")[2])

    def score(part: _Part) -> float:
        label = fold(part.described.label)
        shared = sum([weight for word, weight in weights.items() if word in label], 1e-9)
        says_what = 1 if len(label.replace(subject, "")) >= 2 else 0.5  # a bare name does not
        favour = (DESCRIPTIONS.story_steadiness if gave_current(part) else 1) * (1 if subject in label else 0.5)
        return float(shared / (len(label) + 12) * part.weight**0.9 * says_what * favour)

    best = max(parts, key=score)
    if gave_current(best) and subject in fold(current):
        return current, best
    label = best.described.label
    return (label if subject in fold(label) else f"{in_full}：{label}"), best


def _field(parts: Sequence[_Part]) -> Field:
    votes = defaultdict[Field, float](float)
    for part in parts:
        votes[part.described.field] += part.weight * (0.5 if part.described.field == "other" else 1)
    return max(votes, key=votes.__getitem__)
