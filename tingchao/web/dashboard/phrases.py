"""The dashboard's words, in English and in Chinese."""

import tomllib
from functools import cache
from importlib.resources import files

from tingchao.core.settings import Language
from tingchao.reports.wording import words


def say(language: Language, key: str, **values: object) -> str:
    """A count is given as `n`.

    >>> say("en", "n_posts", n=1), say("en", "n_posts", n=1200), say("zh", "n_posts", n=2)
    ('1 post', '1,200 posts', '2 条')
    """
    if isinstance(count := values.get("n"), int):
        values |= {"n": f"{count:,}", "s": "" if count == 1 else "s"}
    return _phrases(language)[key].format(**values)


@cache
def _phrases(language: Language) -> dict[str, str]:
    table = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text(encoding="utf-8"))
    return words(language) | {key: pair[language == "zh"] for key, pair in table.items()}
