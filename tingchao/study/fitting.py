"""Fits a study: documents to passages, passages to a model, and its topics to names."""

import os
import platform
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from tingchao.core.settings import Settings, load_settings
from tingchao.errors import InputError
from tingchao.ingest.files import read_words
from tingchao.models.clustering import MIN_POINTS
from tingchao.models.encoders import Encoder
from tingchao.models.llm.client import is_configured
from tingchao.study.corpus.documents import Corpus, Documents, Exclusion, as_corpus, collapsed
from tingchao.study.corpus.passages import Passages
from tingchao.study.corpus.vocabulary import Tokenizer, Vocabulary
from tingchao.study.describing import Describer
from tingchao.study.fitted import FORMAT_VERSION, Fitted, Part
from tingchao.study.methods import fused, glmtopic, keynmf, lda
from tingchao.study.methods.cached_llm import CachedLlm
from tingchao.study.methods.outcome import UNASSIGNED, Fitter, Outcome, placed
from tingchao.study.methods.sparse import Stored
from tingchao.study.options import Options
from tingchao.study.progress import QUIET, Progress
from tingchao.study.reading import OWN_ENCODER, Reading, Setup
from tingchao.study.stability import stabilities
from tingchao.study.study import Study
from tingchao.study.topics import named_by_llm

MOST_COMPARED = 30_000  # passages, in a model that compares each with all. The others are placed on its topics.

_FITTERS: dict[str, Callable[[Passages, Options], Fitter]] = {
    "fused": fused.fitter,
    "glmtopic": glmtopic.Fitter,
    "keynmf": lambda passages, _: partial(keynmf.fit, passages),
    "lda": lambda passages, _: partial(lda.fit, passages),
}
_PACKAGES = "tingchao numpy scipy scikit-learn umap-learn hdbscan tomotopy jieba opencc sentence-transformers"


def fit(
    documents: Documents,
    options: Options | None = None,
    *,
    settings: Settings | None = None,
    encoder: Encoder | None = None,
    llm_cache: str | os.PathLike[str] | None = None,
    progress: Progress = QUIET,
) -> Study:
    """`documents` are texts, a DataFrame, or what `read_corpus` gives. Raises InputError, saying what to do.

    `settings` name the encoder, the word lists and the LLM; without them, the environment and tingchao.toml do.
    `encoder` is any object with `encode(texts)`, in place of a named one. `llm_cache` is a file for the LLM's replies.
    """
    options, settings = options or Options(), settings or load_settings()
    options = replace(options, topics=options.counts[0] if len(options.counts) == 1 else options.counts or "auto")
    name = OWN_ENCODER if encoder else settings.encoder or "static"
    setup = Setup(name, settings.dimensions, read_words(settings.user_dict), read_words(settings.stop_words))
    llm = CachedLlm(settings, Path(llm_cache) if llm_cache else None) if is_configured(settings) else None
    corpus = as_corpus(documents, settings)
    _check(corpus, options, setup)
    if options.collapse:
        corpus = replace(corpus, documents=collapsed(corpus.documents))

    whole = Reading.of(corpus.documents, options, setup, llm, progress)
    _check_size(len(whole.texts), corpus)
    vocabulary = Vocabulary.of(whole.words, options)
    corpus, reading = _without_wordless(corpus, whole, vocabulary, options)
    _check_size(len(reading.texts), corpus)

    load_encoder = setup.encoder_loader(settings.model_folder, encoder)
    passages = reading.passages(corpus.documents, vocabulary.words, setup, load_encoder, progress)
    rows = _sample(len(passages), options)
    sample = passages.take(rows)
    fitter = _FITTERS[options.model](sample, options)
    progress.step("Finding topics")
    outcome = fitter(options)
    of_passages = outcome.placement if len(sample) == len(passages) else placed(outcome.model, passages)
    placement = reading.by_document(of_passages, corpus.documents)

    counted = placement.topics[[document.copy_of is None for document in corpus.documents]]
    sizes = np.bincount(counted[counted != UNASSIGNED], minlength=len(outcome.theme_of))
    tokenizer = Tokenizer.for_modelling(setup.user_words, [*setup.stop_words, *vocabulary.too_common], reading.names)
    describer = Describer(outcome, sample, np.array(reading.owners)[rows], tokenizer)
    topics, themes = describer.described(sizes, stabilities(outcome, fitter, options, progress))
    notes = _notes(options, outcome, reading)
    if llm:
        shown = sorted([*topics, *themes], key=lambda topic: topic.id)[: outcome.theme_of.max() + 1]
        named, unnamed = named_by_llm(shown, llm, settings, progress)
        by_id, notes = {topic.id: topic for topic in named}, notes + unnamed
        topics, themes = ([by_id.get(topic.id, topic) for topic in each] for each in (topics, themes))
    for note in notes:
        progress.note(note)
    parts = [
        Part(owner, text, topic)
        for owner, text, topic in zip(reading.owners, reading.texts, of_passages.topics.tolist(), strict=True)
        if text != corpus.documents[owner].text
    ]
    fitted = Fitted(
        format=FORMAT_VERSION,
        options=options,
        setup=setup,
        corpus=corpus,
        vocabulary=vocabulary,
        names=reading.names,
        model=outcome.model,
        topics=topics,
        assigned=placement.topics,
        weights=Stored.of(placement.weights),
        parts=parts,
        sweep=outcome.sweep,
        llm=llm.model if llm else None,
        notes=notes,
        versions=_versions(),
        language=settings.language,
        timezone=settings.timezone.key,
        themes=themes,
    )
    return Study(fitted, settings, encoder)


def _check(corpus: Corpus, options: Options, setup: Setup) -> None:
    if setup.encoder == "none" and options.model in ("glmtopic", "keynmf"):
        raise InputError(f"{options.model} needs an encoder. With --encoder none, use --model fused or lda.")
    if options.time_factor and not any(document.created_at for document in corpus.documents):
        raise InputError("--time-factor needs times, and no document has one. Name their column with --time-column.")
    if options.model == "lda":
        lda.sampler_library()  # before the minutes that reading may take


def _check_size(passages: int, corpus: Corpus) -> None:
    if passages < MIN_POINTS:
        first = next((f" The first left out is {e.where} ({e.kind}: {e.detail[:60]})." for e in corpus.excluded), "")
        raise InputError(
            f"Too few documents: {passages} texts have words to model, and a study needs {MIN_POINTS}. "
            f"Add documents, or cut long ones into passages with a lower --chunk-above.{first}"
        )


def _without_wordless(
    corpus: Corpus, whole: Reading, vocabulary: Vocabulary, options: Options
) -> tuple[Corpus, Reading]:
    reading = whole.within(vocabulary.words)
    with_passages, with_words = set(whole.owners), set(reading.owners)
    positions: dict[int, int] = {}
    excluded = list(corpus.excluded)
    for at, document in enumerate(corpus.documents):
        original = at if document.copy_of is None else document.copy_of
        if original in with_words:
            positions[at] = len(positions)
        else:
            is_pointless = options.summarize and document.text and original not in with_passages
            excluded.append(Exclusion("no key points" if is_pointless else "no words", document.id, document.text))
    kept = (corpus.documents[at] for at in positions)
    documents = [d if d.copy_of is None else replace(d, copy_of=positions[d.copy_of]) for d in kept]
    reading.owners = [positions[owner] for owner in reading.owners]
    return replace(corpus, documents=documents, excluded=excluded), reading


def _sample(count: int, options: Options) -> np.ndarray:
    """It is the same for every seed."""
    most = MOST_COMPARED if options.model in ("fused", "glmtopic") else count
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def _notes(options: Options, outcome: Outcome[Any], reading: Reading) -> list[str]:
    notes, found = [], outcome.theme_of.max() + 1
    if len(options.counts) == 1 and found < options.counts[0]:
        notes.append(f"The documents give {found} topics, and not the {options.counts[0]} asked for.")
    if outcome.themes is not None and (unjoined := (outcome.themes == UNASSIGNED).sum()):
        notes.append(
            f"{unjoined} of {len(outcome.themes)} clusters are related to none of the {found} topics, and were left "
            "out. To have them, ask for more --topics, or for none."
        )
    if (fitted := len(outcome.placement.topics)) < len(reading.texts):
        notes.append(
            f"The topics were found in {fitted:,} random texts, and all {len(reading.texts):,} placed on them."
        )
    if reading.unsummarized:
        notes.append(f"The LLM gave no usable summary of {reading.unsummarized} documents. They were read as written.")
    return notes


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
