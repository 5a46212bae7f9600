"""Tingchao (听潮) tracks topics in a stream of Weibo posts.

`Tracker` tracks the posts of a DataFrame, and `open` reads what a run has stored. docs/python.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["RejectWarning", "Results", "Tracker", "open"]

if TYPE_CHECKING:
    from tingchao.api.results import Results, open
    from tingchao.api.tracker import RejectWarning, Tracker
else:
    # Every command imports this file, so pandas and pydantic wait until a name is used.
    _MODULES = {"RejectWarning": "tracker", "Results": "results", "Tracker": "tracker", "open": "results"}

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.api.{_MODULES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
