"""Has the LLM name the topics and stories that are new or have changed. It works from storage, so nothing waits."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from tingchao.core.settings import Settings
from tingchao.models.llm.client import BusyLlmError, Llm, NoAnswerError
from tingchao.models.llm.retry import with_retries
from tingchao.models.llm.topic_labels import SHOWN_POSTS, Naming, name_story, name_topic
from tingchao.storage.labels import SAMPLED_POSTS, Call, LabelStore, StoryCall
from tingchao.storage.store import Row, Store
from tingchao.text.folding import fold

KEPT_KEYWORDS = 0.5  # a topic has changed when no more than this share of its keywords stands
LEAST_GROWTH, LEAST_CHANGED_POSTS = 0.25, 4  # and its posts have changed by this much, so that it is no mere noise
OUTGROWN_FACTOR, OUTGROWN_POSTS = 3, 12  # a hashtag keeps the keywords the same while the story moves on
REGROUPED_SHARE = 0.25  # a story has changed when this share of its posts is in topics that joined or left it
MOST_TIMEOUTS = 3
_STATE_WEIGHTS = {"emerging": 4, "rising": 4, "steady": 2, "fading": 1, "ended": 0.25}


def why_due(topic: Row, model: str) -> str | None:
    if topic["muted"] or topic["labelled_by"] == "analyst" or topic["keeps_name"] or not topic["weighted_keywords"]:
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
    return _why_outgrown(then, topic["posts"])


def why_story_is_due(story: Row, model: str) -> str | None:
    """A story of one topic goes by that topic's name."""
    now, then = story["sizes"], story["sizes_then"]
    if len(now) < 2 or story["labelled_by"] == "analyst":
        return None
    if not story["outcome"]:
        return "new story"
    if story["model"] != model:
        return "another model or language"
    joined, left = [now[topic] for topic in now.keys() - then], [then[topic] for topic in then.keys() - now]
    if max(sum(joined) / story["posts"], sum(left) / then.total()) >= REGROUPED_SHARE:
        return f"topics with {sum(joined)} posts joined, and topics with {sum(left)} left"
    return _why_outgrown(then.total(), story["posts"])


def _why_outgrown(then: int, now: int) -> str | None:
    return f"grew from {then} to {now} posts" if now >= max(OUTGROWN_FACTOR * then, then + OUTGROWN_POSTS) else None


class Labeller:
    def __init__(self, store: Store, llm: Llm, settings: Settings) -> None:
        self._labels, self._llm, self._settings = LabelStore(store), llm, settings
        self._model = llm.model if settings.language == "zh" else f"{llm.model} ({settings.language})"

    def label(self, report: Callable[[int, int], None] = lambda *_: None, most: int | None = None) -> Counter[str]:
        """One round, most important first. Counts each outcome, and as `waiting` what the budget left.

        A story's new name counts as `labelled story`, and a topic's as `labelled`.

        Raises BusyLlmError when the endpoint stays away, and UnusableLlmError. What was done until then is kept.
        """
        topics = self._labels.topics()
        due = []
        for subjects, why_of in ((topics, why_due), (self._labels.stories(topics), why_story_is_due)):
            names = {each["id"]: each["label"] for each in subjects if each["state"] != "ended"}
            due += [(each, why, names) for each in subjects if (why := why_of(each, self._model))]
        outcomes = Counter[str]()
        for subject, why, names in sorted(due, key=lambda waiting: _rank(waiting[0]))[:most]:
            report(outcomes.total(), len(due))
            other_names = [name for other, name in names.items() if other != subject["id"]]
            call = with_retries(partial(self._call_within_budget, subject, why, other_names))
            if call is None:
                break
            outcomes["labelled story" if call.name and _is_story(subject) else call.outcome] += 1
            names |= {subject["id"]: call.name} if call.name else {}
        return outcomes + Counter(waiting=len(due) - outcomes.total())

    def _call_within_budget(self, subject: Row, why: str, other_names: list[str]) -> Call | StoryCall | None:
        """None when the budget is spent. A call that gets no answer counts against it too."""
        if self._settings.llm_budget and self._labels.calls_in_the_last_hour() >= self._settings.llm_budget:
            return None
        current = subject["label"] if subject["labelled_by"] == "llm" else ""
        try:
            naming, texts = (self._name_story if _is_story(subject) else self._name_topic)(
                subject, other_names, current
            )
            if not self._labels.are_unchanged(texts):
                raise BusyLlmError("A post was erased while its topic was being labelled.")
        except NoAnswerError as error:
            return self._record(subject, error.outcome, why)
        except BusyLlmError:
            self._record(subject, "unanswered", why)
            raise
        return self._record(subject, "labelled", why, naming)

    def _name_topic(self, topic: Row, other_names: list[str], current: str) -> tuple[Naming, dict[str, str]]:
        """With the texts that the name rests on."""
        if not (texts := self._labels.texts(topic["id"])):
            raise NoAnswerError("no text")
        weights, language = self._labels.keyword_weights(topic), self._settings.language
        return name_topic(self._llm, weights, list(texts.values()), other_names, current, language), texts

    def _name_story(self, story: Row, other_names: list[str], current: str) -> tuple[Naming, dict[str, str]]:
        """Its largest topics speak for it through their posts. Their labels may hold words that were just erased."""
        sizes = story["sizes"]
        largest = sorted(sizes, key=lambda topic: -sizes[topic])[:SHOWN_POSTS]
        samples = {
            topic: self._labels.texts(topic, SAMPLED_POSTS // len(largest)) for topic in sizes if topic in largest
        }
        if not (texts := {id: text for sample in samples.values() for id, text in sample.items()}):
            raise NoAnswerError("no text")
        corpus = fold("\n".join(texts.values()))
        weights = {word: weight for word, weight in self._labels.keyword_weights(story).items() if fold(word) in corpus}
        developments = [(sizes[topic], list(sample.values())) for topic, sample in samples.items() if sample]
        return name_story(self._llm, weights, developments, other_names, current, self._settings.language), texts

    def _record(self, subject: Row, outcome: str, why: str, naming: Naming | None = None) -> Call | StoryCall:
        said = (naming.name, naming.description, naming.keywords) if naming else ("", "", [])
        heading = subject["id"], outcome, why, self._model, *said
        call: Call | StoryCall
        if _is_story(subject):
            call = StoryCall(*heading, list(subject["sizes"]), list(subject["sizes"].values()))
        else:  # an erasure may be why there is no answer, so its keywords are not stored then
            call = Call(*heading, [] if outcome == "unanswered" else subject["weighted_keywords"], subject["posts"])
        self._labels.record(call)
        return call


def _is_story(subject: Row) -> bool:
    return "sizes" in subject


def _rank(subject: Row) -> tuple[bool, float]:
    """One that the endpoint keeps timing out on goes last, so that it blocks no other."""
    unnamed = 1 if subject["outcome"] else 2
    return subject["timeouts"] >= MOST_TIMEOUTS, -subject["posts"] * unnamed * _STATE_WEIGHTS[subject["state"]]
