import random

import pytest

from streams import START
from tingchao.core.time import HOUR
from tingchao.tracking.alerting.budget import Budget
from tingchao.tracking.alerting.rhythm import Rhythm
from tingchao.tracking.parameters import PUSHES

MIDNIGHT = START.timestamp() - 9 * HOUR  # in Beijing


def sends(budget, offers):
    """The hours at which a budget takes what it is offered. Each offer is an hour and a severity."""
    sent = []
    for hour, severity in sorted(offers):
        recent = [MIDNIGHT + at * HOUR for at in sent if hour - at < 24]
        if Budget(budget, recent, MIDNIGHT + hour * HOUR, Rhythm()).has_room(severity):
            sent.append(hour)
    return sent


@pytest.mark.parametrize("budget", [4, 10, 40])
@pytest.mark.parametrize("severity", ["medium", "high"])
def test_flood_from_the_morning_on_leaves_sends_for_every_evening(budget, severity):
    sent = sends(budget, [(7 + minute / 60, severity) for minute in range(0, 65 * 60, 10)])
    assert max(sum(0 <= later - at < 24 for later in sent) for at in sent) <= budget
    if budget > 4:
        assert all(any(19 <= at - 24 * day < 24 for at in sent) for day in range(3))


@pytest.mark.parametrize("budget", [4, 10, 40])
def test_high_message_of_the_evening_goes_at_once_after_a_flood(budget):
    assert 21.01 in sends(budget, [*((7 + minute / 60, "medium") for minute in range(0, 840, 5)), (21.01, "high")])


def test_budget_of_one_is_used():
    assert sends(1, [(9, "medium"), (20, "high"), (34, "medium")]) == [9, 34]


def test_ordinary_day_is_seldom_held_back():
    rng = random.Random(0)
    hours = [24 * day + hour + rng.random() for day in range(5) for hour in rng.choices(range(24), PUSHES.rhythm, k=32)]
    assert len(sends(40, [(hour, "medium") for hour in hours])) >= 0.95 * len(hours)
