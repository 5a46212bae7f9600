"""From a post to its emotion and tone, with any classifier."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from tingchao.core.emotions import JUDGED_LENGTH, TONE_OF, TONES
from tingchao.core.settings import Settings
from tingchao.models.emotion.hugging_face import HuggingFaceClassifier
from tingchao.models.emotion.network import fitted_network
from tingchao.text.folding import HAN, fold
from tingchao.text.reposts import EMOTICON, own_words

_TONE_OF: dict[str, str] = {str(label): tone for label, tone in TONE_OF.items()} | {tone: tone for tone in TONES}
_HAN_RUN = re.compile(f"[{HAN}]+")
_FOREIGN = re.compile(rf"[\u3041-\u30fa\uac00-\ud7a3]|[^{HAN}\W\d_]+")  # a syllable of kana or hangul, or a word
_MAY_BE_FOREIGN = re.compile(rf"[^{HAN}\W\d_]")
_KANA = re.compile("[\u3041-\u30fa]")
_load_once = lru_cache(maxsize=1)(HuggingFaceClassifier)  # `serve` opens it again after each outage


class Classifier(Protocol):
    @property
    def labels(self) -> Sequence[str]:
        """The emotion or the tone of each column. One may occur several times."""

    def chances(self, texts: Sequence[str]) -> np.ndarray: ...


def load_classifier(settings: Settings) -> Classifier:
    return _load_once(settings.emotion_model, settings.emotion_labels) if settings.emotion_model else fitted_network()


def judged_words(raw_text: str, original_author: str | None = None) -> str:
    """What a classifier is shown. It is empty for a post that has no words of its own, or none in Chinese.

    >>> [judged_words(text) for text in ("#降價#太讚了", "😭", "So sad", "今日は雨です", "666")]
    ['太赞了', '😭', '', '', '']
    """
    words = fold(own_words(raw_text, original_author)[:JUDGED_LENGTH])
    if not _MAY_BE_FOREIGN.search(words):
        return words
    if not _KANA.search(words) and 2 * sum(map(len, _HAN_RUN.findall(words))) >= len(words) and "[" not in words:
        return words
    letters, emoticons = EMOTICON.subn("", words)
    chinese, foreign = sum(map(len, _HAN_RUN.findall(letters))), len(_FOREIGN.findall(letters))
    is_chinese = (chinese or min(emoticons, 1)) >= foreign and len(_KANA.findall(letters)) <= 1 + chinese // 5
    return words if is_chinese else ""


def decide(chances: np.ndarray, labels: Sequence[str]) -> tuple[list[str | None], list[str]]:
    """The likeliest tone, and the likeliest emotion of that tone, so the two never disagree.

    >>> decide(np.array([[0.4, 0.25, 0.35]]), ["happy", "angry", "sad"])
    (['sad'], ['negative'])
    >>> decide(np.array([[0.1, 0.9]]), ["negative", "positive"])
    ([None], ['positive'])
    """
    belongs = np.array([[_TONE_OF[label] == tone for label in labels] for tone in TONES])
    tones = (chances[:, None, :] * belongs).sum(axis=2).argmax(axis=1)
    has_emotions = any(label not in TONES for label in labels)
    emotions = [label if has_emotions and label in TONE_OF else None for label in labels]
    best = (chances * belongs[tones]).argmax(axis=1)
    return [emotions[column] for column in best.tolist()], [TONES[tone] for tone in tones.tolist()]
