"""The whole `tingchao run` beside BERTopic, on one file, one after the other. Needs the `bench` extra.

    python benchmarks/speed.py WEIBO/bench/posts.jsonl.gz

Both start with their model downloaded and numba's cache warm.
"""

import argparse
import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

from measure import TINGCHAO, measure, print_table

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
        measure([*TINGCHAO, "demo", "--data", f"{folder}/demo"])
        costs = {
            "Tingchao": measure([*run, f"{folder}/data"]),
            "BERTopic": measure([*bertopic, "whole"], OPENBLAS_NUM_THREADS=str(os.cpu_count())),
        }
    peer = costs["BERTopic"].seconds
    rows = [
        [name, f"{c.seconds:.0f}", f"{c.seconds / peer:.3f}", f"{c.peak_megabytes:,.0f}"] for name, c in costs.items()
    ]
    print_table(["", "Seconds", "Share of BERTopic's time", "Peak MB"], rows)


if __name__ == "__main__":
    main()
