"""Reasons in plain words, in English and in Chinese."""

import tomllib
from importlib.resources import files
from typing import NamedTuple

from tingchao.core.time import DAY, HOUR, MINUTE

_WORDING = tomllib.loads(files("tingchao.tracking.alerting").joinpath("reasons.toml").read_text(encoding="utf-8"))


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
            wording.format(**{name: v[language] if isinstance(v, Reason) else v for name, v in values.items()})
            for language, wording in enumerate(_WORDING[key])
        )
    )


def duration(seconds: float) -> Reason:
    for unit, name in ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")):
        if seconds >= 2 * unit:
            return reason(name, count=round(seconds / unit))
    return reason("seconds", count=max(round(seconds), 2))
