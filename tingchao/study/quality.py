"""How far each topic can be trusted, and which are weak."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tingchao.study.corpus.documents import Document
from tingchao.study.topics import Topic
from tingchao.text.folding import fold

LEAST_STABILITY, LEAST_FIT, MOST_MARKED = 0.5, 0.5, 0.3
_READ_DOCUMENTS = 1000


def quality(topic: Topic, members: Sequence[Document]) -> dict[str, object]:
    """`fit` is the share of the documents that use two of its keywords. Sharing one word is no theme."""
    texts = [fold(document.text) for document in members[:: len(members) // _READ_DOCUMENTS + 1]]
    fit = _share([sum(word in text for word in topic.keywords) >= 2 for text in texts])
    marked = _share([document.mark is not None for document in members])
    stability = np.nan if topic.stability is None else topic.stability
    flaws = {"unstable": stability < LEAST_STABILITY, "loose": fit < LEAST_FIT, "adverts": marked > MOST_MARKED}
    return {
        "stability": stability,
        "fit": fit,
        "marked": marked,
        "weak": [flaw for flaw, has_it in flaws.items() if has_it],
        "negative": _share([document.tone == "negative" for document in members if document.tone]),
    }


def qualities(topics: Sequence[Topic], documents: Sequence[Document], positions: np.ndarray) -> pd.DataFrame:
    """A row for each topic. `positions` are the documents' topics."""
    rows = pd.Series(positions).groupby(positions).indices
    return pd.DataFrame([quality(t, [documents[row] for row in rows.get(at, ())]) for at, t in enumerate(topics)])


def _share(answers: list[bool]) -> float:
    return sum(answers) / len(answers) if answers else np.nan
