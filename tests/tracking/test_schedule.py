import numpy as np
import pytest

from tingchao.core.time import DAY, HOUR, MINUTE
from tingchao.tracking.parameters import REFITS
from tingchao.tracking.schedule import MAX_SAMPLE, RefitSchedule


@pytest.mark.parametrize(
    ("posts", "unplaced", "elapsed", "due"),
    [
        (150, 150, DAY, False),
        (400, 120, HOUR, False),
        (400, 120, 4 * HOUR, True),
        (400, 240, HOUR, True),
        (3000, 900, HOUR, True),
        (49_000, 15_000, 10 * MINUTE, False),
        (50_000, 9000, 0, True),
    ],
    ids=["too-few", "too-soon", "periodic", "drifted", "busy", "firehose", "backfill"],
)
def test_cadence_follows_volume_time_and_drift(posts, unplaced, elapsed, due):
    schedule = RefitSchedule(4 * HOUR, HOUR, 1.5, 0, 100_000, posts, unplaced, usual_unplaced_share=0.3)
    assert schedule.is_due(elapsed) is due


def test_refits_of_a_firehose_come_early_and_then_seldom():
    schedule, refits = RefitSchedule(4 * HOUR, HOUR, 1.5), []
    for number in range(1, 130_000):
        schedule.observe(placed=number % 5 == 0)
        if schedule.is_due(number / 1000):
            schedule.restart(number / 1000)
            refits.append(number)
    assert refits == [200, 1000, 5000, 25_000, 75_000, 125_000]


@pytest.mark.parametrize(("seconds_apart", "size"), [(400, REFITS.least_sample), (0.01, MAX_SAMPLE)])
def test_sample_is_the_latest_posts_and_bounded(seconds_apart, size):
    numbers = np.arange(50_000)
    sample = RefitSchedule(HOUR, HOUR, 4, posts=5000).sample(
        numbers, numbers * seconds_apart, now=50_000 * seconds_apart
    )
    assert sample.tolist() == numbers[-size:].tolist()
