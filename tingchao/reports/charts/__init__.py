"""Every chart, written once for the dashboard and the study.

Each function takes plain data and a `Canvas`, and gives a `Chart`: a Plotly figure that is ready for JSON, and the rows
that it shows. It keeps only as much as stays readable at that width, and says so. A point that stands for a topic has
the topic's id as its `customdata`, and one that stands for a story has the story's id as its `meta`. Labels are passed
as they are: the charts escape them.

>>> chart = bars({"北京": 12, "广东": 30}, Canvas(width=360, language="en"))
>>> chart.rows
[{'name': '广东', 'posts': 30}, {'name': '北京', 'posts': 12}]
"""

from tingchao.reports.charts.bars import bars
from tingchao.reports.charts.chart import Canvas, Chart, Figure, Topic
from tingchao.reports.charts.cloud import word_cloud
from tingchao.reports.charts.curves import Series, prevalence_curves, theme_river
from tingchao.reports.charts.documents import Dot, document_map
from tingchao.reports.charts.graph import topic_word_graph
from tingchao.reports.charts.hierarchy import dendrogram, story_tree
from tingchao.reports.charts.lineage import LineageRow, lineage
from tingchao.reports.charts.map import distance_map
from tingchao.reports.charts.milestones import Milestone, with_milestones
from tingchao.reports.charts.page import embed, page_policy, page_scripts, plotly_config, plotly_js_path
from tingchao.reports.charts.shares import Share, shares_by_group
from tingchao.reports.charts.sparkline import sparkline
from tingchao.reports.charts.tones import with_tones

__all__ = [
    "Canvas",
    "Chart",
    "Dot",
    "Figure",
    "LineageRow",
    "Milestone",
    "Series",
    "Share",
    "Topic",
    "bars",
    "dendrogram",
    "distance_map",
    "document_map",
    "embed",
    "lineage",
    "page_policy",
    "page_scripts",
    "plotly_config",
    "plotly_js_path",
    "prevalence_curves",
    "shares_by_group",
    "sparkline",
    "story_tree",
    "theme_river",
    "topic_word_graph",
    "with_milestones",
    "with_tones",
    "word_cloud",
]
