"""What became of some records, or has so far."""

from dataclasses import dataclass


@dataclass
class Progress:
    new: int = 0
    known: int = 0  # stored before, or repeated in the input
    clashing: int = 0  # rejected for having another post's id
    is_refitting: bool = False
