"""The emotions of a post's writer, and the tone that each belongs to."""

from typing import Literal

Emotion = Literal["happy", "angry", "sad", "fear", "surprise", "neutral"]
Tone = Literal["negative", "neutral", "positive"]

JUDGED_LENGTH = 200  # characters; a long post has shown its tone by then

TONES: tuple[Tone, ...] = ("negative", "neutral", "positive")
TONE_OF: dict[Emotion, Tone] = {
    "happy": "positive",
    "angry": "negative",
    "sad": "negative",
    "fear": "negative",
    "surprise": "neutral",
    "neutral": "neutral",
}
EMOTIONS: tuple[Emotion, ...] = tuple(TONE_OF)
