import numpy as np
import pytest

from tingchao.tracking.clock import DAY, HOUR, MINUTE
from tingchao.tracking.schedule import MAX_SAMPLE, MIN_SAMPLE, RefitSchedule


@pytest.mark.parametrize(
    ("posts", "unplaced", "elapsed", "due"),
    [
        (150, 150, DAY, False),
        (400, 120, 10 * MINUTE, False),
        (400, 120, HOUR, True),
        (400, 240, 10 * MINUTE, True),
        (3000, 900, 10 * MINUTE, True),
        (3000, 900, 2, False),
        (30_000, 9000, 0, True),
    ],
    ids=["too-few", "too-soon", "hourly", "drifted", "busy", "firehose", "backfill"],
)
def test_cadence_follows_volume_time_and_drift(posts, unplaced, elapsed, due):
    assert RefitSchedule(HOUR, 0, posts, unplaced, usual_unplaced_share=0.3).is_due(elapsed) is due


@pytest.mark.parametrize(("seconds_apart", "size"), [(400, MIN_SAMPLE), (0.01, MAX_SAMPLE)])
def test_sample_is_the_latest_posts_and_bounded(seconds_apart, size):
    numbers = np.arange(50_000)
    sample = RefitSchedule(HOUR, posts=5000).sample(numbers, numbers * seconds_apart, now=50_000 * seconds_apart)
    assert sample.tolist() == numbers[-size:].tolist()
