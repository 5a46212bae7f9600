"""Loads the words that users read. A wording file is TOML, and gives each key a pair: English, then Chinese."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from tingchao.core.settings import Language


@cache
def wording(package: str, language: Language, file: str = "wording.toml") -> Mapping[str, str]:
    """
    >>> wording("tingchao.reports", "en")["product"], wording("tingchao.reports", "zh")["product"]
    ('Tingchao', '听潮')
    """
    pairs = tomllib.loads(files(package).joinpath(file).read_text(encoding="utf-8"))
    return {key: chinese if language == "zh" else english for key, (english, chinese) in pairs.items()}
