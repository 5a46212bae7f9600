"""Our transformer path beside stock sentence-transformers, with MiniLM. Needs the extra `transformers`.

python benchmarks/transformer.py WEIBO/bench/posts.jsonl.gz     # speed, on 2,000 posts
python benchmarks/transformer.py WEIBO/bench --f1               # 10,000 untagged posts, tracked with each one's vectors
"""

import argparse
import time
from pathlib import Path

from sentence_transformers import SentenceTransformer

from measure import print_table
from scoring import Stream
from streams import Run
from study_embeddings import CACHE, CachedTransformer
from tingchao.ingest.files import read_file
from tingchao.models.encoders import STATIC_MODEL, load_encoder

POSTS, AT_ONCE = 2000, 600  # as `run` gives them
TRACKED = 10_000


def rate(encode, texts, at_once):
    encode(texts[:32])
    started = time.perf_counter()
    for start in range(0, len(texts), at_once):
        encode(texts[start : start + at_once])
    return len(texts) / (time.perf_counter() - started)


def print_f1(stream, encoders):
    posts = stream.files[-1][:TRACKED]
    stream.truth["posts"] = {post.id: stream.truth["posts"][post.id] for post in posts}
    scores = {name: stream.score_run(posts, Run(posts, transformer=encoder)) for name, encoder in encoders.items()}
    print_table(["", "`f1`"], [[name, f"{figures['f1']:.3f}"] for name, figures in scores.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("posts", type=Path)
    parser.add_argument("--f1", action="store_true")
    parser.add_argument("--cache", type=Path, default=CACHE)
    parser.add_argument("--stock-rate-to", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.f1:
        encoder = load_encoder(STATIC_MODEL)
        encoders = {"Stock": CachedTransformer(arguments.cache), f"Ours, {encoder.precision}": encoder}
        return print_f1(Stream(arguments.posts), encoders)
    texts = [post.text for post in read_file(str(arguments.posts))][:POSTS]
    stock = rate(SentenceTransformer(STATIC_MODEL).encode, texts, POSTS)
    if arguments.stock_rate_to:
        return arguments.stock_rate_to.write_text(str(stock))
    encoder = load_encoder(STATIC_MODEL)
    ours = rate(encoder.encode, texts, AT_ONCE)
    rows = [["Stock", f"{stock:.0f}", 1], [f"Ours, {encoder.precision}", f"{ours:.0f}", f"{ours / stock:.2f}"]]
    return print_table(["", "Posts/s", "Ratio"], rows)


if __name__ == "__main__":
    main()
