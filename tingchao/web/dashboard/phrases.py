"""The dashboard's words, in English and in Chinese."""

from tingchao.core.settings import Language
from tingchao.core.wording import wording
from tingchao.reports.wording import words

_LABELS = {name: name for name in ("name", "phrase", "required", "excluded", "threshold", "severity")}
_LABELS |= {"words": "any_words", "into": "merge_into", "since": "from", "until": "to", "at": "moment", "q": "search"}


def say(language: Language, key: str, **values: object) -> str:
    """A count is given as `n`.

    >>> say("en", "n_posts", n=1), say("en", "n_posts", n=1200), say("zh", "n_posts", n=2)
    ('1 post', '1,200 posts', '2 条')
    """
    if isinstance(count := values.get("n"), int):
        values |= {"n": f"{count:,}", "s": "" if count == 1 else "s"}
    own = wording("tingchao.web.dashboard", language, "phrases.toml")
    return (own[key] if key in own else words(language)[key]).format(**values)


def field_name(language: Language, parameter: str) -> str:
    """As a form labels it."""
    own = wording("tingchao.web.dashboard", language, "phrases.toml")
    return own.get(_LABELS.get(parameter, ""), parameter)
