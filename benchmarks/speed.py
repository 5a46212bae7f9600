"""The whole `tingchao run` beside release 0.1.0, one after the other, and beside BERTopic if that is asked for.

    python benchmarks/speed.py WEIBO/bench [--bertopic]

The models are downloaded already. Numba's cache is warm, except in the very first runs. It leaves the data that the
other scripts read in .bench. BERTopic needs the `bench` extra, and a quarter of an hour.
"""

import argparse
import gzip
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from measure import TINGCHAO, Cost, measure, print_table, release
from volume import KEPT, full_volume

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def fit_bertopic(file, is_warm_up):
    """BERTopic's defaults for Chinese: its multilingual model, and jieba for words."""
    import jieba
    from bertopic import BERTopic
    from sklearn.feature_extraction.text import CountVectorizer

    with gzip.open(file, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    if is_warm_up:  # enough posts to compile UMAP's search of large inputs
        texts = [text[:16] for text in texts[:4200]]
    words = CountVectorizer(tokenizer=jieba.lcut, token_pattern=None)
    BERTopic(language="multilingual", embedding_model=MODEL, vectorizer_model=words).fit(texts)


def median(costs):
    costs = list(costs)
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_megabytes for cost in costs))


def costs_of(file, full, places, environment):
    """`places` are the data directories for the two files."""

    def run(posts, data):
        shutil.rmtree(data, ignore_errors=True)
        return measure([*TINGCHAO, "run", posts, "--data", data], **environment, NUMBA_CACHE_DIR=cache)

    with tempfile.TemporaryDirectory() as cache:
        return {
            "The bench file, the very first run": run(file, places[0]),
            "The bench file": median(run(file, places[0]) for _ in range(3)),
            "The full-volume file": run(full, places[1]),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--bertopic", action="store_true")
    parser.add_argument("--only-bertopic", choices=["warm-up", "whole"], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    file = arguments.folder / "posts.jsonl.gz"
    if arguments.only_bertopic:
        return fit_bertopic(file, arguments.only_bertopic == "warm-up")
    full, before = full_volume(arguments.folder), release()
    now = costs_of(file, full, [KEPT / "bench", KEPT / "full"], {})
    with tempfile.TemporaryDirectory() as folder:
        then = costs_of(file, full, [Path(folder, "data")] * 2, before)
    pairs = [(name, now[name], then[name]) for name in now]
    if arguments.bertopic:
        bertopic = [sys.executable, __file__, arguments.folder, "--only-bertopic"]
        measure([*bertopic, "warm-up"])
        peer = measure([*bertopic, "whole"], OPENBLAS_NUM_THREADS=str(os.cpu_count()))
        pairs.append(("The bench file, against BERTopic", now["The bench file"], peer))
    rows = [
        [
            name,
            *(f"{cost.seconds:.1f} s, {cost.peak_megabytes:,.0f} MB" for cost in (own, other)),
            f"{other.seconds / own.seconds:.2f}",
        ]
        for name, own, other in pairs
    ]
    print_table(["", "Now", "Release 0.1.0", "Times as fast"], rows)


if __name__ == "__main__":
    main()
