"""The dashboard's words, in English and in Chinese."""

from tingchao.core.settings import Language
from tingchao.core.wording import wording
from tingchao.reports.wording import words


def say(language: Language, key: str, **values: object) -> str:
    """A count is given as `n`.

    >>> say("en", "n_posts", n=1), say("en", "n_posts", n=1200), say("zh", "n_posts", n=2)
    ('1 post', '1,200 posts', '2 条')
    """
    if isinstance(count := values.get("n"), int):
        values |= {"n": f"{count:,}", "s": "" if count == 1 else "s"}
    own = wording("tingchao.web.dashboard", language, "phrases.toml")
    return (own[key] if key in own else words(language)[key]).format(**values)
