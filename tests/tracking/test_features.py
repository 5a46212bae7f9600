"""The shipped networks were fitted on these features. After changing one, refit them (training/) and renew the file:

python tests/tracking/test_features.py
"""

import json
import sys
from importlib.resources import files
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1]))

from streams import Run, in_order, posts, texts
from tingchao.models.whitening import Whitening
from tingchao.tracking.placement.features import FEATURES
from tingchao.tracking.placement.readiness import READINESS, readiness_of
from tingchao.tracking.placement.sameness import SAMENESS, sameness_of
from tingchao.tracking.placement.turns import TURN, turn_features
from tingchao.tracking.scorer import FeatureSet, Scorer

REFERENCE = Path(__file__).with_name("features.json")


def measured():
    """For each network, each feature's values by name."""
    stories = [posts(texts(story, 40), every=3 + n) for n, story in enumerate(("metro_flood", "milk_tea", "zoo_cub"))]
    stream = in_order(*stories, posts(texts(None, 50), every=4), posts(texts("milk_tea", 6, 60), author="甲", every=30))
    run = Run(stream[:60])
    method = run.lane.method
    method.whitening = Whitening.fit(method.raw_vectors[: method.raw_count])
    run.feed(stream[60:])
    exemplars, now = method.exemplars, run.registry.now
    topics = [run.registry.topics[run.main_topic(story, share=0.5)] for story in stories]
    slots = [slot for topic in topics for slot in exemplars.slots(topic.id)[::11]]
    compared = [method.compared(topic, [other for other in topics if other is not topic]) for topic in topics]
    rows = {
        "sameness": (SAMENESS, [row for comparison in compared for row in sameness_of(comparison, exemplars)]),
        "placement": (FEATURES, [row for each in exemplars.compare(slots, [topics[1].id]) for row in each]),
        "turn": (TURN, [turn_features(topic, now, exemplars)[0] for topic in topics]),
        "readiness": (
            READINESS,
            [
                readiness_of(comparison, 0.25, now, exemplars, announced, method.shown_tags)[0]
                for comparison in compared
                for announced in ({}, method.announced_tags)
            ],
        ),
    }
    return {
        network: {name: [round(float(row[place]), 4) for row in found] for place, name in enumerate(names.directions)}
        for network, (names, found) in rows.items()
    }


def test_features_are_those_that_the_networks_were_fitted_on():
    expected = json.loads(REFERENCE.read_bytes())
    for network, features in measured().items():
        assert features.keys() == expected[network].keys()
        for name, values in features.items():
            assert values == pytest.approx(expected[network][name], abs=0.01), f"{network}: {name}"


@pytest.mark.parametrize("network", ["scorer", "sameness", "turn", "readiness"])
def test_each_network_records_its_fit_and_beats_a_guess(network):
    fitted = json.loads(files("tingchao.tracking.placement").joinpath(f"{network}.json").read_bytes())["fitted"]
    assert (Path(__file__).parents[2] / fitted["script"]).is_file()
    assert "tuning" in fitted["data"]
    assert fitted["score_on_the_tuning_files"]["brier"] < fitted["score_on_the_tuning_files"]["brier_of_the_mean"]


def test_order_of_the_features_makes_no_difference():
    backwards = FeatureSet("new_terms", **dict(reversed(TURN.directions.items())))
    for gate in (0.0, 0.4):
        values = {name: number / 20 for number, name in enumerate(TURN.directions)} | {"new_terms": gate}
        scores = [
            Scorer.load("placement/turn.json", features)(features.row(**values))[0] for features in (TURN, backwards)
        ]
        assert scores[0] == pytest.approx(scores[1])
        assert (scores[0] > 0) == (gate > 0)


if __name__ == "__main__":
    REFERENCE.write_text(json.dumps(measured()).replace("], ", "],\n").replace("}, ", "},\n") + "\n")
