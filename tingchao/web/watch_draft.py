"""A watch as a form or a program gives it."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from tingchao.core.changes import Severity
from tingchao.core.settings import Settings
from tingchao.core.watch import POST_THRESHOLD, TOPIC_THRESHOLD, Watch
from tingchao.errors import InputError


def _separated(texts: list[str]) -> list[str]:
    """
    >>> _separated(["涨价，过期 a|b", "|"])
    ['涨价', '过期', 'a|b']
    """
    return [word for text in texts for word in re.split(r"[\s,，、]+", text) if word.strip("|")]


_Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Words = Annotated[list[Annotated[str, Field(max_length=20_000)]], _Listed, AfterValidator(_separated)]


class WatchDraft(BaseModel, extra="forbid"):
    """Lists of words are also split at spaces and commas."""

    name: str = Field("", max_length=100, description="By default, the phrase")
    phrase: str = Field("", max_length=200, description="Matched by meaning")
    words: _Words = Field([], description="Any one of them is a full match")
    required: _Words = Field([], description="All must occur; `a|b` means either")
    excluded: _Words = []
    on_posts: bool = Field(False, description="Fires on a single post, and not only on a topic")
    threshold: float | None = Field(None, ge=0.01, le=1)
    severity: Severity = "medium"
    channels: Annotated[list[str], _Listed] = Field([], description="Push to these only")

    @property
    def is_blank(self) -> bool:
        return not (self.phrase.strip() or self.words or self.required)

    def watch(self, settings: Settings) -> Watch:
        if self.is_blank:
            raise InputError("A watch needs a phrase, words or required words.")
        if unknown := [name for name in self.channels if name not in settings.channels]:
            known = ", ".join(settings.channels) or "none"
            raise InputError(f"No channel is named {', '.join(map(repr, unknown))}. tingchao.toml has: {known}")
        phrase = self.phrase.strip()
        name = " ".join(self.name.split() or phrase.split() or self.required or self.words[:3])[:100]
        threshold = self.threshold or (POST_THRESHOLD if self.on_posts else TOPIC_THRESHOLD)
        matching = phrase, self.words, self.required, self.excluded
        return Watch(name, *matching, self.on_posts, threshold, self.severity, self.channels)
