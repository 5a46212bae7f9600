"""The names of the tables that a user can export."""

from typing import Literal

Export = Literal[
    "posts",
    "assignments",
    "topics",
    "stories",
    "prevalence",
    "keywords",
    "lineage",
    "labels",
    "alerts",
    "messages",
    "rejects",
]
