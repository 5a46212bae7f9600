"""The words of messages and briefings."""

import re
from collections.abc import Mapping

from tingchao.core.settings import Language
from tingchao.core.wording import wording


def words(language: Language) -> Mapping[str, str]:
    return wording("tingchao.reports", language)


def post_link(post_id: str) -> str | None:
    """Only an id in one of Weibo's own forms leads anywhere."""
    is_weibos = re.fullmatch(r"[3-9]\d{15}|[A-Za-z][0-9A-Za-z]{8}", post_id, re.ASCII)
    return f"https://m.weibo.cn/detail/{post_id}" if is_weibos else None
