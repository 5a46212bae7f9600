"""What is particular to one model."""

import sys

import pandas as pd
import pytest

from corpora import ENGLISH, english, posts
from tingchao.errors import InputError
from tingchao.study import Options, Settings, fit


def three_subjects():
    return [english(subject, 3, seed) for subject in ENGLISH for seed in range(40)]


@pytest.mark.parametrize(("phrase", "story"), [("奶茶店用过期原料", "milk_tea"), ("暴雨地铁进水停运", "metro_flood")])
def test_a_seed_phrase_draws_the_topics_to_its_subject(phrase, story):
    def topics_on_the_story(**seed):
        examples = fit(posts(), Options("keynmf", 4, **seed)).topics["examples"]
        return sum(set(posts()["story"][ids]) == {story} for ids in examples)

    assert topics_on_the_story(seed_phrase=phrase) == 4 > 2 >= topics_on_the_story()


@pytest.mark.slow
def test_bic_finds_the_number_of_subjects():
    study = fit(three_subjects(), Options("keynmf"))
    assert len(study.topics) == study.fitted.sweep.chosen == 3
    assert min(study.fitted.sweep.scores) < 3 < max(study.fitted.sweep.scores)


@pytest.mark.slow
def test_an_lda_sweep_keeps_the_most_coherent_count():
    sweep = (study := fit(three_subjects(), Options("lda", [2, 3]))).fitted.sweep
    assert len(study.topics) == 3
    assert sweep.scores[3] > sweep.scores[2]


def test_another_seed_gives_another_sample():
    first, second = (fit(posts(), Options("lda", 12, seed=seed)).topics["keywords"].tolist() for seed in (0, 1))
    assert first != second


def test_the_time_factor_parts_one_subject_into_its_days():
    texts = [english(subject, 3, seed) for subject in ENGLISH for seed in range(60)]
    days = pd.DataFrame({"text": texts, "time": ["2026-03-01 09:00", "2026-04-01 09:00"] * 90})

    def days_in_each_topic(**options):
        documents = fit(days, Options(**options), settings=Settings(encoder="none")).documents
        return set(documents.groupby("topic")["created_at"].nunique())

    assert days_in_each_topic(time_factor=True) == {1}
    assert days_in_each_topic() == {2}


def test_more_topics_than_the_corpus_has_are_a_note_or_an_error():
    assert "and not the 200 asked for" in fit(posts(), Options("fused", 200)).fitted.notes[0]
    with pytest.raises(InputError, match="Ask for at most"):
        fit(posts(), Options("keynmf", 200))


def test_lda_without_its_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    with pytest.raises(InputError, match=r"pip install '\.\[study\]'"):
        fit(posts(), Options("lda"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topics": 1}, "--topics is auto"),
        ({"topics": "30"}, "--topics is auto"),
        ({"topics": [5, 10]}, "Only lda and keynmf"),
        ({"seed_phrase": "口罩"}, "needs --model keynmf"),
        ({"max_df": 50}, "--max-df is a share"),
        ({"summarize": True}, "needs an LLM"),
        ({"time_factor": True}, "needs times"),
        ({"model": "keynmf"}, "needs an encoder"),
    ],
)
def test_options_that_cannot_be_used_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit(three_subjects(), Options(**options), settings=Settings(encoder="none"))
