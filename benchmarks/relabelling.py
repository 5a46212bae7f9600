"""LLM calls on a stream, beside relabelling every live topic at every refit. A local fake answers them.

    python benchmarks/relabelling.py WEIBO/bench/posts.jsonl.gz

The labeller runs at each refit and at the end, with no budget. Whether a topic has changed materially is judged apart
from it: by the cosine between the character bigrams of its posts when it was last labelled, and of all its posts now.
"""

import argparse
import math
import tempfile
from collections import Counter, defaultdict

from measure import print_table
from rigs.fake_http import fake_server, name_by_keywords
from stores import durable_at, settings_for
from streams import in_order
from tingchao.core.batch import Batch
from tingchao.ingest.files import read_file
from tingchao.models.llm.client import Llm
from tingchao.storage.read.queries import Reader
from tingchao.stream.labeller import Labeller
from tingchao.stream.replay import BATCH_POSTS
from tingchao.text.folding import abridge, fold, terms

MATERIAL_COSINE = 0.7


def cosine(a, b):
    return sum(a[term] * b[term] for term in a) / (math.hypot(*a.values()) * math.hypot(*b.values()) or 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    posts = in_order(read_file(parser.parse_args().file))
    bigrams = {post.id: set(terms(fold(abridge(post.text)))) for post in posts}
    counts, labelled_as, stalest = Counter(), {}, 1
    with (
        tempfile.TemporaryDirectory() as folder,
        durable_at(folder) as durable,
        fake_server(name_by_keywords) as vendor,
    ):
        settings, reader = settings_for(folder, llm="vllm", llm_url=vendor.url, llm_budget=0), Reader(durable.store)
        labeller, tracker, seen = Labeller(durable.store, Llm(settings), settings), durable.tracker, 0
        for start in range(0, len(posts), BATCH_POSTS):
            durable.place(Batch.of(posts[start : start + BATCH_POSTS]))
            if lane := tracker.lane_to_refit():
                durable.apply(tracker.plan_refit(lane)())
                counts["Refits"] += 1
                counts["Live topics, summed over refits"] += sum(
                    t.is_listed and not t.has_ended for t in tracker.state.present.registry.topics.values()
                )
            elif start + BATCH_POSTS < len(posts):
                continue
            durable.commit()
            labeller.label()
            now = defaultdict(Counter)
            for assignment in reader.export("assignments"):
                now[assignment["topic"]].update(bigrams[assignment["id"]])
            calls = list(reader.export("labels"))
            called, seen = {call["topic"] for call in calls[seen:]}, len(calls)
            changed = {t for t, was in labelled_as.items() if t in now and cosine(was, now[t]) < MATERIAL_COSINE}
            counts["Changed materially"] += len(changed)
            counts["Changed materially, and not relabelled"] += len(changed - called)
            left = (cosine(was, now[t]) for t, was in labelled_as.items() if t in now and t not in called)
            stalest = min([stalest, *left])
            labelled_as |= {topic: now[topic] for topic in called}
        counts["Calls"] = len(vendor.requests)
        counts["Calls for new topics"] = sum(call["why"] == "new topic" for call in calls)
    saved = 1 - counts["Calls"] / counts["Live topics, summed over refits"]
    rows = [[name, f"{count:,}"] for name, count in counts.items()]
    print_table(["", ""], [*rows, ["Lowest cosine left unlabelled", f"{stalest:.2f}"], ["Fewer calls", f"{saved:.1%}"]])


if __name__ == "__main__":
    main()
