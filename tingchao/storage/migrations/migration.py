"""What one migration is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tingchao.storage.store import DirectStore

Document = dict[str, Any]
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Migration:
    """One numbered change to what is stored. Its number is its place in MIGRATIONS, from 1.

    It spells out its own SQL and field names, and borrows none from the rest of the package, which goes on changing.

    `tables` runs under the writer's lease. A kill may stop it anywhere and it is then run again from its start, so
    every statement must be safe to repeat. The views are made anew after the last migration.

    `checkpoint` edits the Tracker's checkpoint in memory, as `packing.repack` describes, when a writer next loads it.
    That writer stores the result as a new checkpoint, and the old one stands until the new one is whole.
    `log_entry` does the same for each entry of the log that follows that checkpoint.
    """

    format: int  # the one that it is part of
    title: str
    tables: Callable[[DirectStore], None] = lambda store: None
    checkpoint: Callable[[Document, Arrays], None] = lambda document, arrays: None
    log_entry: Callable[[Document, Arrays], None] = lambda document, arrays: None
