from streams import DAY, posts
from tingchao.stream.sources.base import Record
from tingchao.stream.sources.kafka.bookmarks import Bookmark, Position
from tingchao.stream.sources.kafka.merger import PATIENCE_SECONDS, DecodedMessage, Merger


def add(merger, split, minutes, *, offset=0, partition=None, has_more=False):
    partition = split if partition is None else partition
    records = [(split, Record(posts([str(minute)], start=minute)[0])) for minute in minutes]
    bookmarks = [Bookmark("posts", partition, Position(offset, 0))]
    merger.add(DecodedMessage(partition, 0, records, {split: has_more}, bookmarks))


def taken(merger, now=1.0, limit=100):
    return [int(record.value.text) for _, record in merger.take(limit, now)]


def test_split_with_a_backlog_is_waited_for_but_not_for_ever():
    merger = Merger(100)
    add(merger, 0, [1, 3], has_more=True)
    add(merger, 1, [2, 4, 6])
    assert (taken(merger), taken(merger)) == ([1, 2, 3], [])
    add(merger, 0, [5], has_more=True)
    assert (taken(merger), taken(merger, now=1 + PATIENCE_SECONDS)) == ([4, 5], [6])


def test_split_that_is_caught_up_holds_nothing_back():
    merger = Merger(100)
    add(merger, 0, [1])
    add(merger, 1, [11, 12])
    assert taken(merger) == [1, 11, 12]


def test_post_from_the_future_does_not_stall_its_split():
    merger = Merger(100)
    add(merger, 0, [300 * DAY, 1, 3])
    add(merger, 1, [2, 4])
    assert taken(merger) == [300 * DAY, 1, 2, 3, 4]


def test_position_moves_only_past_messages_that_are_wholly_taken():
    merger = Merger(100)
    add(merger, 0, [8, 9], offset=0, partition=0)
    add(merger, 1, [1, 2], offset=1, partition=0)
    assert (taken(merger, limit=3), merger.finished()) == ([1, 2, 8], [])
    assert (taken(merger), [bookmark.position.offset for bookmark in merger.finished()]) == ([9], [0, 1])


def test_split_is_not_waited_for_when_its_partition_is_paused():
    merger = Merger(3)
    add(merger, 1, [], partition=0, has_more=True)
    add(merger, 0, [1, 2, 3], partition=0)
    assert merger.full_partitions == {0}
    assert taken(merger) == [1, 2, 3]
