"""Scores the default emotion model beside SnowNLP, and times both on the same texts.

python benchmarks/emotion.py EMOTION
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from snownlp import SnowNLP

from measure import TINGCHAO, exported, measure, print_table
from tingchao.models.emotion.judging import decide, judged_words
from tingchao.models.emotion.network import fitted_network

SETS = ("usual-eval", "virus-eval", "hot-searches")
FIGURES = ("macro_f1", "negative_f1", "share_error")
BATCH = 200  # as in `run`


def judge_ours(texts):
    network = fitted_network()
    for start in range(0, len(texts), BATCH):
        decide(network.chances(list(map(judged_words, texts[start : start + BATCH]))), network.labels)


def judge_with_snownlp(texts):
    """It gives one chance of being positive, which is cut into thirds."""
    chances = (SnowNLP(text or " ").sentiments for text in texts)
    return ["negative" if chance < 1 / 3 else "positive" if chance > 2 / 3 else "neutral" for chance in chances]


def timed(judge, texts):
    judge(texts[:BATCH])
    started = time.process_time()
    return judge(texts), time.process_time() - started


def scored(labelled, posts):
    with tempfile.NamedTemporaryFile() as file:
        file.write(posts)
        file.flush()
        scores = json.loads(
            subprocess.check_output([sys.executable, labelled.with_name("score.py"), labelled, file.name])
        )
    return [scores[figure] for figure in FIGURES]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder, rows = parser.parse_args().folder, []
    for labelled in (folder / f"{name}.jsonl.gz" for name in SETS):
        records = [json.loads(line) for line in gzip.decompress(labelled.read_bytes()).splitlines()]
        with tempfile.TemporaryDirectory() as data:
            measure([*TINGCHAO, "run", labelled, "--data", data, "--encoder", "none"])
            ours = scored(labelled, exported(data, "posts"))
        texts = [record["text"] for record in records]
        (tones, slow), (_, fast) = timed(judge_with_snownlp, texts), timed(judge_ours, texts)
        lines = (
            json.dumps({"id": record["id"], "tone": tone}) + "\n" for record, tone in zip(records, tones, strict=True)
        )
        theirs = scored(labelled, "".join(lines).encode())
        theirs[0] = theirs[0] if "true_tone" in records[0] else "–"  # it knows no emotions
        cells = (f"{own} ({other})" for own, other in zip(ours, theirs, strict=True))
        rows.append(
            [f"`{labelled.name.partition('.')[0]}`", *cells, f"{1e6 * fast / len(texts):.0f}", f"{slow / fast:.0f}"]
        )
    print_table(["", *(f"`{figure}`" for figure in FIGURES), "µs a post", "Times as fast"], rows)


if __name__ == "__main__":
    main()
