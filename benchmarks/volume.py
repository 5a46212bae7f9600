"""The full-volume stream: 1.46 million posts that follow the hourly counts which Weibo reported for two days."""

import json
import subprocess
import sys
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

KEPT = Path(__file__).parents[1] / ".bench"  # so that each script need not build and track it again
SKIPPED = 300_000  # by a short benchmark, since the stream begins thinly
_LAP = timedelta(days=3)


def full_volume(folder):
    """Its file, which the script beside the stream's folder builds."""
    file = KEPT / "full.jsonl"
    if not file.exists():
        KEPT.mkdir(exist_ok=True)
        script, unfinished = Path(folder).resolve().parent / "full_volume.py", file.with_suffix(".part")
        subprocess.run([sys.executable, script, "build", folder, unfinished], check=True)
        unfinished.rename(file)
    return file


def endless(folder):
    """Its records over and over. Each round is later, and has other ids and hashtags, and so other topics."""
    for lap in count():
        with full_volume(folder).open(encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                created_at = datetime.fromisoformat(record["created_at"]) + lap * _LAP
                text = record["text"].replace("#", "#" + "续" * lap, 1)
                post_id = str(5_400_000_000_000_001 + lap * 10**12 + int(record["id"][1:]) * 10)
                yield record | {"id": post_id, "created_at": created_at.isoformat(), "text": text}


def write(file, records):
    with file.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return file
