"""What a researcher chooses for a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from tingchao.errors import InputError

ModelName = Literal["fused", "glmtopic", "keynmf", "lda"]
TopicCounts = int | Sequence[int] | Literal["auto"]

MOST_TOPICS = 2000


@dataclass(frozen=True)
class Options:
    """Each is the flag of `tingchao study` that has its name. Raises InputError for one that cannot be used."""

    model: ModelName = "fused"
    topics: TopicCounts = "auto"  # several are a sweep
    seed: int = 0
    seed_phrase: str | None = None
    seed_exponent: float = 2.0
    time_factor: bool = False
    collapse: bool = False
    min_df: int = 2
    max_df: float = 0.5
    chunk_above: int = 1000
    summarize: bool = False
    prompt: str | None = None
    seeds: int = 3  # how many fits in all, the others only to see which topics come again

    def __post_init__(self) -> None:
        is_counted = self.topics == "auto" or (self.counts and all(2 <= n <= MOST_TOPICS for n in self.counts))
        rules = {
            f"--model is one of {', '.join(get_args(ModelName))}.": self.model in get_args(ModelName),
            f"--topics is auto, a number from 2 to {MOST_TOPICS}, or several, like 10,20,50.": is_counted,
            "Only lda and keynmf sweep over several --topics.": len(self.counts) < 2 or self.model in ("lda", "keynmf"),
            "--seed is a number from 0 to 2147483647.": 0 <= self.seed < 2**31,
            "--seeds is a number of fits, from 1 to 50.": 1 <= self.seeds <= 50,
            "--seed-phrase needs --model keynmf.": self.seed_phrase is None or self.model == "keynmf",
            "--seed-phrase is empty.": self.seed_phrase is None or self.seed_phrase.strip(),
            "--seed-exponent is above 0, and at most 20.": 0 < self.seed_exponent <= 20,
            "--time-factor needs --model fused.": not self.time_factor or self.model == "fused",
            "--min-df is a number of documents, at least 1.": self.min_df >= 1,
            "--max-df is a share of the documents, above 0 and at most 1.": 0 < self.max_df <= 1,
            "--chunk-above is at least 50.": self.chunk_above >= 50,
            "--prompt needs --summarize.": self.prompt is None or self.summarize,
            "The --prompt is empty.": self.prompt is None or self.prompt.strip(),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise InputError(" ".join(broken))

    @property
    def counts(self) -> list[int]:
        """The numbers of topics asked for: none for `auto`."""
        if isinstance(self.topics, str):
            return []
        return sorted(set(map(int, self.topics))) if isinstance(self.topics, Sequence) else [int(self.topics)]
