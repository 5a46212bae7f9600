"""Our KeyNMF beside the Turftopic package's, on the same vectors and words. `make bench` installs it.

python benchmarks/study_turftopic.py WEIBO/covid.jsonl.gz [--topics 20] [--seed-phrase TEXT]...
"""

import argparse

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.feature_extraction.text import CountVectorizer
from turftopic import KeyNMF

from measure import print_table
from tingchao.models.encoders import load_encoder, unit_rows
from tingchao.models.whitening import Whitening
from tingchao.study import Options, fit, read_corpus
from tingchao.study.corpus.vocabulary import Tokenizer
from tingchao.text.folding import fold


class WhitenedEncoder:
    def __init__(self, texts):
        self._static = load_encoder("static")
        self._whitening = Whitening.fit(self._static.encode(texts))

    def encode(self, texts, **_):
        return self._whitening.apply(self._static.encode(list(texts)))


def compare(corpus, encoder, topics, phrase):
    options = Options(model="keynmf", topics=topics, seed_phrase=phrase)
    ours = fit(corpus, options, encoder=encoder).fitted
    tokenize, vocabulary = Tokenizer.for_modelling((), ()), ours.vocabulary.words
    tokenize.names = frozenset(ours.names)
    texts = [document.text for document in ours.corpus.documents]
    words = CountVectorizer(analyzer=tokenize, vocabulary=vocabulary)
    theirs = KeyNMF(topics, encoder, words, random_state=0, seed_phrase=phrase, seed_exponent=options.seed_exponent)
    theirs.fit(texts, embeddings=encoder.encode([fold(text).replace("#", " ") for text in texts]))

    columns = {word: column for column, word in enumerate(vocabulary)}
    own, other = ours.model.topic_words.matrix.toarray(), np.zeros((topics, len(columns)))
    other[:, [columns[word] for word in theirs.get_vocab()]] = theirs.components_
    cosines = own @ unit_rows(other).T
    pairs = linear_sum_assignment(cosines, maximize=True)
    shared = [
        len(np.intersect1d(own[a].argsort()[-10:], other[b].argsort()[-10:])) for a, b in zip(*pairs, strict=True)
    ]
    matched = cosines[pairs]
    return [
        phrase or "None",
        f"{np.median(matched):.3f}",
        f"{(matched > 0.9).sum()} of {topics}",
        f"{np.mean(shared):.1f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--topics", type=int, default=20)
    parser.add_argument("--seed-phrase", action="append", default=[])
    arguments = parser.parse_args()
    corpus = read_corpus(arguments.file)
    encoder = WhitenedEncoder([fold(document.text) for document in corpus.documents])
    rows = [compare(corpus, encoder, arguments.topics, phrase) for phrase in (None, *arguments.seed_phrase)]
    print_table(["Seed phrase", "Median cosine of matched topics", "Above 0.9", "Of ten keywords, shared"], rows)


if __name__ == "__main__":
    main()
