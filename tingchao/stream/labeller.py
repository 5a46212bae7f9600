"""Has the LLM name the topics that are new or have changed. It works from storage, so placement never waits for it."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from tingchao.core.settings import Settings
from tingchao.models.llm.client import BusyLlmError, Llm, NoAnswerError
from tingchao.models.llm.retry import with_retries
from tingchao.models.llm.topic_labels import name_topic
from tingchao.storage.labels import Call, LabelStore
from tingchao.storage.store import Row, Store

KEPT_KEYWORDS = 0.5  # a topic has changed when no more than this share of its keywords stands
LEAST_GROWTH, LEAST_CHANGED_POSTS = 0.25, 4  # and its posts have changed by this much, so that it is no mere noise
OUTGROWN_FACTOR, OUTGROWN_POSTS = 3, 12  # a hashtag keeps the keywords the same while the story moves on
MOST_TIMEOUTS = 3
_STATE_WEIGHTS = {"emerging": 4, "rising": 4, "steady": 2, "fading": 1, "ended": 0.25}


def why_due(topic: Row, model: str) -> str | None:
    if topic["muted"] or topic["labelled_by"] == "analyst" or not topic["weighted_keywords"]:
        return None
    if not topic["outcome"]:
        return "new topic"
    if topic["model"] != model:
        return "another model or language"
    keywords, then = topic["weighted_keywords"], topic["posts_then"]
    kept = len(set(keywords) & set(topic["basis"]))
    has_moved = abs(topic["posts"] - then) >= max(LEAST_CHANGED_POSTS, min(LEAST_GROWTH * then, 50))
    if has_moved and kept <= KEPT_KEYWORDS * len(keywords):
        return f"{len(keywords) - kept} of {len(keywords)} keywords changed, from {then} to {topic['posts']} posts"
    if topic["posts"] >= max(OUTGROWN_FACTOR * then, then + OUTGROWN_POSTS):
        return f"grew from {then} to {topic['posts']} posts"
    return None


class Labeller:
    def __init__(self, store: Store, llm: Llm, settings: Settings) -> None:
        self._labels, self._llm, self._settings = LabelStore(store), llm, settings
        self._model = llm.model if settings.language == "zh" else f"{llm.model} ({settings.language})"

    def label(self, report: Callable[[int, int], None] = lambda *_: None, most: int | None = None) -> Counter[str]:
        """One round, most important first. Counts each outcome, and as `waiting` the topics that the budget left.

        Raises BusyLlmError when the endpoint stays away, and UnusableLlmError. What was done until then is kept.
        """
        topics = self._labels.topics()
        names = {topic["id"]: topic["label"] for topic in topics if topic["state"] != "ended"}
        due = sorted(
            ((topic, why) for topic in topics if (why := why_due(topic, self._model))), key=lambda pair: _rank(pair[0])
        )
        outcomes = Counter[str]()
        for topic, why in due[:most]:
            report(outcomes.total(), len(due))
            other_names = [name for other, name in names.items() if other != topic["id"]]
            call = with_retries(partial(self._call_within_budget, topic, why, other_names))
            if call is None:
                break
            outcomes[call.outcome] += 1
            names |= {topic["id"]: call.name} if call.name else {}
        return outcomes + Counter(waiting=len(due) - outcomes.total())

    def _call_within_budget(self, topic: Row, why: str, other_names: list[str]) -> Call | None:
        """None when the budget is spent. A call that gets no answer counts against it too."""
        if self._settings.llm_budget and self._labels.calls_in_the_last_hour() >= self._settings.llm_budget:
            return None
        try:
            return self._call(topic, why, other_names)
        except BusyLlmError:
            self._labels.record(Call(topic["id"], "unanswered", why, self._model))
            raise

    def _call(self, topic: Row, why: str, other_names: list[str]) -> Call:
        texts, basis = self._labels.texts(topic), (topic["weighted_keywords"], topic["posts"])
        current = topic["label"] if topic["labelled_by"] == "llm" else ""
        try:
            if not texts:
                raise NoAnswerError("no text")
            weights = self._labels.keyword_weights(topic)
            naming = name_topic(self._llm, weights, list(texts.values()), other_names, current, self._settings.language)
            if not self._labels.are_unchanged(texts):
                raise BusyLlmError("A post was erased while its topic was being labelled.")
        except NoAnswerError as error:
            call = Call(topic["id"], error.outcome, why, self._model, "", "", [], *basis)
        else:
            call = Call(
                topic["id"], "labelled", why, self._model, naming.name, naming.description, naming.keywords, *basis
            )
        self._labels.record(call)
        return call


def _rank(topic: Row) -> tuple[bool, float]:
    """A topic that the endpoint keeps timing out on goes last, so that it blocks no other."""
    unnamed = 1 if topic["outcome"] else 2
    return topic["timeouts"] >= MOST_TIMEOUTS, -topic["posts"] * unnamed * _STATE_WEIGHTS[topic["state"]]
