"""Tingchao beside its peers, on the three files of a Weibo stream. Needs the extra `bench`.

    python benchmarks/peers.py WEIBO/bench [--cache FOLDER]

The folder keeps MiniLM's vectors. A peer without alerts of its own raises one at a group's fifth post in two hours.
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from river.cluster import TextClust
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from scoring import Stream, print_figures
from streams import Run, encoder, segmenter
from study_embeddings import CACHE, CachedTransformer
from tingchao.core.time import DAY, HOUR
from tingchao.models.whitening import Whitening
from tingchao.text.folding import abridge, fold, hashtags, terms
from tingchao.text.word_table import dictionary_table

CHUNK = 3000  # posts for each step of BERTopic's online modes
CLUSTERS = 700  # `partial_fit` must be told, and this is about right
RADIUS, FADING = 0.8, 0.002  # TextClust's; within 0.005 of the best f1 of seven on the start of the tuning stream
THRESHOLDS = (0.1, 0.2, 0.3, 0.4)


def spaced(posts):
    return [dictionary_table().cut(fold(post.text)) for post in posts]


def vectors_of(posts, transformer):
    return transformer.encode([fold(post.text).replace("#", " ") for post in posts])


def times_of(posts):
    return np.array([post.created_at.timestamp() for post in posts])


def chunks(posts, transformer):
    texts, vectors = spaced(posts), vectors_of(posts, transformer)
    return [
        (texts[part[0] : part[-1] + 1], vectors[part])
        for part in np.array_split(range(len(posts)), len(posts) // CHUNK)
    ]


def without_outliers(topics):
    return [topic if topic >= 0 else None for topic in map(int, topics)]


def streamed(stream, posts, topics):
    """Scores a peer that never revises."""
    groups, alerts = defaultdict(list), {}
    for post, time, topic in zip(posts, times_of(posts), topics, strict=True):
        groups[topic] = recent = [*groups[topic][-4:], (time, post.id)]
        if topic is not None and len(recent) == 5 and time - recent[0][0] <= 2 * HOUR:
            alerts.setdefault(topic, (time, [post_id for _, post_id in recent]))
    return stream.score(posts, topics, topics, list(alerts.values()))


def fitted_bertopic(texts, vectors):
    from bertopic import BERTopic

    model = BERTopic(language="multilingual", vectorizer_model=CountVectorizer())
    model.umap_model.set_params(random_state=0)
    return model.fit(texts, vectors)


def bertopic_whole(stream, posts, transformer):
    return stream.score(posts, without_outliers(fitted_bertopic(spaced(posts), vectors_of(posts, transformer)).topics_))


def bertopic_partial_fit(stream, posts, transformer):
    """As its manual sets it up, but with 50 components in place of 5, which cannot hold so many clusters."""
    from bertopic import BERTopic
    from bertopic.vectorizers import OnlineCountVectorizer
    from sklearn.cluster import MiniBatchKMeans
    from sklearn.decomposition import IncrementalPCA

    model = BERTopic(
        language="multilingual",
        umap_model=IncrementalPCA(50),
        hdbscan_model=MiniBatchKMeans(CLUSTERS, random_state=0),
        vectorizer_model=OnlineCountVectorizer(decay=0.01),
    )
    topics = []
    for texts, vectors in chunks(posts, transformer):
        topics += model.partial_fit(texts, vectors.astype(np.float64)).topics_
    return stream.score(posts, without_outliers(topics))


def bertopic_merge_models(stream, posts, transformer):
    """At the best of three thresholds; its default is 0.7."""
    from bertopic import BERTopic

    models = [fitted_bertopic(*chunk) for chunk in chunks(posts, transformer)]
    merged = (BERTopic.merge_models(models, min_similarity=least) for least in (0.7, 0.8, 0.9))
    return max((stream.score(posts, without_outliers(model.topics_)) for model in merged), key=lambda one: one["f1"])


def textbook(stream, posts, transformer):
    """`--method glmtopic` with MiniLM, refitting every hour."""
    run = Run(method="glmtopic", transformer=transformer)
    run.lane.schedule.busy_period = HOUR
    run.feed(posts)
    run.refit()
    return stream.score_run(posts, run)


def first_story(stream, posts, _):
    """Joins the nearest post of the last day by word TF-IDF, at the best of four thresholds."""
    words, times, nearest = TfidfVectorizer().fit_transform(spaced(posts)), times_of(posts), []
    for start in range(0, len(posts), 500):
        for place, row in enumerate((words[start : start + 500] @ words[: start + 500].T).toarray(), start):
            row[place:] = row[: times.searchsorted(times[place] - DAY)] = 0
            nearest.append((row.argmax(), row.max()))

    def at(threshold):
        topics = []
        for other, similarity in nearest:
            topics.append(topics[other] if similarity >= threshold else len(topics))
        return streamed(stream, posts, topics)

    return max(map(at, THRESHOLDS), key=lambda one: one["f1"])


def text_clust(stream, posts, _, radius=RADIUS, fading=FADING):
    """On the words that keywords are made of. Its merging compares all clusters with each other, so that is off."""
    model, topics = TextClust(radius, fading, auto_merge=False), []
    for post in posts:
        sizes = {key: cluster.n for key, cluster in model.micro_clusters.items()}
        model.learn_one(Counter(segmenter().words(abridge(post.text))))
        topics.append(next((key for key, cluster in model.micro_clusters.items() if cluster.n != sizes.get(key)), None))
    return streamed(stream, posts, topics)


def first_hashtag(stream, posts, _):
    topics = [next(iter(hashtags(post.text)), None) for post in posts]
    return streamed(stream, posts, topics) if sum(map(bool, topics)) > len(posts) / 20 else {}


def sketch(stream, posts, _):
    """Fixed weights on bigrams, static vectors and time, all fitted on the whole file. Placement only."""
    texts, tags = [fold(abridge(post.text)) for post in posts], [hashtags(fold(post.text))[:1] for post in posts]
    bigrams = [terms(text) + 2 * terms("".join(tag)) for text, tag in zip(texts, tags, strict=True)]
    lexical, raw = (
        TfidfVectorizer(analyzer=list, dtype=np.float32).fit_transform(bigrams),
        encoder("static").encode(texts),
    )
    vectors, times, is_tagged = Whitening.fit(raw).apply(raw), times_of(posts), np.array(list(map(bool, tags)))
    topics, members = np.arange(len(posts)), {place: [place] for place in range(len(posts))}
    for start in range(0, len(posts), 500):
        block, seen = slice(start, start + 500), slice(start + 500)
        similarities = 0.85 * (lexical[block] @ lexical[seen].T).toarray() + 0.15 * vectors[block] @ vectors[seen].T
        for place, row in enumerate(similarities, start):
            both = is_tagged[:place] & is_tagged[place]
            floor, nearness = np.where(both, 0.7, 0.4), np.exp((times[:place] - times[place]) / (3 * HOUR))
            row = row[:place] * (floor + (1 - floor) * nearness) / np.where(both, 0.38, 0.15)
            means = {topic: np.sort(row[members[topic]])[-4:].mean() for topic in set(topics[:place][row >= 1])}
            if means and means[best := max(means, key=means.get)] >= 1:
                topics[place] = best
                members[best].append(place)
    return streamed(stream, posts, topics.tolist())


PEERS = {
    "Tingchao": lambda stream, posts, _: stream.score_run(posts, Run(posts)),
    "BERTopic, on the whole file": bertopic_whole,
    "BERTopic, `partial_fit`": bertopic_partial_fit,
    "BERTopic, `merge_models`": bertopic_merge_models,
    "Textbook stream": textbook,
    "river's `TextClust`": text_clust,
    "First story": first_story,
    "First hashtag": first_hashtag,
    "Fixed weights": sketch,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stream", type=Path)
    parser.add_argument("--cache", type=Path, default=CACHE)
    parser.add_argument("--only", default="", help="a part of the peers' names")
    arguments = parser.parse_args()
    stream, transformer, rows = Stream(arguments.stream), CachedTransformer(arguments.cache), []
    for name, peer in PEERS.items():
        if arguments.only in name:
            rows.append((name, [peer(stream, posts, transformer) for posts in stream.files]))
            print(rows[-1], file=sys.stderr)
    print_figures(rows)


if __name__ == "__main__":
    main()
