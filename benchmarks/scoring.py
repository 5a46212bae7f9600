"""Scores a result that is held in memory, with the scorer that stands beside a stream's folder."""

import gzip
import json
import runpy
from datetime import UTC, datetime

from measure import FILES, print_table
from streams import in_order
from tingchao.ingest.files import read_file

FIGURES = ("f1", "arrival_f1", "kept", "chatter_in_topics", "alert_recall", "alert_precision", "alert_within_15")


class Stream:
    def __init__(self, folder):
        self.truth = json.loads(gzip.decompress((folder / "truth.json.gz").read_bytes()))
        self.scorer = runpy.run_path(str(folder.resolve().parent / "score.py"))
        self.files = [in_order(read_file(str(folder / f"{name}.jsonl.gz"))) for name in FILES.values()]

    def score(self, posts, topics, first_topics=None, alerts=None):
        """`alerts` are pairs of a time and the posts' ids. What is not given is not scored."""
        pairs = zip(posts, topics, first_topics or topics, strict=True)
        rows = [{"id": post.id, "topic": topic, "first_topic": first} for post, topic, first in pairs]
        figures = self.scorer["score_topics"](self.truth["posts"], rows)
        if first_topics is None:
            del figures["arrival_f1"], figures["kept"]
        if alerts:
            dated = [{"at": datetime.fromtimestamp(at, UTC).isoformat(), "post_ids": ids} for at, ids in alerts]
            figures |= self.scorer["score_alerts"](self.truth["posts"], self.truth["first_listed"], dated)
        return figures

    def score_run(self, posts, run):
        arrivals = run.arrivals
        alerts = [(alert.at, alert.post_ids) for alert in run.changes.alerts if alert.kind == "emerging"]
        topics, first_topics = [run.topic_of(p) or None for p in posts], [arrivals[p.id] or None for p in posts]
        return self.score(posts, topics, first_topics, alerts)


def print_figures(rows):
    """Each row has its figures for the three files."""

    def cell(files, figure):
        return " / ".join(f"{one[figure]:.2f}".lstrip("0") if figure in one else "–" for one in files)

    lines = [[name, *(cell(files, figure).replace("– / – / –", "") for figure in FIGURES)] for name, files in rows]
    print_table(["", *(f"`{figure}`" for figure in FIGURES)], lines)
