"""Format 1 tracked all posts in one lane, by a clock that any three posts could lead to their own date."""

import math

from tingchao.storage.migrations.migration import Arrays, Document, Migration

_STEP = 6 * 3600.0


def _into_lanes(document: Document, _: Arrays) -> None:
    state = document["state"]
    watermark = _watermark(state)
    # If the clock is far ahead of the watermark, the next current post brings it back.
    now = state["book"]["now"] = max(state["clock"]["now"], watermark)
    lane = {key: state[key] for key in ("method", "schedule", "alerter", "posts", "swept_at")}
    document["state"] = {
        "present": lane | {"registry": state["book"]},
        "router": {"clock": {"now": now, "watermark": watermark, "step": _STEP, "posts": state["posts"]}},
        "posts": state["posts"],
    }


def _watermark(state: Document) -> float:
    """The time of the newest post in memory, unless it is one of a few that are dated far beyond the rest."""
    members = [member for topic in state["book"]["topics"].values() for member in topic["recent"]]
    times = sorted(member["time"] for member in state["method"].get("members") or members)
    few = min(max(math.isqrt(state["posts"]), 4), 1000)
    watermark, *later = times[-few:] or [state["clock"]["now"]]
    for time in later:
        if time - watermark <= _STEP:
            watermark = time
    return float(watermark)


MIGRATION = Migration(2, "separate lanes for the present and for history", checkpoint=_into_lanes)
