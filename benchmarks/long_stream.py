"""Cost per post and memory over a long stream, tenth by tenth, storage and refits included.

    python benchmarks/long_stream.py WEIBO/bench/posts.jsonl.gz [--posts 200000]

The file is repeated on later and later days. Each lap swaps its Chinese characters for others of similar frequency,
so that no text, topic or word comes twice and no cache can skip work.
"""

import argparse
import random
import resource
import tempfile
import time
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from itertools import count, islice, pairwise

from measure import megabytes, print_table
from stores import ledger_at
from tingchao.ingest.files import read_file
from tingchao.post import Post
from tingchao.stream.replay import replay

SWAP_RANGE = 20


def laps(posts):
    characters = [c for c, _ in Counter("".join(p.text for p in posts)).most_common() if "一" <= c <= "鿿"]
    ranges = [characters[start : start + SWAP_RANGE] for start in range(0, len(characters), SWAP_RANGE)]
    span = timedelta(days=(posts[-1].created_at - posts[0].created_at).days + 1)
    for lap in count():
        rng = random.Random(lap)
        swap = {ord(a): b for group in ranges for a, b in zip(group, rng.sample(group, len(group)), strict=True)}
        for post in posts:
            text = post.text.translate(swap)
            yield replace(post, id=f"{lap}{post.id}", created_at=post.created_at + lap * span, text=text, raw_text=text)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--posts", type=int, default=200_000)
    arguments = parser.parse_args()
    posts = [post for post in read_file(arguments.file) if isinstance(post, Post)]
    marks = [(0, time.perf_counter(), 0)]

    def report(progress):
        if progress.new >= len(marks) * arguments.posts / 10:
            peak = megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
            marks.append((progress.new, time.perf_counter(), peak))

    with tempfile.TemporaryDirectory() as folder, ledger_at(folder) as ledger:
        replay(islice(laps(posts), arguments.posts), [], ledger, report)
    costs = [1000 * (end[1] - start[1]) / (end[0] - start[0]) for start, end in pairwise(marks)]
    rows = [
        [f"{done:,}", f"{cost:.2f}", f"{cost / costs[1]:.2f}", f"{peak:,.0f}"]
        for (done, _, peak), cost in zip(marks[1:], costs, strict=True)
    ]
    print_table(["Posts", "ms a post", "Against the second tenth", "Peak MB so far"], rows)


if __name__ == "__main__":
    main()
