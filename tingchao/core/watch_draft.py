"""Checks a watch as the command line, a form or a program gives it, and fills in its defaults."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, ValidationInfo

from tingchao.core.changes import Severity
from tingchao.core.settings import Settings
from tingchao.core.watch import POST_THRESHOLD, TOPIC_THRESHOLD, Kind, Watch
from tingchao.errors import InputError

_NAME_LENGTH = 100
MOST_CHARACTERS = 20_000  # of a list of words
_WHOLE = "whole words"
_EITHER = re.compile(r"[^\S\n]*[|｜丨][^\S\n]*")
_PARTING = re.compile("[;；]")
_WORD = re.compile(r"[\"“]([^\"“”\n]+)[\"”]|((?:[^\s,，、;；\"“”]|(?<=[A-Za-z0-9]) (?=[A-Za-z0-9]))+)")


def split_words(text: str) -> list[str]:
    """At commas, semicolons, lines and spaces. A space stays between Latin words or digits, and inside quotation marks.

    >>> split_words('Model Y，台风 ｜ 洪水；“小米 SU7” 涨价')
    ['Model Y', '台风|洪水', '小米 SU7', '涨价']
    """
    found = (quoted or bare for quoted, bare in _WORD.findall(_EITHER.sub("|", text)))
    return [word for word in (" ".join(each.split()).strip("|") for each in found) if word]


def typed_words(words: list[str]) -> str:
    """What `split_words` takes apart into these.

    >>> typed_words(["Model Y", "小米 SU7", "涨价"])
    'Model Y, "小米 SU7", 涨价'
    """
    return ", ".join(word if split_words(word) == [word] else f'"{word}"' for word in words)


def _separated(texts: list[str], info: ValidationInfo) -> list[str]:
    if (length := sum(map(len, texts))) > MOST_CHARACTERS:
        raise ValueError(f"the list has {length:,} characters, and the most is {MOST_CHARACTERS:,}")
    parts = (typed_words(_PARTING.split(_EITHER.sub("|", text))) if info.context == _WHOLE else text for text in texts)
    return list(dict.fromkeys(word for part in parts for word in split_words(part)))


_Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Chosen = BeforeValidator(lambda value: None if value == "" else value)  # a form's way of leaving it open
_Words = Annotated[list[str], _Listed, AfterValidator(_separated)]


class WatchDraft(BaseModel, extra="forbid"):
    """Lists of words are also split at commas, semicolons, and spaces that do not stand between Latin words."""

    name: str = Field("", max_length=_NAME_LENGTH, description="By default, the phrase")
    phrase: str = Field("", max_length=200, description="A name, or a subject that is matched by meaning")
    kind: Annotated[Kind | None, _Chosen] = Field(None, description="Of the phrase. By default it is judged.")
    words: _Words = Field([], description="Any one of them is a full match")
    risks: Annotated[bool | None, _Chosen] = Field(
        None, description="Whether the words are risks. By default it is judged."
    )
    required: _Words = Field([], description="All must occur; `a|b` means either")
    excluded: _Words = []
    on_posts: bool = Field(False, description="Fires on a single post, and not only on a topic")
    threshold: float | None = Field(None, ge=0.01, le=1)
    severity: Severity = Watch.severity
    channels: Annotated[list[str], _Listed] = Field([], description="Push to these only")

    @classmethod
    def checked(cls, *, splits: bool = True, **given: object) -> Self:
        """Raises InputError, which names the fields that are wrong.

        A command line has one word in each flag, which may hold a space, so there `splits` is false.
        """
        try:
            return cls.model_validate(given, context=None if splits else _WHOLE)
        except ValidationError as error:
            raise InputError(" ".join(f"The watch's {e['loc'][0]}: {e['msg']}." for e in error.errors())) from None

    @property
    def is_blank(self) -> bool:
        return not (self.phrase.strip() or self.words or self.required)

    def watch(self, settings: Settings, words_name: str = "") -> Watch:
        """Without a name it is called after its phrase, its required words, `words_name`, or its first words."""
        if self.is_blank:
            raise InputError("A watch needs a phrase, words or required words.")
        if unknown := [name for name in self.channels if name not in settings.channels]:
            known = ", ".join(settings.channels) or "none"
            raise InputError(f"No channel is named {', '.join(map(repr, unknown))}. tingchao.toml has: {known}")
        phrase = self.phrase.strip()
        named_after = self.name.split() or phrase.split() or self.required or words_name.split() or self.words[:3]
        threshold = self.threshold or (POST_THRESHOLD if self.on_posts else TOPIC_THRESHOLD)
        matching = phrase, self.words, self.required, self.excluded
        name = " ".join(named_after)[:_NAME_LENGTH]
        return Watch(name, *matching, self.on_posts, threshold, self.severity, self.channels, self.kind, self.risks)
