"""Any text classifier from Hugging Face, in place of the model that ships."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tingchao.core.emotions import EMOTIONS, TONES
from tingchao.errors import InputError

_MEANINGS = {
    "negative": r"neg(ative)?|very negative|[12] stars?|消极|负面|负向",
    "positive": r"pos(itive)?|very positive|[45] stars?|积极|正面|正向",
    "neutral": r"neu(tral)?|none|others?|3 stars?|中[性立]|无情绪|平淡",
    "happy": r"happy|happiness|joy|like|love|optimism|高兴|开心|喜悦|快乐|喜[欢好]",
    "angry": r"angry|anger|disgust|愤怒|生气|厌恶",
    "sad": r"sad(ness)?|悲伤|伤心|难过",
    "fear": r"fear|恐惧|害怕",
    "surprise": r"surprised?|惊[讶奇]",
}
_BATCH = 16


class HuggingFaceClassifier:
    def __init__(self, model: str, labels: str | None) -> None:
        """Raises InputError if it cannot be loaded, or if its labels cannot be understood."""
        try:
            from transformers import pipeline
        except ImportError as error:
            raise InputError(
                f"The model {model} needs transformers. In Tingchao's folder, run: pip install '.[transformers]'"
            ) from error
        try:
            self._pipeline = pipeline("text-classification", model, trust_remote_code=False)
        except Exception as error:  # the library raises many kinds, and they change between versions
            place = "holds no text classifier" if Path(model).is_dir() else "could not be downloaded"
            raise InputError(f"The emotion model {model} {place}: {str(error).partition(chr(10))[0]}") from error
        self._names: list[str] = [name for _, name in sorted(self._pipeline.model.config.id2label.items())]
        meanings = list(map(meaning_of, re.split("[,，]", labels) if labels else self._names))
        if len(meanings) != len(self._names) or not all(meanings):
            raise InputError(
                f"The labels of {model} are {', '.join(self._names)}. Say what each means, in that order, with "
                f"--emotion-labels. The meanings are: {', '.join(dict.fromkeys([*EMOTIONS, *TONES]))}."
            )
        self.labels = meanings

    def chances(self, texts: Sequence[str]) -> np.ndarray:
        scored = self._pipeline(list(texts), top_k=None, truncation=True, batch_size=_BATCH)
        by_name = [{each["label"]: each["score"] for each in scores} for scores in scored]
        return np.array([[scores[name] for name in self._names] for scores in by_name])


def meaning_of(label: str) -> str:
    """The emotion or the tone that a classifier's label stands for. Empty if that is not plain.

    >>> [meaning_of(label) for label in ("Joy", "negative (stars 1, 2 and 3)", "LABEL_0")]
    ['happy', 'negative', '']
    """
    plain = label.partition("(")[0].strip().lower()
    return next((meaning for meaning, names in _MEANINGS.items() if re.fullmatch(names, plain)), "")
