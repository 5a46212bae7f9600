"""Whether a channel can spare a send now, and still have some for the rest of the day."""

from datetime import datetime
from typing import Literal

from tingchao.core.settings import Channel
from tingchao.tracking.alerting.budget import affordable
from tingchao.tracking.alerting.rhythm import Rhythm

Urgency = Literal["medium", "high", "health"]

# The part of the daily budget that must stay affordable for the hours to come.
_KEPT: dict[Urgency, float] = {"medium": 0.5, "high": 0.25, "health": 0.0}


def has_room(channel: Channel, sends: int, urgency: Urgency, sent_at: list[datetime], now: datetime) -> bool:
    """`sent_at` are its sends of the last 24 hours, oldest first. The hours weigh as they do in Weibo's day."""
    left = channel.daily_budget - len(sent_at) - sends
    if urgency == "medium" and channel.daily_budget >= 4:
        left -= 1  # the last send is for what cannot wait
    times = [at.timestamp() for at in [*sent_at, *[now] * sends]]
    # Sends are whole, so hours that are owed less than one need none kept for them.
    return left >= 0 and affordable(left + 1, times, now.timestamp(), Rhythm()) > _KEPT[urgency] * channel.daily_budget
