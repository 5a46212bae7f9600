"""A topic's name, description and examples: from its own passages, and then from the LLM if there is one."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tingchao.core.settings import Settings
from tingchao.models.llm.client import BusyLlmError, NoAnswerError, UnusableLlmError
from tingchao.models.llm.topic_labels import name_topic, representative
from tingchao.study.corpus.chunks import length, sentences
from tingchao.study.methods.cached_llm import CachedLlm
from tingchao.study.progress import Progress
from tingchao.text.extractive_labels import dominant_hashtags
from tingchao.text.folding import fold

KEYWORDS = 10
_CANDIDATES = 30
_NAMING_TAG_SHARE = 0.5
_DESCRIPTION_LENGTH = 200


@dataclass(frozen=True)
class Example:
    document: int  # its position
    text: str  # the passage


@dataclass(frozen=True)
class Topic:
    id: int
    name: str
    named_by: str  # hashtag, keywords, llm or user
    description: str
    keywords: list[str]
    word_weights: dict[str, float]
    examples: list[Example]
    is_quoted: bool = True  # that the description is a sentence of its documents, and not the LLM's


def describe(
    topic_id: int, weights: dict[str, float], members: Sequence[Example], centrality: np.ndarray, taken: Container[str]
) -> Topic:
    """A theme is wider than any one clause of it, so without a hashtag that most of it has, keywords name it."""
    keywords = dict(list(weights.items())[:KEYWORDS])
    ranked = {members[at].text: members[at] for at in np.argsort(-centrality, kind="stable")}
    central = list(ranked)[:_CANDIDATES]
    examples = list({ranked[text].document: ranked[text] for text in representative(central, keywords)}.values())
    tags = [tag for tag in dominant_hashtags(list(ranked), _NAMING_TAG_SHARE) if tag not in taken]
    lists = [" · ".join(list(keywords)[:count]) for count in range(3, KEYWORDS + 1)]
    name = next((name for name in [*tags, *lists] if name not in taken), lists[0])
    description = _central_sentence(central, keywords, name)
    return Topic(topic_id, name, "hashtag" if tags else "keywords", description, list(keywords), weights, examples)


def named_by_llm(
    topics: list[Topic], llm: CachedLlm, settings: Settings, progress: Progress
) -> tuple[list[Topic], list[str]]:
    """With notes on those that keep their names. No failure of the LLM loses the study."""
    named, left, calls_before = list(topics), Counter[str](), llm.calls
    for position, topic in enumerate(topics):
        progress.step("Naming topics", position, len(topics))
        if settings.llm_budget and llm.calls - calls_before >= settings.llm_budget:
            left[f"the budget of {settings.llm_budget} calls is spent; --llm-budget 0 lifts it"] = (
                len(topics) - position
            )
            break
        weights = {word: topic.word_weights[word] for word in topic.keywords}
        texts, others = [example.text for example in topic.examples], [other.name for other in named[:position]]
        try:
            if not texts:
                raise NoAnswerError("no text")
            naming = name_topic(llm, weights, texts, others, "", settings.language)
        except NoAnswerError as error:
            left[error.outcome] += 1
        except (BusyLlmError, UnusableLlmError) as error:
            left[str(error)] = len(topics) - position
            break
        else:
            keywords = list(dict.fromkeys([*map(fold, naming.keywords), *topic.keywords]))[:KEYWORDS]
            topic = replace(topic, description=naming.description, is_quoted=False) if naming.description else topic
            named[position] = replace(topic, name=naming.name, named_by="llm", keywords=keywords)
    return named, [f"The LLM did not name {count} of {len(topics)} topics ({why})." for why, count in left.items()]


def _central_sentence(texts: Sequence[str], keywords: dict[str, float], name: str) -> str:
    def merit(sentence: str) -> float:
        folded = fold(sentence)
        return float(sum(w for word, w in keywords.items() if word in folded) / max(length(sentence), 40) ** 0.5)

    found = (sentence.strip() for text in texts for sentence in sentences(text.replace(f"#{name}#", " ")))
    best = " ".join(max(found, key=merit, default="").split())
    return best if len(best) <= _DESCRIPTION_LENGTH else best[: _DESCRIPTION_LENGTH - 1] + "…"
