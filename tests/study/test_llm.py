import json
from pathlib import Path

import pytest

from corpora import ENGLISH, english, posts
from rigs.fake_http import chat_reply, fake_server, name_by_keywords
from tingchao.errors import TingchaoError
from tingchao.study import Options, Settings, Study, fit

TEXTS = [f"{english(subject, 2, seed)} Subscribe newsletter." for subject in ENGLISH for seed in range(15)]
SUMMARIZED = Options("lda", 3, summarize=True, prompt="List the claims.", max_df=1)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr("tingchao.models.llm.retry.RETRY_SECONDS", (0,))


def asking(server, **more):
    return Settings(llm_url=server.url, llm_model="m", **more)


def text_in(request):
    return json.loads(request.json["messages"][1]["content"]).get("text")


def summarize(request):
    """The first two sentences; and nothing that could name a topic."""
    return chat_reply({"points": text_in(request).split(". ")[:2]} if text_in(request) else {})


def test_key_points_are_modelled_and_map_back_to_their_documents():
    def answer(request):
        special = {TEXTS[0]: chat_reply("", "sensitive"), TEXTS[1]: chat_reply({"points": []})}
        return special.get(text_in(request)) or summarize(request)

    with fake_server(answer) as server:
        study = fit(TEXTS, SUMMARIZED, settings=asking(server))
        study.save("out", svg=False)
        placed = Study.load("out", settings=asking(server)).predict([english("law", 3, 99)])
    assert server.requests[0].json["messages"][0]["content"].startswith("List the claims.")
    assert text_in(server.requests[-1]) == english("law", 3, 99)
    assert placed["topic"].iloc[0] == study.documents["topic"]["44"]
    assert "newsletter" not in study.fitted.vocabulary.words
    assert study.passages.query("document == '2'")["text"].tolist() == TEXTS[2].split(". ")[:2]
    assert study.documents["text"]["0"] == TEXTS[0]
    assert "no usable summary of 1 " in study.fitted.notes[0]
    assert [(left.kind, left.where) for left in study.fitted.corpus.excluded] == [("no key points", "1")]


def test_summarizing_resumes_and_asks_nothing_twice():
    with fake_server(lambda request: (503, {}) if text_in(request) in TEXTS[20:] else summarize(request)) as server:
        with pytest.raises(TingchaoError, match="Run this again"):
            fit(TEXTS, SUMMARIZED, settings=asking(server), llm_cache="cache.jsonl")
        with Path("cache.jsonl").open("a") as cache:
            cache.write('\n{"cut short by a kill')
        server.answer, server.requests[:] = summarize, []
        fit(TEXTS, SUMMARIZED, settings=asking(server), llm_cache="cache.jsonl")
        assert sorted(filter(None, map(text_in, server.requests))) == sorted(TEXTS[20:])
        server.requests.clear()
        fit(TEXTS, SUMMARIZED, settings=asking(server), llm_cache="cache.jsonl")
        assert not server.requests


def test_the_llm_names_the_largest_topics_within_its_budget():
    with fake_server(name_by_keywords) as server:
        study = fit(posts(), Options("lda", 4), settings=asking(server, llm_budget=3))
    assert [by == "llm" for by in study.topics["named_by"]] == [True, True, True, False]
    assert study.topics["name"][1].endswith("事件")
    assert study.topics["description"][1].startswith("关于")
    assert "--llm-budget 0" in study.fitted.notes[0]


def test_an_llm_that_is_down_costs_only_its_names():
    with fake_server(lambda _: (503, {})) as server:
        study = fit(posts(), Options("lda", 4), settings=asking(server))
    assert study.topics["name"].all()
    assert "did not name 4 of 4" in study.fitted.notes[0]
