"""The GLMTopic paper's comparison, on a Weibo stream as posted and untagged. Needs the extra `bench`.

    python benchmarks/study.py WEIBO/bench [--cache FOLDER] [--only fused,tracker] [--file untagged]

The folder keeps MiniLM's vectors, and each row's result. With --only, the other rows are shown as they last came out.
"""

import argparse
import gzip
import json
import os
import runpy
import sys
import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

from measure import TINGCHAO, measure, print_table
from study_embeddings import CACHE, CachedTransformer
from tingchao.core.settings import Settings
from tingchao.storage.database import open_database
from tingchao.storage.read.queries import Reader
from tingchao.study import Options, Result, evaluate, fit, read_corpus
from tingchao.study.corpus.vocabulary import Tokenizer, Vocabulary
from tingchao.text.folding import fold

FILES = {"as posted": "posts", "untagged": "posts-untagged"}
LDA_COUNTS = (50, 100, 200, 300, 400)


def bertopic(file, transformer):
    """The package's defaults, with the study's cleaned texts and its words."""
    from bertopic import BERTopic
    from sklearn.feature_extraction.text import CountVectorizer

    documents = read_corpus(file).documents
    texts = [document.text for document in documents]
    tokenize = Tokenizer.for_modelling((), ())
    tokenize.learn_names(texts)
    words = list(map(tokenize, texts))
    known = set(Vocabulary.of(list(map(set, words)), Options()).words)
    model = BERTopic(language="multilingual", vectorizer_model=CountVectorizer(analyzer=str.split))
    model.umap_model.set_params(random_state=0)
    topics, _ = model.fit_transform(
        [" ".join(word for word in own if word in known) for own in words],
        transformer.encode([fold(text).replace("#", " ") for text in texts]),
    )
    keywords = [[word for word, _ in pairs if word in known] for t, pairs in model.get_topics().items() if t >= 0]
    return Result(keywords, {d.id: t if t >= 0 else None for d, t in zip(documents, topics, strict=True)}, texts)


def study(file, transformer, *, is_transformed=False, **options):
    encoder = transformer if is_transformed else None
    return Result.of_study(fit(read_corpus(file), Options(**options), encoder=encoder))


def tracker(file, _):
    with tempfile.TemporaryDirectory() as data:
        measure([*TINGCHAO, "run", file, "--data", data])
        with open_database(Settings(data=data)) as store:
            return Result.of_run(Reader(store))


ROWS = {
    "bertopic": ("BERTopic, MiniLM", bertopic),
    **{f"lda{n}": (f"`lda`, {n}", partial(study, model="lda", topics=n)) for n in LDA_COUNTS},
    "glmtopic": ("`glmtopic`, MiniLM", partial(study, model="glmtopic", is_transformed=True)),
    "glmtopic-static": ("`glmtopic`", partial(study, model="glmtopic")),
    "keynmf": ("`keynmf`", partial(study, model="keynmf")),
    "fused": ("`fused`", partial(study, model="fused")),
    "tracker": ("The tracker", tracker),
}


def cpu_seconds():
    return sum(os.times()[:4])  # children too


def run(row, file, cache):
    """Embedding is timed apart, when it is first done."""
    transformer = CachedTransformer(cache)
    started = cpu_seconds()
    result = ROWS[row][1](file, transformer)
    seconds = cpu_seconds() - started - transformer.seconds_spent
    return {"result": asdict(result), "seconds": seconds, "embedding": transformer.cpu_seconds}


def show(stream, runs):
    truth = json.loads(gzip.decompress((stream / "truth.json.gz").read_bytes()))["posts"]
    b_cubed = runpy.run_path(str(stream.resolve().parent / "score.py"))["b_cubed"]
    results = {row: Result(**one["result"]) for row, one in runs.items()}

    def interval(scores, name, form=".3f"):
        return f"{scores[name]:{form}} ({scores[f'{name}_low']:{form}} to {scores[f'{name}_high']:{form}})"

    rows = [
        [
            ROWS[row][0],
            int(scores["topics"]),
            interval(scores, "c_v"),
            interval(scores, "lead", "+.3f") if "bertopic" in runs and row != "bertopic" else "",
            f"{scores['npmi']:.3f}",
            f"{scores['diversity']:.3f}",
            f"{scores['unassigned']:.0%}",
            f"{scores['keywords_scored']:.0%}",
            f"{b_cubed(truth, results[row].topics)['f1']:.3f}",
            f"{runs[row]['seconds']:.0f}" + (f" + {runs[row]['embedding']:.0f}" if runs[row]["embedding"] else ""),
        ]
        for row, scores in evaluate(results).iterrows()
    ]
    header = "|Topics|c_v|Lead over BERTopic|NPMI|Diversity|Unassigned|Keywords scored|`f1`|CPU seconds + embedding"
    print_table(header.split("|"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stream", type=Path)
    parser.add_argument("--cache", type=Path, default=CACHE)
    parser.add_argument("--only", type=lambda rows: rows.split(","), default=ROWS, help=f"of {','.join(ROWS)}")
    parser.add_argument("--file", choices=FILES)
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    for title in [arguments.file] if arguments.file else FILES:
        file, runs = arguments.stream / f"{FILES[title]}.jsonl.gz", {}
        for row in ROWS:
            kept = arguments.cache / f"{arguments.stream.resolve().name}-{FILES[title]}-{row}.json"
            if row in arguments.only:
                print(f"{title}: {row}", file=sys.stderr)
                kept.write_text(json.dumps(run(row, file, arguments.cache)))
            if kept.exists():
                runs[row] = json.loads(kept.read_text())
        print(f"\n{title.capitalize()}:\n")
        show(arguments.stream, runs)


if __name__ == "__main__":
    main()
