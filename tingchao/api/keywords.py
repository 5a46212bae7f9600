"""The flags of `run`, as keywords."""

import os
import re
from collections.abc import Mapping
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, TypedDict
from zoneinfo import ZoneInfo

from tingchao.core.settings import Language, MethodName, Settings, load_settings
from tingchao.errors import InputError

PathName = str | os.PathLike[str]

_PATHS = ("data", "model_folder", "user_dict", "stop_words")
_FLAG = re.compile(r"(?<![\w-])--([a-z]+(?:-[a-z]+)*)")


class Keywords(TypedDict, total=False):
    """Each means what the flag of `tingchao run` means. None leaves it unset."""

    data: PathName | None
    clickhouse: str | None
    retention_days: int | None
    timezone: str | ZoneInfo | None
    encoder: str | None
    model_folder: PathName | None
    dimensions: int | None
    method: MethodName | None
    min_authors: int | None
    user_dict: PathName | None
    stop_words: PathName | None
    emotion_model: str | None
    emotion_labels: str | None
    text_column: str | None
    time_column: str | None
    id_column: str | None
    author_column: str | None
    region_column: str | None
    reposts_column: str | None
    comments_column: str | None
    likes_column: str | None
    parent_column: str | None
    followers_column: str | None
    verified_column: str | None
    encoding: str | None
    reference_time: str | date | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    llm: Literal["vllm", "zhipu", "openai"] | None
    llm_url: str | None
    llm_model: str | None
    llm_budget: int | None
    language: Language | None


def settings_of(keywords: Mapping[str, object]) -> Settings:
    """Only a keyword can name the place of the data. Raises InputError, naming the setting that cannot be used."""
    known = list(Keywords.__annotations__)
    for name in keywords:
        if name not in known:
            guess = "".join(f" Did you mean {close}?" for close in get_close_matches(name, known, 1))
            raise InputError(f"{name} is not a setting of a Tracker.{guess} The settings are: {', '.join(known)}.")
    given = {name: _as_flag(name, value) for name, value in keywords.items() if value is not None}
    if {"data", "clickhouse"} <= given.keys():
        raise InputError("Give either data or clickhouse, and not both.")
    settings = load_settings(**given)
    # The worker does not follow this process to another folder.
    paths = {name: path.absolute() for name in _PATHS if (path := getattr(settings, name))}
    return settings.model_copy(update=paths | ({} if "clickhouse" in given else {"clickhouse": None}))


def in_keywords(message: str) -> str:
    """Errors are worded for the command line.

    >>> in_keywords("Name one with --text-column, or pass --notify.")
    'Name one with `text_column`, or pass --notify.'
    """

    def keyword(flag: re.Match[str]) -> str:
        name = flag[1].replace("-", "_")
        return f"`{name}`" if name in Keywords.__annotations__ else flag[0]

    return _FLAG.sub(keyword, message)


def _as_flag(name: str, value: object) -> object:
    if name in _PATHS and isinstance(value, str | os.PathLike):
        return Path(value).expanduser()  # as a shell would have done
    return str(value) if isinstance(value, date) else value
