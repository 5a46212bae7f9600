"""What `encode` workers send to the tracker."""

import zlib

import msgspec
import pytest

from rigs.sources import envelope_of, model
from streams import posts, texts
from tingchao.core.batch import Batch
from tingchao.core.packing import repack, unpack
from tingchao.core.post import Reject
from tingchao.stream.sources.kafka import messages
from tingchao.stream.sources.kafka.bookmarks import Bookmark, Position
from tingchao.stream.sources.kafka.consumer import Message

POSTS, BOOKMARKS = posts(texts("zoo_cub", 9)), [Bookmark("posts", 0, Position(7, 1))]


def decoded(value, encoder):
    return messages.decode_envelope(Message("posts.encoded", 0, Position(0, 0), value, False), model(encoder)[0])


@pytest.mark.parametrize("encoder", ["none", "static"])
def test_each_post_keeps_its_annotations_when_the_envelope_is_divided(encoder, monkeypatch):
    envelope = msgspec.structs.replace(envelope_of(POSTS, encoder), bookmarks=BOOKMARKS)
    monkeypatch.setattr(messages, "_MAX_PACKED_BYTES", 0)
    parts, usable = zip(*(decoded(value, encoder) for value in messages.serialize_envelope(envelope)), strict=True)
    records = [record for part in parts for _, record in part.records]
    assert usable == (True,) * 9
    assert [record.value for record in records] == POSTS
    assert Batch.gather([record.annotations for record in records]).arrow == envelope.annotations.arrow
    assert [part.bookmarks for part in parts] == [[]] * 8 + [BOOKMARKS]


@pytest.mark.parametrize("encoder", ["none", "static"])
@pytest.mark.parametrize("rejects", [[], [Reject("kafka:posts:0", 7, "unreadable", "?")]])
def test_envelope_without_posts_brings_its_bookmarks_and_rejects(encoder, rejects):
    (value,) = messages.serialize_envelope(msgspec.structs.replace(envelope_of(rejects, encoder), bookmarks=BOOKMARKS))
    message, is_usable = decoded(value, encoder)
    assert ([record.value for _, record in message.records], message.bookmarks, is_usable) == (rejects, BOOKMARKS, True)


def as_format_1(document, _):
    document.update(format=1, batch={"vectors": document.pop("annotations")})
    del document["bookmarks"]


@pytest.mark.parametrize(("encoder", "change"), [("none", as_format_1), ("static", lambda *_: None)])
def test_posts_of_another_release_or_model_come_without_annotations(encoder, change):
    (value,) = messages.serialize_envelope(envelope_of(POSTS))
    message, is_usable = decoded(zlib.compress(repack(zlib.decompress(value), change)), encoder)
    assert ([tuple(record) for _, record in message.records], is_usable) == ([(post, None) for post in POSTS], False)


def test_fields_keep_the_names_under_which_they_are_sent():
    (value,) = messages.serialize_envelope(envelope_of(POSTS))
    names = "posts rejects lanes has_more probe bookmarks annotations format"
    assert list(unpack(zlib.decompress(value), dict)) == names.split()
