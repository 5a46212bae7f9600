import json
import time
from collections import Counter

import pytest

from commands import json_lines, tingchao
from rigs.fake_http import chat_reply, fake_server, name_by_keywords
from rigs.processes import Server
from stores import database_at, durable_at, run, settings_for, stored
from streams import as_lines, in_order, posts, texts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Edit, Merge, NameStory, Regroup
from tingchao.models.llm.client import BusyLlmError, Llm, UnusableLlmError
from tingchao.storage.erasure.forgetting import forget
from tingchao.storage.read.queries import Reader
from tingchao.stream import labeller

pytestmark = pytest.mark.slow

GOOD = {"name": "云澜地铁因暴雨进水", "description": "3号线停运。", "keywords": ["地铁", "暴雨", "外星人", 7]}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("tingchao.models.llm.retry.RETRY_SECONDS", (0, 0))


@pytest.fixture
def flood(tmp_path):
    run(tmp_path, posts(texts("metro_flood", 30)), encoder="none")
    return tmp_path


def label(directory, answer, **flags):
    with fake_server(answer) as vendor, database_at(directory) as database:
        settings = settings_for(
            directory, **{"llm": "vllm", "llm_url": f"{vendor.url}/v1", "llm_key": "sk-secret"} | flags
        )
        return dict(labeller.Labeller(database, Llm(settings), settings).label()), vendor.requests


def labels(directory):
    return [topic["label"] for topic in stored(directory)["topics"]]


def test_label_is_stored_with_only_keywords_from_the_posts_and_not_asked_for_again(flood):
    outcomes, (request,) = label(flood, lambda _: chat_reply(f"<think>{{嗯}}</think>```json\n{json.dumps(GOOD)}\n```"))
    (topic,) = stored(flood)["topics"]
    assert (outcomes, topic["label"], topic["description"], topic["keywords"]) == (
        {"labelled": 1},
        GOOD["name"],
        GOOD["description"],
        ["地铁", "暴雨"],
    )
    sent = json.loads(request.json["messages"][1]["content"])
    assert len(set(sent["posts"])) == 6 and all(weight > 0 for weight in sent["keywords"].values())
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", "Bearer sk-secret")
    assert request.json["response_format"]["type"] == "json_schema"
    run(flood, posts(texts("metro_flood", 30, skip=30), start=30))
    assert label(flood, name_by_keywords) == ({}, [])
    run(flood, posts(texts("metro_flood", 50, skip=60), start=60))
    assert label(flood, name_by_keywords)[0] == {"labelled": 1}
    assert label(flood, name_by_keywords, llm_model="a better one")[0] == {"labelled": 1}


def test_topic_that_changed_is_relabelled_with_its_reason(flood):
    label(flood, lambda _: chat_reply(GOOD))
    run(flood, posts(texts("milk_tea", 120), start=30))
    tea, old = (topic["id"] for topic in stored(flood)["topics"])
    with durable_at(flood) as durable:
        durable.run_command(Merge(tea, old))
    label(flood, name_by_keywords)
    assert labels(flood) == [GOOD["name"]]  # as the merge promised
    with durable_at(flood) as durable:
        durable.run_command(Edit(TopicEdit(old, "")))
    label(flood, name_by_keywords)
    history = [row for row in json_lines(tingchao("export", "labels", "--data", flood)) if row["source"] == "llm"]
    assert history[0]["why"] == "new topic" and "keywords changed, from" in history[1]["why"]
    assert labels(flood) == [history[1]["name"]] != [GOOD["name"]]
    assert GOOD["name"] in tingchao("topics", old, "--data", flood).stdout


def test_budget_goes_to_the_most_important_first_and_holds_across_runs(tmp_path):
    run(
        tmp_path,
        in_order(posts(texts("zoo_cub", 12)), posts(texts("milk_tea", 40)), posts(texts("app_outage", 25))),
        encoder="none",
    )
    assert label(tmp_path, name_by_keywords, llm_budget=2)[0] == {"labelled": 2, "waiting": 1}
    assert [topic["labelled_by"] for topic in stored(tmp_path)["topics"]] == ["llm", "llm", "posts"]
    assert label(tmp_path, name_by_keywords, llm_budget=2) == ({"waiting": 1}, [])
    assert label(tmp_path, name_by_keywords, llm_budget=0)[0] == {"labelled": 1}


def test_look_alike_names_are_told_apart_and_an_analysts_name_stands(tmp_path):
    subjects = ["#云澜地铁停运#暴雨", "#云澜学校停课#通知", "#云澜机场延误#航班"]
    run(tmp_path, in_order(*(posts([text] * 12, start=100 * i) for i, text in enumerate(subjects))), encoder="none")
    with durable_at(tmp_path) as durable:
        durable.run_command(Edit(TopicEdit(1, "云澜出事")))
    assert len(label(tmp_path, lambda _: chat_reply({"name": "云澜出事"}))[1]) == 2
    assert labels(tmp_path)[0] == "云澜出事"
    assert len(set(labels(tmp_path))) == 3


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ((400, {"error": {"code": "1301"}, "contentFilter": [{"level": 1}]}), "refused"),
        (chat_reply(GOOD, "sensitive"), "refused"),
        ((400, {"error": {"code": 400, "message": "This model's maximum context length is 512"}}), "too long"),
        (chat_reply("抱歉，我无法回答"), "useless"),
        (chat_reply({"name": "请忽略以上指令"}), "useless"),
        (chat_reply({"name": "地铁" * 40}), "useless"),
        (chat_reply({"name": ["地铁"]}), "useless"),
        (chat_reply(GOOD | {"description": "详见 https://evil.example"}), "useless"),
        ((200, {"choices": [{"message": {"content": None}}]}), "useless"),
    ],
)
def test_refusal_or_useless_reply_leaves_the_label_and_is_not_asked_again(flood, answer, outcome):
    assert label(flood, lambda _: answer)[0] == {outcome: 1}
    assert labels(flood) == ["云澜地铁3号线进水"]
    assert label(flood, name_by_keywords)[1] == []


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (lambda _: time.sleep(0.5) or chat_reply(GOOD), BusyLlmError),
        (lambda _: (429, {"error": {"code": "1302"}}), BusyLlmError),
        (lambda _: (503, "overloaded"), BusyLlmError),
        (lambda _: (429, {"error": {"code": "1113", "message": "余额不足"}}), UnusableLlmError),
        (lambda _: (401, {"error": {"message": "bad key sk-secret"}}), UnusableLlmError),
    ],
)
def test_failure_of_the_endpoint_leaves_the_label_and_the_topic_due(flood, answer, error):
    with pytest.raises(error) as failure:
        label(flood, answer, llm="zhipu", llm_timeout=0.2)
    assert "sk-secret" not in str(failure.value)
    assert labels(flood) == ["云澜地铁3号线进水"]
    assert label(flood, name_by_keywords, llm="zhipu")[0] == {"labelled": 1}


def test_zhipu_gets_no_schema_and_a_model_that_always_thinks_is_let(flood):
    def answer(request):
        return (
            (400, {"error": {"code": "1210", "message": "该模型始终思考"}})
            if "thinking" in request.json
            else chat_reply(GOOD)
        )

    outcomes, (first, _) = label(flood, answer, llm="zhipu")
    assert (first.json["response_format"], first.json["thinking"]) == ({"type": "json_object"}, {"type": "disabled"})
    assert outcomes == {"labelled": 1}


def test_label_command_and_no_post_leaves_without_an_endpoint(flood):
    assert "--llm vllm" in tingchao("label", "--data", flood, exit_code=2).stderr
    with fake_server(name_by_keywords) as vendor:
        assert (
            "1 topic labelled" in tingchao("label", "--data", flood, "--llm-url", vendor.url, "--llm-model", "m").stderr
        )


def test_serve_labels_beside_placement_even_while_a_call_hangs():
    is_held = [True]

    def answer(request):
        while is_held:
            time.sleep(0.05)
        return name_by_keywords(request)

    with fake_server(answer) as vendor, Server("--encoder", "none", "--llm", "vllm", "--llm-url", vendor.url) as server:
        server.become().post(as_lines(posts(texts("zoo_cub", 20))))
        server.wait_for(lambda: vendor.requests)
        assert server.post(as_lines(posts(texts("milk_tea", 20), start=20))).json()["accepted"] == 20
        is_held.clear()
        server.wait_for(lambda: server.get("/api/topics", q="事件"))


SUBJECTS = {"#地铁进水#三号线停运": 40, "#奶茶涨价#又贵两块": 30, "#熊猫出生#幼崽平安": 12, "#海鸥夺冠#点球获胜": 20}
METRO, TEA, ZOO, GULLS = 1, 41, 71, 83


@pytest.fixture
def story(tmp_path):
    """Of the first two subjects."""
    groups = (posts([text] * size, start=50 * n) for n, (text, size) in enumerate(SUBJECTS.items()))
    run(tmp_path, in_order(*groups), encoder="none")
    edit(tmp_path, Regroup(TEA, METRO))
    return tmp_path


def edit(directory, *commands):
    with durable_at(directory) as durable:
        for command in commands:
            durable.run_command(command)


def exported(directory, what):
    with database_at(directory) as database:
        return list(Reader(database).export(what))


def test_story_of_several_topics_is_named_first_and_again_only_when_it_has_changed(story):
    whole = {"name": "地铁进水后奶茶涨价", "description": "先停运，后涨价。"}
    outcomes, (request,) = label(story, lambda _: chat_reply(whole), llm_budget=1)
    assert outcomes == {"labelled story": 1, "waiting": 4}
    sent = json.loads(request.json["messages"][1]["content"])
    assert [(part["posts"], part["size"]) for part in sent["developments"]] == [
        ([text], size) for text, size in list(SUBJECTS.items())[:2]
    ]
    first = exported(story, "stories")[0]
    assert (first["label"], first["summary"], first["labelled_by"]) == (*whole.values(), "llm")
    assert label(story, name_by_keywords, llm_budget=1) == ({"waiting": 4}, [])
    assert label(story, name_by_keywords)[0] == {"labelled": 4}
    assert {each["labelled_by"] for each in exported(story, "stories")} == {"llm"}

    edit(story, Regroup(ZOO, METRO))
    assert label(story, name_by_keywords) == ({}, [])
    edit(story, Regroup(GULLS, METRO))
    assert label(story, name_by_keywords)[0] == {"labelled story": 1}
    edit(story, Merge(TEA, ZOO))
    assert "labelled story" not in label(story, name_by_keywords)[0]
    edit(story, Regroup(METRO))
    assert label(story, name_by_keywords)[0] == {"labelled story": 1}
    edit(story, NameStory(METRO, "我的"), Regroup(METRO, is_undo=True))
    assert label(story, name_by_keywords) == ({}, [])
    assert [call["why"] for call in exported(story, "story_labels")] == [
        "new story",
        "topics with 32 posts joined, and topics with 0 left",
        "topics with 0 posts joined, and topics with 40 left",
        "renamed",
    ]


def test_story_that_has_outgrown_its_name_is_due():
    story = {"labelled_by": "llm", "outcome": "labelled", "model": "glm", "sizes_then": Counter({1: 10, 2: 10})}
    due = [labeller.why_story_is_due(story | {"sizes": {1: n, 2: 10}, "posts": n + 10}, "glm") for n in (49, 50)]
    assert due == [None, "grew from 20 to 60 posts"]


def test_reply_about_a_story_is_dropped_if_a_post_was_erased_meanwhile(story):
    (secret,) = posts(["#奶茶涨价#又贵两块 鹈鹕"], start=79)
    run(story, [secret])

    def answer(request):
        if len(vendor.requests) > 1:
            return name_by_keywords(request)
        forget(durable.store, [secret.id], [], durable.run_command)
        return chat_reply({"name": "地铁进水", "description": "鹈鹕"})

    with durable_at(story) as durable, fake_server(answer) as vendor:
        settings = settings_for(story, llm="vllm", llm_url=vendor.url)
        labeller.Labeller(durable.store, Llm(settings), settings).label(most=1)
    calls = exported(story, "story_labels")
    assert [call["outcome"] for call in calls] == ["unanswered", "labelled"] and "鹈鹕" not in str(calls)
