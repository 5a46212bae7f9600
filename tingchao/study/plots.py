"""A study's charts as Plotly figures, for a notebook."""

from typing import TYPE_CHECKING

from tingchao.errors import InputError
from tingchao.reports.charts import Canvas
from tingchao.study.findings import Findings
from tingchao.study.output.figures import Drawing, Figures

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Plots(Findings):
    """Each chart of the report. Labels are laid out for `width` pixels."""

    def plot_documents(self, *, width: int = 900) -> "Figure":
        """The map of the documents. It can be zoomed."""
        figure = self._figure(Figures(self).document_map(), width)
        return figure.update_layout(dragmode="zoom", xaxis_fixedrange=False, yaxis_fixedrange=False)

    def plot_distances(self, *, width: int = 900) -> "Figure":
        return self._figure(Figures(self).distance_map(), width)

    def plot_hierarchy(self, *, width: int = 900) -> "Figure":
        return self._figure(Figures(self).hierarchy(), width)

    def plot_word_graph(self, *, width: int = 900) -> "Figure":
        return self._figure(Figures(self).topic_word_graph(), width)

    def plot_prevalence(self, *topics: int, width: int = 900) -> "Figure":
        """Of these topics, or else of the largest. Raises InputError if the documents have no times."""
        return self._figure(self._timed().prevalence(list(map(self._position, topics))), width)

    def plot_denominators(self, *, width: int = 900) -> "Figure":
        return self._figure(self._timed().denominators(), width)

    def plot_comparison(self, by: str, *, width: int = 900) -> "Figure":
        return self._figure(Figures(self).comparison(by), width)

    def plot_keywords(self, topic: int, *, width: int = 420) -> "Figure":
        return self._figure(Figures(self).keywords(self._position(topic)), width)

    def plot_cloud(self, topic: int, *, width: int = 600) -> "Figure":
        return self._figure(Figures(self).cloud(self._position(topic)), width)

    def _timed(self) -> Figures:
        if not (figures := Figures(self)).has_times:
            raise InputError("The documents have no times to follow the topics over.")
        return figures

    def _position(self, topic: int) -> int:
        self._check(topic)
        return [each.id for each in self.topic_list()].index(topic)

    def _figure(self, draw: Drawing, width: int) -> "Figure":
        from plotly.graph_objects import Figure

        return Figure(draw(Canvas(width, self.settings.language, self.settings.timezone)).figure).update_layout(
            width=width
        )
