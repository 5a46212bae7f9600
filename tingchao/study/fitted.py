"""All that is stored of a study, as JSON and plain arrays."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from tingchao.core.packing import unpack
from tingchao.core.settings import Language
from tingchao.errors import InputError
from tingchao.study.corpus.documents import Corpus
from tingchao.study.corpus.vocabulary import Vocabulary
from tingchao.study.document_map import DocumentMap
from tingchao.study.edits import Edits
from tingchao.study.methods.fused import Fused
from tingchao.study.methods.glmtopic import GlmTopic
from tingchao.study.methods.keynmf import KeyNmf
from tingchao.study.methods.lda import Lda
from tingchao.study.methods.outcome import Sweep
from tingchao.study.methods.sparse import Stored
from tingchao.study.methods.subjects import Subjects
from tingchao.study.options import Options
from tingchao.study.reading import Setup
from tingchao.study.topics import Topic

MODEL_FILE = "model.npz"
FORMAT_VERSION = 2  # format 1 lacks only the fields that have defaults


@dataclass(frozen=True)
class Part:
    """A chunk or key point of a document."""

    document: int
    text: str
    topic: int


@dataclass
class Fitted:
    """Topics are in the model's order, and `assigned`, `weights` and `parts` refer to them by position."""

    format: int
    options: Options
    setup: Setup
    corpus: Corpus
    vocabulary: Vocabulary
    names: list[str]  # that the tokenizer learnt
    model: Fused | Subjects | GlmTopic | KeyNmf | Lda
    topics: list[Topic]
    assigned: np.ndarray
    weights: Stored
    parts: list[Part]
    sweep: Sweep | None
    llm: str | None
    notes: list[str]
    versions: dict[str, str]
    language: Language
    timezone: str
    edits: Edits = field(default_factory=Edits)
    themes: list[Topic] = field(default_factory=list)  # each of several of the topics
    compared_by: list[str] = field(default_factory=list)  # columns, for the report
    document_map: DocumentMap | None = None  # once it has been drawn


@dataclass
class _Heading:
    format: int


def load_fitted(folder: Path) -> Fitted:
    file = folder / MODEL_FILE
    if not file.is_file():
        raise InputError(
            f"{folder} holds no study: it has no {MODEL_FILE}. Make one with: tingchao study FILE --out DIR"
        )
    try:
        packed = file.read_bytes()
        if unpack(packed, _Heading).format > FORMAT_VERSION:
            raise InputError(f"{file} was saved by a later version of Tingchao. Use that one, or fit the study again.")
        fitted: Fitted = unpack(packed, Fitted)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile, msgspec.MsgspecError) as error:
        raise InputError(f"{file} is damaged, or is no study ({type(error).__name__}). Fit it again.") from error
    fitted.format = FORMAT_VERSION
    return fitted
