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
    "story_prevalence",
    "story_lineage",
    "story_labels",
    "alerts",
    "messages",
    "rejects",
]
