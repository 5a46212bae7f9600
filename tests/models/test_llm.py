"""The protocol, against a real server. The model is far too small to name a topic well, so that is not judged."""

import pytest

from rigs.fake_http import fake_server
from rigs.llama import KEY, MODEL, LlamaServer
from stores import database_at, run, settings_for, stored
from streams import posts
from tingchao.core.settings import load_settings
from tingchao.models.llm.client import BusyLlmError, Llm, NoAnswerError, UnusableLlmError
from tingchao.stream.labeller import Labeller

SCHEMA = {
    "type": "object",
    "properties": {"city": {"enum": ["Tokyo", "Paris"]}},
    "required": ["city"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def endpoint(needs, tmp_path_factory):
    needs("llama-server")
    with LlamaServer(tmp_path_factory.mktemp("llama")) as server:
        yield {"llm_url": server.url, "llm_model": MODEL, "llm_key": KEY, "llm_timeout": 300}


@pytest.mark.parametrize("preset", ["vllm", "openai"])
def test_server_holds_the_reply_to_the_schema(endpoint, preset):
    assert Llm(load_settings(llm=preset, **endpoint)).ask(
        "Reply in JSON.", "What is the capital of France?", SCHEMA
    ) == {"city": "Paris"}


@pytest.mark.parametrize(
    ("flags", "question", "error"),
    [
        ({"llm_key": "wrong"}, "Hi", UnusableLlmError),
        ({}, "地铁停运 " * 3000, NoAnswerError),
        ({"llm_timeout": 0.001}, "Hi", BusyLlmError),
    ],
    ids=["key", "too-long", "timeout"],
)
def test_servers_own_errors_are_told_apart(endpoint, flags, question, error):
    with pytest.raises(error):
        Llm(load_settings(**endpoint | flags)).ask("Reply in JSON.", question, SCHEMA)


def test_topic_is_labelled_with_keywords_from_its_posts(endpoint, tmp_path):
    said = [
        "the subway flooded after heavy rain",
        "subway line closed, station flooded",
        "heavy rain flooded the subway station",
    ]
    run(tmp_path, posts([f"#subway flooded# {text}" for text in said * 4]), encoder="none")
    with database_at(tmp_path) as database:
        settings = settings_for(tmp_path, llm="vllm", language="en", **endpoint)
        assert Labeller(database, Llm(settings), settings).label() == {"labelled": 1}
    (topic,) = stored(tmp_path)["topics"]
    assert topic["labelled_by"] == "llm"
    assert all(word.lower() in " ".join(["subway flooded", *said]) for word in topic["keywords"])


@pytest.mark.parametrize(
    ("status", "codes", "error"),
    [
        (429, "1110 1111 1112 1113 1121 1304 1308 1309 1310 1311 1313 insufficient_quota", UnusableLlmError),
        (400, "1210 1211 1220", UnusableLlmError),
        (429, "1120 1302 1303 1305 1312 rate_limit_exceeded 429", BusyLlmError),
        (400, "1120 1230 1234", BusyLlmError),
        (500, "500 1200", BusyLlmError),
        (400, "1261 1301", NoAnswerError),
    ],
)
def test_vendors_codes_are_lasting_or_passing_as_their_tables_say(status, codes, error):
    """Against a fake."""
    for code in codes.split():
        with fake_server(lambda _, code=code: (status, {"error": {"code": code}})) as vendor, pytest.raises(error):
            Llm(load_settings(llm="zhipu", llm_url=vendor.url, llm_key="k")).ask("Reply in JSON.", "Hi", SCHEMA)
