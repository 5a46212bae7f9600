"""The words of messages and briefings."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from tingchao.core.settings import Language


@cache
def words(language: Language) -> dict[str, str]:
    table = tomllib.loads(files("tingchao.reports").joinpath("wording.toml").read_text(encoding="utf-8"))
    return {key: pair[language == "zh"] for key, pair in table.items()}


def post_link(post_id: str) -> str | None:
    """Only an id in one of Weibo's own forms leads anywhere."""
    is_weibos = re.fullmatch(r"[3-9]\d{15}|[A-Za-z][0-9A-Za-z]{8}", post_id, re.ASCII)
    return f"https://m.weibo.cn/detail/{post_id}" if is_weibos else None
