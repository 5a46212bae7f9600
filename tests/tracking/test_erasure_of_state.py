"""The Tracker's state after an Erase entry. tests/storage/test_erasure.py scans what is stored."""

from datetime import timedelta

import numpy as np
import pytest

from streams import DAY, START, Run, annotated, in_order, posts, texts
from tingchao.core.batch import Batch
from tingchao.core.entries import Erase
from tingchao.core.packing import pack
from tingchao.text.terms import TERM_SHIFT
from tingchao.tracking.new_posts import NewPosts
from traces import hashed, parts_of, vector_of, written

pytestmark = pytest.mark.slow

NAME = "纸灯_962"
METHODS = ["fused", "glmtopic"]


def erasing(gone):
    ids = [post.id for post in gone]
    return Erase(ids, anonymous=ids, authors=[gone[0].author_key])


def tracked(method):
    """The author has a topic of their own that has ended, and posts in a large one that is live."""
    ended = posts(["#鹈鹕巷保险柜#鹈鹕巷保险柜就在那里"] * 14, author=NAME)
    lively = posts(["地铁进水了，犀牛桥"] * 2, start=2 * DAY, author=NAME)
    others = in_order(
        posts(texts("zoo_cub", 40)),
        *(posts(texts(story, 60), start=2 * DAY + 3) for story in ("metro_flood", "zoo_cub")),
    )
    run = Run(method=method)
    run.registry.min_authors = 1
    run.feed(in_order(ended, lively, others))
    run.refit()
    run.feed([])
    assert method == "glmtopic" or run.registry.topics[run.main_topic(ended)].has_ended  # only a refit finds its topics
    return run, ended + lively


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("by_age", [False, True])
def test_words_vectors_and_key_leave_the_checkpoint_and_tracking_goes_on(method, by_age):
    run, gone = tracked(method)
    traces = [*written("鹈鹕", "犀牛"), *hashed(NAME), vector_of(gone[0]), vector_of(gone[-1])]
    assert sum(trace in pack(run.tracker.state) for trace in traces) >= 5
    authors = {topic.id: topic.authors for topic in run.registry.topics.values()}
    if by_age:  # which keeps labels and keywords
        traces = traces[6:]
    run.apply(Erase(before=(START + timedelta(days=2, minutes=2)).timestamp()) if by_age else erasing(gone))
    run.feed([])
    state = pack(run.tracker.state)
    assert [trace for trace in [*traces, "就在那里".encode()] if trace in state] == []
    assert {topic.id: topic.authors for topic in run.registry.topics.values()} == authors
    earlier = posts(texts("metro_flood", 15, skip=60), start=2 * DAY + 70)
    run.feed(earlier)
    assert run.registry.topics[run.main_topic(earlier, 0.5)].size > 25
    run.refit()


@pytest.mark.parametrize("by_age", [False, True])
def test_fused_keeps_no_term_tag_or_sum_of_the_posts(by_age):
    run, gone = tracked("fused")
    ((method, _),), (unseen,) = parts_of(run.tracker), posts(["鹈鹕巷保险柜 犀牛桥"])
    terms = annotated([unseen], run.encoder).ragged("terms")[0] >> TERM_SHIFT
    prior, postings = parts_of(Run().tracker)[0][0].weighting.rarity.counts, method.exemplars.postings
    tag = method.exemplars.records["tags"][method.exemplars.slots(run.main_topic(gone[:14]))[0], 0]
    method.announced_tags[int(tag)] = None

    def kept():
        return [
            bool((method.weighting.rarity.counts[terms] != prior[terms]).any()),
            bool(postings[terms % len(postings)].any()),
            bool(np.isin(method.exemplars.records["terms"] >> TERM_SHIFT, terms).any()),
            bool(np.isin(method.weighting.hashtags["bodies"] >> TERM_SHIFT, terms).any()),
            tag in method.weighting.hashtags["key"],
            tag in method.announced_tags,
            not np.allclose(method.whitening.mean, others.mean(axis=0, dtype=float), atol=1e-6),
        ]

    before = (START + timedelta(days=2, minutes=2)).timestamp() * by_age
    logged = Batch.concat([entry.batch for entry in run.log if isinstance(entry, NewPosts)])
    is_other = (logged.array("author_key") != gone[0].author_key) & (logged.array("time") >= before)
    others = logged.matrix("vector")[is_other & np.array(list(map(bool, logged["terms"])))]
    assert all(kept())
    run.apply(Erase(before=before) if by_age else erasing(gone))
    assert not any(kept())


def test_glmtopic_keeps_no_centre_or_mean_of_the_posts():
    run, gone = tracked("glmtopic")
    ((method, _),), own = parts_of(run.tracker), run.main_topic(gone[:14])
    before = method.centres[own]
    run.apply(erasing(gone))
    slots = [slot for slot, topic in enumerate(method.topics) if topic == own]
    others, rest = [method.members[slot] for slot in slots], method.vectors[slots]
    assert not np.allclose(method.centres[own], before, atol=1e-3)
    assert np.allclose(method.centres[own], np.mean(rest, axis=0, dtype=float), atol=1e-6)
    fitted = method.model.proposal
    assert np.allclose(fitted.whitening.mean, fitted.vectors.mean(axis=0, dtype=float), atol=1e-6)
    run.apply(Erase([member.id for member in others]))
    assert own not in method.centres
    run.feed(posts(texts("zoo_cub", 10, skip=60), start=2 * DAY + 70))
    run.refit()


@pytest.mark.parametrize("method", METHODS)
def test_posts_of_the_history_lane_and_those_that_wait_go_too(method):
    run = Run(posts(texts("zoo_cub", 40), start=30 * DAY), method=method)
    gone = [*posts(["鹈鹕巷保险柜密码"], author=NAME), *posts(["犀牛桥的钥匙"], start=90 * DAY, author=NAME)]
    run.feed(gone)
    traces = [*written("鹈鹕", "犀牛")[::3], hashed(NAME)[1], *map(vector_of, gone)]
    assert len(parts_of(run.tracker)) == 2
    assert all(trace in pack(run.tracker.state) for trace in traces)
    run.apply(erasing(gone))
    assert not any(trace in pack(run.tracker.state) for trace in traces)


def test_author_who_is_only_counted_in_a_topic_is_still_counted():
    stream = posts(["#东桥封闭#还在绕行"] * 300)
    run = Run(stream, encoder_name="none")
    topic = run.registry.topics[run.main_topic(stream)]
    held = {member.id for member in (topic.first, *topic.held)}
    gone, authors = next(p for p in stream if p.author_key in topic.earlier_authors and p.id not in held), topic.authors
    run.apply(erasing([gone]))
    assert gone.author_key not in topic.earlier_authors
    assert topic.authors == authors
