import random

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import CoherenceModel

from corpora import ENGLISH, english
from tingchao.errors import InputError
from tingchao.study import Result, evaluate
from tingchao.study.methods.coherence import Coherence

TEXTS = [english(subject, 2, seed) for subject in ENGLISH for seed in range(30)]
WORDS = [words.split() for words in ENGLISH.values()]


@pytest.mark.parametrize(("ours", "theirs"), [("c_v", "c_v"), ("npmi", "c_npmi")])
def test_coherence_is_gensims(ours, theirs):
    rng, words = random.Random(0), [f"w{n}" for n in range(300)]
    lengths = [1, 9, 10, 11, 109, 110, 111, 400, *range(2, 60)]
    texts = [rng.choices(words, [1 / rank for rank in range(1, 301)], k=length) for length in lengths]
    scorer = Coherence(texts)
    topics = [words[:10], *(rng.sample(sorted(scorer.vocabulary), size) for size in (2, 5, 10, 10))]
    reference = CoherenceModel(topics=topics, texts=texts, dictionary=Dictionary(texts), coherence=theirs, processes=1)
    assert np.allclose(list(map(getattr(scorer, ours), topics)), reference.get_coherence_per_topic(), atol=1e-6)


def test_true_topics_lead_shuffled_ones_beyond_the_interval():
    mixed = [[words[(3 * n + m) % 12] for m in range(3) for words in WORDS] for n in range(4)]
    scores = evaluate({"mixed": Result(mixed, {"a": 0}, TEXTS), "true": Result(WORDS, {"a": 0}, [])})
    true = scores.loc["true"]
    assert 0 < true["lead_low"] <= true["lead"] <= true["lead_high"]
    assert true["lead"] == pytest.approx(true["c_v"] - scores["c_v"]["mixed"])
    assert true["npmi_low"] > scores["npmi_high"]["mixed"]


def test_figures_worked_out_by_hand():
    keywords = [["wheat", "soil", "unheard"], ["wheat", "judge"]]
    result = Result(keywords, {"a": 1, "b": 1, "c": 1, "d": None, "e": None}, TEXTS)
    scores = evaluate({"x": result}, {"a": "甲", "b": "甲", "c": "乙", "d": "乙", "e": None, "absent": "丙"}).loc["x"]
    expected = {"diversity": 4 / 5, "unassigned": 2 / 5, "keywords_scored": 4 / 20, "labelled": 4}
    expected |= {"precision": 2 / 3, "recall": 3 / 4, "f1": 12 / 17, "ari": 0}
    assert dict(scores[list(expected)]) == pytest.approx(expected)
    with pytest.raises(InputError, match="Its ids are like 'a', the labels' '7'"):
        evaluate({"x": result}, {7: "甲"})
