"""Which charts a study has. The report embeds them, the folder `figures` holds them, and a notebook asks for them."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from tingchao.reports import charts
from tingchao.study.findings import Findings
from tingchao.study.keywords import KEYWORDS
from tingchao.study.methods.outcome import UNASSIGNED
from tingchao.study.prevalence import Prevalence

DETAILED_TOPICS = 30
_COMPARED_CURVES = 6

Drawing = Callable[[charts.Canvas], charts.Chart]


class Figures:
    """Topics are given by their positions."""

    def __init__(self, study: Findings) -> None:
        self._study, listed, self._positions = study, study.topic_list(), study.placement().topics
        counted = self._positions[study.is_counted()]
        sizes = np.bincount(counted[counted != UNASSIGNED], minlength=len(listed))
        self._topics = [
            charts.Topic(topic.id, f"{topic.id} {topic.name}", size, topic.word_weights)
            for topic, size in zip(listed, sizes.tolist(), strict=True)
        ]
        self._largest: list[int] = np.argsort(-sizes, kind="stable")[:DETAILED_TOPICS].tolist()

    def by_name(self) -> dict[str, Drawing]:
        """By the names of their files. The largest topics have their own, such as `topic-3-keywords`."""
        overall = self.document_map, self.distance_map, self.hierarchy, self.topic_word_graph
        drawings = {drawing.__name__: drawing() for drawing in overall}
        if self.has_times:
            drawings |= {"prevalence": self.prevalence([]), "denominators": self.denominators()}
        for number, column in enumerate(self._study.fitted.compared_by, 1):
            drawings[f"comparison-{number}"] = self.comparison(column)
        for at in self._largest:
            own = {"keywords": self.keywords(at), "cloud": self.cloud(at)}
            own |= {"prevalence": self.prevalence([at])} if self.has_times else {}
            drawings |= {f"topic-{self._topics[at].id}-{name}": drawing for name, drawing in own.items()}
        return drawings

    @property
    def has_times(self) -> bool:
        return len(self._time.starts) > 1

    def document_map(self) -> Drawing:
        found, documents = self._study.document_map(), self._study.fitted.corpus.documents
        dots = [
            charts.Dot(documents[row].id, documents[row].text, int(self._positions[row]), x, y)
            for row, (x, y) in zip(found.documents.tolist(), found.points.tolist(), strict=True)
        ]
        return partial(charts.document_map, dots, self._topics, total=int(self._study.is_counted().sum()))

    def distance_map(self) -> Drawing:
        return partial(charts.distance_map, self._topics)

    def hierarchy(self) -> Drawing:
        return partial(charts.dendrogram, self._topics)

    def topic_word_graph(self) -> Drawing:
        return partial(charts.topic_word_graph, self._topics)

    def prevalence(self, positions: list[int]) -> Drawing:
        """Without any, of the largest."""
        time, topics, positions = self._time, self._topics, positions or self._largest[:_COMPARED_CURVES]
        series = [charts.Series(topics[at].id, topics[at].label, time.counts[:, at].tolist()) for at in positions]
        totals = np.where(time.is_thin, 0, time.totals).tolist()
        return partial(charts.prevalence_curves, time.starts, series, totals=totals, smooth=True)

    def denominators(self) -> Drawing:
        totals = charts.Series(0, "all", self._time.totals.tolist())
        return partial(charts.prevalence_curves, self._time.starts, [totals])

    def comparison(self, column: str) -> Drawing:
        table = self._study.compare(column).drop(columns="name")
        return partial(charts.shares_by_group, [charts.Share(*row) for row in table.to_numpy().tolist()], self._topics)

    def keywords(self, position: int) -> Drawing:
        return partial(charts.bars, self._topics[position].keywords, measure="weight", most=KEYWORDS)

    def cloud(self, position: int) -> Drawing:
        return partial(charts.word_cloud, self._topics[position].keywords, most=40)

    @cached_property
    def _time(self) -> Prevalence:
        return self._study.over_time()
