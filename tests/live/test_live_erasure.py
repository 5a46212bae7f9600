import json
from pathlib import Path

import pytest

from commands import tingchao
from rigs.processes import Server, Tingchao, wait_for
from stores import durable_at, settings_for, stored
from streams import as_lines, posts, texts
from tingchao.storage.erasure.forgetting import forget
from tingchao.stream.live.metrics import Metrics
from tingchao.stream.live.refitter import Refitter
from tingchao.stream.live.runner import LiveRunner
from tingchao.stream.sources.http import HttpSource
from traces import hashed, holding, vector_of, written

pytestmark = pytest.mark.slow

NAME, SECRET = "纸灯_962", "鹈鹕巷的保险柜没有上锁"
TRACES = [*written(NAME, "鹈鹕"), *hashed(NAME)]


def test_refit_that_is_under_way_is_dropped(tmp_path):
    (gone,) = posts([SECRET], author=NAME)
    stream = [gone, *posts(texts("metro_flood", 199), start=1)]
    refitter, http = Refitter(), HttpSource(1000)
    try:
        with durable_at(tmp_path, method="glmtopic") as durable:
            runner = LiveRunner(durable, [http], settings_for(tmp_path), refitter, Metrics())

            def step_until(condition):
                wait_for(lambda: runner.step() or condition(), every=0.01, seconds=600)

            def run_command(entry):
                done = runner.submit(entry)
                runner._run_commands()  # a whole step could collect the refit before the erasure has begun
                done.result()

            step_until(lambda: refitter.is_idle)
            step_until(http.submit(stream, 0).done)
            assert not refitter.is_idle
            forget(durable.store, [], [NAME], run_command)
            step_until(lambda: not durable.tracker.stranded_lane)
            runner.finish()
    finally:
        refitter.close()
    assert stored(tmp_path)["topics"]
    assert holding(tmp_path, [*TRACES, vector_of(gone)]) == set()


@pytest.mark.parametrize("through_encoder", [False, True])
def test_next_crawl_through_kafka_does_not_bring_the_words_back(broker, through_encoder):
    (gone,), topic, data = posts([SECRET], author=NAME), broker.new_topic(1), Path("data")
    time = {"created_at": "2026-03-02 09:30"}
    again = [
        {"id": "a", "text": "看看", "retweeted_status": {"id": gone.id, "text": SECRET}, **time},
        {"id": "b", "text": f"同问//@{NAME}:鹈鹕在哪", **time},
        {"id": "c", "text": f"祝福@{NAME}早日康复"},
    ]
    kafka = "--kafka", broker.address, "--topic"
    encoder = Tingchao("encode", *kafka, topic if through_encoder else "unused")
    with Server("--data", data, *kafka, topic, *["--encoded"] * through_encoder) as server, encoder:
        broker.send(topic, as_lines([gone]), partitions=1)
        server.reach(1)
        tingchao("forget", "--author", NAME, "--data", data)
        broker.send(topic, list(map(json.dumps, again)), partitions=1)
        server.reach(3)
        server.wait_for(lambda: server.metric("rejects_total") == 1)
        server.kill()  # so that the log is there too
    uncut = [vector_of(post) for post in posts([f"看看 {SECRET}", "同问 鹈鹕在哪"])]
    assert holding(data, [*TRACES, *uncut]) == set()
    assert holding(data, [vector_of(post) for post in posts(["看看"])]) >= {"tracker_log"}
    assert [post["text"] for post in stored(data)["posts"]] == ["", "看看", "同问"]
