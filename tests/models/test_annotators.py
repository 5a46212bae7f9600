"""What every annotator owes: one suite, run on each of `standard_annotators` and on the watches' own."""

import pytest

from streams import encoder, posts, segmenter, texts
from tingchao.core.batch import Batch
from tingchao.core.packing import pack, unpack
from tingchao.core.watch import Watch
from tingchao.models.annotators import WatchRelevance, annotate, standard_annotators
from tingchao.models.relevance import Relevance

ODD = ["", "😀", "哈哈哈", "#只有话题#", "繁體字的颱風", "plain English", "长" * 5000, "'); DROP TABLE --\0"]
POSTS = posts([*texts("metro_flood", 12), "加微信 abc123 下单", *ODD])


def annotators(model):
    watches = [Watch("地铁", phrase="地铁停运"), Watch("风", words=["台风"])]
    return [*standard_annotators(model), WatchRelevance(Relevance(model, segmenter()), watches)]


@pytest.fixture(params=[type(annotator).__name__ for annotator in standard_annotators(None)] + ["WatchRelevance"])
def added(request):
    """A function from posts to the columns that this annotator adds, after those before it."""
    chain = annotators(encoder("static"))
    place = [type(annotator).__name__ for annotator in chain].index(request.param)

    def columns(group):
        before = annotate(Batch.of(group), chain[:place])
        found = chain[place].annotate(before)
        assert set(found) == set(chain[place].columns)
        assert not set(found) & set(before.names)
        return before.with_columns(**found).select(found)

    return columns


def test_every_post_gets_a_value_and_they_are_not_all_the_same(added):
    columns = added(POSTS)
    assert len(columns) == len(POSTS)
    assert all(len(set(map(repr, columns[name]))) > 1 for name in columns.names)


def test_values_depend_only_on_the_post(added):
    together = added(POSTS).arrow.to_pylist()
    assert [added([post]).arrow.to_pylist()[0] for post in POSTS] == together
    assert added(POSTS[::-1]).arrow.to_pylist() == together[::-1]


def test_types_are_the_same_for_any_batch_even_an_empty_one(added):
    assert added([]).arrow.schema == added(POSTS[-8:-7]).arrow.schema == added(POSTS).arrow.schema


def test_columns_survive_the_way_from_an_encoder(added):
    assert unpack(pack(added(POSTS)), Batch).arrow == added(POSTS).arrow


def test_columns_that_are_there_are_not_worked_out_again():
    batch = Batch.of(POSTS[:1]).with_columns(excerpt=["另一段"])
    assert annotate(batch, annotators(encoder("none")))["excerpt"] == ["另一段"]
