import numpy as np
import pytest

from streams import Run, demo_posts, in_order, posts, texts
from tingchao.tracking.placement import exemplars, routine


def decisions(run):
    return run.changes.assignments, run.changes.merges, run.changes.lineage, run.changes.alerts


@pytest.mark.slow
@pytest.mark.parametrize("min_authors", [1, 2, 4])
def test_compiled_stretches_place_as_one_post_at_a_time_does(min_authors, monkeypatch):
    def tracked():
        run = Run(encoder_name="none")
        run.tracker.state.min_authors = min_authors
        run.feed(demo_posts()[: 600 * min_authors])
        return decisions(run)

    def nothing_is_routine(posts, start, stop, *_):
        return routine.Stop(next((p for p in range(start, stop) if posts.records["length"][p]), stop), -1, 0)

    compiled = tracked()
    monkeypatch.setattr(routine, "place_routine", nothing_is_routine)
    assert tracked() == compiled


def test_batch_of_a_busy_stream_is_placed_in_one_compiled_call(monkeypatch):
    def busy(start):
        return in_order(
            *(posts([text] * 100, start=start, every=0.01) for text in ("#云澜暴雨#停运", "#奶茶涨价#好贵"))
        )

    run, calls, place = Run(busy(0), encoder_name="none"), [], routine.place_routine
    monkeypatch.setattr(routine, "place_routine", lambda *arguments: calls.append(1) or place(*arguments))
    run.feed(busy(1))
    assert len(calls) == 1
    assert [topic.size for topic in run.registry.topics.values()] == [200, 200]


@pytest.mark.slow
def test_groups_beyond_what_16_bits_can_number_are_found(monkeypatch):
    story = posts(texts("zoo_cub", 30))
    expected = decisions(Run(story, encoder_name="none"))
    monkeypatch.setattr(exemplars, "_GROWTH", 70_000)
    run = Run(encoder_name="none")
    held = run.lane.method.exemplars
    held._add_rows()
    while held.free_rows.pop() < 66_000:
        pass
    run.feed(story)
    assert np.flatnonzero(held.groups["count"]).min() > 66_000
    assert decisions(run) == expected
