"""The whole `tingchao run` beside BERTopic, on one file, one after the other. Needs the `bench` extra.

    python benchmarks/speed.py WEIBO/bench/posts.jsonl.gz

Both have their model downloaded. Numba's cache is warm, except in Tingchao's very first run.
"""

import argparse
import gzip
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from measure import TINGCHAO, Cost, measure, print_table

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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--only-bertopic", choices=["warm-up", "whole"], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only_bertopic:
        return fit_bertopic(arguments.file, arguments.only_bertopic == "warm-up")
    bertopic = [sys.executable, __file__, arguments.file, "--only-bertopic"]
    run = [*TINGCHAO, "run", arguments.file, "--data"]
    with tempfile.TemporaryDirectory() as folder:
        measure([*bertopic, "warm-up"])
        caches = {"NUMBA_CACHE_DIR": f"{folder}/numba"}
        costs = {
            "Tingchao, the very first run": measure([*run, f"{folder}/first"], **caches),
            "Tingchao": median(measure([*run, f"{folder}/{number}"], **caches) for number in range(3)),
            "BERTopic": measure([*bertopic, "whole"], OPENBLAS_NUM_THREADS=str(os.cpu_count())),
        }
    peer = costs["BERTopic"].seconds
    rows = [
        [name, f"{c.seconds:.1f}", f"{peer / c.seconds:.1f}", f"{c.peak_megabytes:,.0f}"] for name, c in costs.items()
    ]
    print_table(["", "Seconds", "Times as fast as BERTopic", "Peak MB"], rows)


if __name__ == "__main__":
    main()
