"""What became of some records, or has so far."""

from dataclasses import dataclass


@dataclass
class Progress:
    new: int = 0
    known: int = 0  # stored before, or repeated in the input
    clashing: int = 0  # rejected for having another post's id
    current: int = 0  # of the new ones, those that were neither history nor dated ahead; only a replay counts them
    is_refitting: bool = False
