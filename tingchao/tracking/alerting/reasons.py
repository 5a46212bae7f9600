"""Reasons in plain words, in English and in Chinese."""

from typing import NamedTuple

from tingchao.core.time import DAY, HOUR, MINUTE
from tingchao.core.wording import wording

_WORDINGS = [wording("tingchao.tracking.alerting", language, "reasons.toml") for language in ("en", "zh")]


class Reason(NamedTuple):
    english: str
    chinese: str

    def then(self, more: "Reason") -> "Reason":
        return Reason(self.english + more.english, self.chinese + more.chinese)


def reason(key: str, **values: object) -> Reason:
    """
    >>> reason("lag", span=duration(600))
    Reason(english='Posts are waiting about 10 minutes to be tracked', chinese='处理滞后：微博需等待约 10 分钟')
    """
    return Reason(
        *(
            words[key].format(**{name: v[language] if isinstance(v, Reason) else v for name, v in values.items()})
            for language, words in enumerate(_WORDINGS)
        )
    )


def duration(seconds: float) -> Reason:
    for unit, name in ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")):
        if seconds >= 2 * unit:
            return reason(name, count=round(seconds / unit))
    return reason("seconds", count=max(round(seconds), 2))
