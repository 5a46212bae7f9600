"""The words of messages and briefings."""

import re
from collections.abc import Mapping
from datetime import datetime, tzinfo

from tingchao.core.settings import Language
from tingchao.core.wording import wording


def words(language: Language) -> Mapping[str, str]:
    return wording("tingchao.reports", language)


def short_time(moment: datetime, zone: tzinfo, now: datetime) -> str:
    """With its year, unless that is the year of `now`.

    >>> from datetime import UTC
    >>> [short_time(datetime(year, 3, 2, tzinfo=UTC), UTC, datetime(2026, 9, 1, tzinfo=UTC)) for year in (2026, 2025)]
    ['03-02 00:00', '2025-03-02 00:00']
    """
    local = moment.astimezone(zone)
    return f"{local:%m-%d %H:%M}" if local.year == now.astimezone(zone).year else f"{local:%Y-%m-%d %H:%M}"


def post_link(post_id: str) -> str | None:
    """Only an id in one of Weibo's own forms leads anywhere."""
    is_weibos = re.fullmatch(r"[3-9]\d{15}|[A-Za-z][0-9A-Za-z]{8}", post_id, re.ASCII)
    return f"https://m.weibo.cn/detail/{post_id}" if is_weibos else None
