"""A topic as a reader sees it, and the LLM's names for topics."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

from tingchao.core.settings import Settings
from tingchao.models.llm.client import BusyLlmError, NoAnswerError, UnusableLlmError
from tingchao.models.llm.topic_labels import name_topic
from tingchao.study.keywords import KEYWORDS
from tingchao.study.methods.cached_llm import CachedLlm
from tingchao.study.progress import Progress
from tingchao.text.folding import fold

NAMING_WORDS, BETWEEN_WORDS = 3, " · "


@dataclass(frozen=True)
class Example:
    document: int  # its position
    text: str  # the passage


@dataclass(frozen=True)
class Topic:
    id: int
    name: str
    named_by: str  # hashtag, phrase, keywords, llm or user
    description: str
    keywords: list[str]
    word_weights: dict[str, float]
    examples: list[Example]
    is_quoted: bool = True  # that the description is a sentence of its documents, and not the LLM's
    stability: float | None = None
    clusters: list[int] = field(default_factory=list)  # the ids of those that a theme joins


def name_of(keywords: Sequence[str], taken: Container[str] = (), least: int = 0) -> str:
    """As few of the first as tell it from the others.

    >>> name_of(["口罩", "酒精", "消毒", "医用"], {"口罩 · 酒精 · 消毒"})
    '口罩 · 酒精 · 消毒 · 医用'
    """
    names = [BETWEEN_WORDS.join(keywords[:count]) for count in range(max(least, NAMING_WORDS), KEYWORDS + 1)]
    return next((name for name in names if name not in taken), names[0])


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
