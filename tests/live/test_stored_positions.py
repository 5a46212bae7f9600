"""Format 1 stored Kafka's topics, and a mark for HTTP, where each source has its own position."""

import json
from zlib import crc32

import pytest

from formats import thaw
from rigs.processes import wait_for
from rigs.sources import KafkaRig
from stores import database_at, settings_for
from streams import as_lines, posts, texts
from tingchao.storage.database import connect
from tingchao.storage.lease import take_lease
from tingchao.storage.migrations.m006_source_positions import MIGRATION
from tingchao.storage.write.writer import Writer

TOPICS = {"posts": {"0": [41, 7], "1": [-1, 0]}, "posts.encoded": {"0": [3, 9]}}


def upgraded(folder, positions):
    with connect(settings_for(thaw(1, folder)), create=False) as database:
        change = "ALTER TABLE commits UPDATE positions = {old:String} WHERE 1 SETTINGS mutations_sync = 1"
        database.execute(change, old=json.dumps(positions))
    with database_at(folder) as database, take_lease(database) as lease:
        MIGRATION.tables(database)  # a second time, as after a kill
        stream_state = Writer(database, lease).stream_state
    return json.loads(stream_state.positions), stream_state.is_live


@pytest.mark.parametrize(
    ("old", "positions", "is_live"),
    [
        ({}, {}, False),
        ({"http:": {}}, {}, True),
        (TOPICS, {"kafka": TOPICS}, False),
        ({"kafka": {"0": [5, 6]}, "http:": {}}, {"kafka": {"kafka": {"0": [5, 6]}}}, True),
    ],
)
def test_positions_and_liveness_are_carried_over(tmp_path, old, positions, is_live):
    assert upgraded(tmp_path, old) == (positions, is_live)


def test_kafka_goes_on_after_the_message_that_format_1_read_last(tmp_path, request, broker):
    rig, stream = KafkaRig(request), posts(texts("zoo_cub", 6))
    rig.send(lines := as_lines(stream))
    positions, _ = upgraded(tmp_path, {rig.topic: {"0": [3, crc32(lines[3].encode())]}, "http:": {}})
    with rig.started(positions["kafka"]) as source:
        wait_for(lambda: source.buffered >= 2)
        assert [record.value.id for record in source.poll(10).records] == [post.id for post in stream[4:]]
