"""Other names for what a watch names, as the stream uses them: 旺仔 for 旺旺."""

from collections import Counter

from tingchao.core.watch import Watch
from tingchao.reports.matching import Trial
from tingchao.storage.read.keywords import uses_inside
from tingchao.storage.read.periods import Period
from tingchao.storage.read.samples import even_sample
from tingchao.storage.read.scopes import Scope
from tingchao.storage.store import Store
from tingchao.text.folding import body, fold
from tingchao.text.parts_of_speech import entry_of
from tingchao.text.watch_rules import rules_of
from tingchao.text.words import Segmenter

_SAMPLED_POSTS, _CANDIDATES, _SUGGESTED = 300, 16, 5
_RARE = 30  # in the dictionary's counts
_OWN_SHARE = 0.75  # of all the posts with an alias, which are in the name's topics


def suggested_aliases(store: Store, watch: Watch, trial: Trial, period: Period, segmenter: Segmenter) -> list[str]:
    """Names that its topics use and others hardly do. Those that share a character with it come first."""
    rules, topics = rules_of(watch), [hit.topic["id"] for hit in trial.ranked if hit.topic and hit.is_hit]
    if rules.kind != "name" or not rules.literal or not topics:
        return []
    texts = [body(post["text"]) for post in even_sample(store, Scope.of_topics(topics), period, _SAMPLED_POSTS)]
    names, letters = segmenter.find_names(texts), set(fold(watch.phrase))
    uses = Counter(word for text in texts for word in segmenter.words(text, names))

    def is_candidate(word: str) -> bool:
        is_name = entry_of(word).frequency < _RARE and (word in names or not letters.isdisjoint(word))
        is_known = word in fold(watch.phrase) or (rules.literal and rules.literal.search(word))
        return is_name and not is_known and uses[word] >= max(3, len(texts) / 40)

    candidates = sorted(filter(is_candidate, uses), key=lambda word: (letters.isdisjoint(word), -uses[word]))[
        :_CANDIDATES
    ]
    own = [word for word, share in uses_inside(store, candidates, topics, period).items() if share >= _OWN_SHARE]
    openings = {word[:2] for word in own for other in own if other != word and other[:2] == word[:2]}
    shortened = dict.fromkeys(word[:2] if word[:2] in openings else word for word in own)
    return list(shortened)[:_SUGGESTED]
