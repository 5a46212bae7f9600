"""A study's themes on a keyword crawl: how many documents have one, and how many themes another seed finds again.

    python benchmarks/study_themes.py WEIBO/covid.jsonl.gz [--topics 30] [--words 李文亮 封城] [--read 10]

With --read, it also prints that many random documents of each theme.
"""

import argparse
from pathlib import Path

from measure import print_table
from tingchao.study import Options, fit, read_corpus
from tingchao.study.stability import best_jaccards

SEEDS = (0, 10, 20, 30)  # far apart, since a study also fits the seeds that follow its own


def where(word, documents):
    names = documents["name"][documents["text"].str.contains(word, regex=False)]
    return f"{(names == names.mode()[0]).sum()} of {len(names)} in {names.mode()[0]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--topics", type=int, default=30)
    parser.add_argument("--words", nargs="*", default=["李文亮", "封城"])
    parser.add_argument("--read", type=int, default=0)
    arguments = parser.parse_args()
    corpus = read_corpus(arguments.file)
    studies = [fit(corpus, Options(topics=arguments.topics, collapse=True, seed=seed)) for seed in SEEDS]
    found, rows = [study.placement().topics[study.is_counted()] for study in studies], []
    for seed, study, own in zip(SEEDS, studies, found, strict=True):
        again = ", ".join(str((best_jaccards(own, other) >= 0.5).sum()) for other in found if other is not own)
        places = [where(word, study.documents[study.is_counted()]) for word in arguments.words]
        rows.append([seed, f"{(own < 0).mean():.0%}", again, study.topics["weak"].map(bool).sum(), *places])
    print_table(["Seed", "Unassigned", "Themes found with each other seed", "Flagged", *arguments.words], rows)
    documents = studies[0].documents[studies[0].is_counted()]
    for topic in studies[0].topics.itertuples() if arguments.read else ():
        print(f"## {topic.Index} {topic.name} ({topic.documents}; {' '.join(topic.keywords)}) {' '.join(topic.weak)}")
        texts = documents["text"][documents["topic"] == topic.Index]
        print(*texts.sample(min(arguments.read, len(texts)), random_state=1), "", sep="\n")


if __name__ == "__main__":
    main()
