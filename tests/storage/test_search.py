import random
from dataclasses import replace
from datetime import timedelta

import pytest

from stores import commit, database_at, post
from streams import START
from tingchao.storage import word_index
from tingchao.storage.erasure.aging import erase_older
from tingchao.storage.erasure.forgetting import forget
from tingchao.storage.lease import take_lease
from tingchao.storage.read.posts import search
from tingchao.storage.read.queries import Selection
from tingchao.storage.word_index import shortlist
from tingchao.storage.write import rows, writer
from tingchao.storage.write.writer import Writer

BLOCK = 8
RARE = {3: "鹈鹕巷", 40: "鹈鹕 iPhone17", 41: "ПРИВЕТ", 150: "看见鹈鹕", 201: "鹈鹕巷"}


@pytest.fixture
def posts():
    """Out of order, with many at the same moment."""
    rng = random.Random(0)
    return [
        replace(
            post(f"{n:03}", minute=rng.randrange(60)), text="".join(rng.sample("地铁停运暴雨", 4)) + RARE.get(n, "")
        )
        for n in range(203)
    ]


@pytest.fixture
def store(place, posts, monkeypatch):
    """Filled by two writers, of which the first stops in the middle of a block."""
    for module in (rows, word_index, writer):
        monkeypatch.setattr(module, "BLOCK_POSTS", BLOCK)
    monkeypatch.setattr("tingchao.storage.read.posts._FIRST_BLOCKS", 1)
    with database_at(place) as database:
        for part in (posts[:61], posts[61:]):
            with take_lease(database) as lease:
                Writer(database, lease).commit(commit([(each, 0) for each in part]))
        yield database


def found(store, text, limit=10, **others):
    return [row["id"] for row in search(store, Selection(text=text, limit=limit, **others))]


def blocks_with(store, text):
    blocks = shortlist(store, text)
    assert (blocks.holes, blocks.unindexed_from) == ([], 25)
    return sorted(block for _, block in blocks.likely)


def test_search_finds_what_reading_every_post_would(store, posts):
    newest_first = sorted(posts, key=lambda post: (post.created_at, post.id), reverse=True)
    for text in ("地铁", "停 暴雨", "鹈鹕", "鹕", "鹈鹕巷", "IPHONE", "phone1 鹈", "привет", "犀牛"):
        expected = [post.id for post in newest_first if all(word in post.text.lower() for word in text.lower().split())]
        assert found(store, text) == expected[:10]
    since, until = START + timedelta(minutes=20), START + timedelta(minutes=40)
    expected = [post.id for post in newest_first if "雨" in post.text and since <= post.created_at < until]
    assert found(store, "雨", since=since, until=until, offset=7) == expected[7:17]
    assert [blocks_with(store, text) for text in ("鹈鹕", "iphone", "犀牛")] == [[0, 5, 18], [5], []]


def test_erased_words_leave_the_index_and_their_neighbours_stay(store, posts):
    forget(store, ["040"], [], lambda entry: None)
    assert blocks_with(store, "鹈鹕") == [0, 18]
    assert found(store, "привет") == ["041"]
    erase_older(store, int(START.timestamp()) + 3600, lambda entry: None)
    assert blocks_with(store, "地") == []


def test_block_whose_filter_was_lost_is_still_searched(store):
    word_index.unindex(store, [0, 24])
    assert sorted(found(store, "鹈鹕巷")) == ["003", "201"]
