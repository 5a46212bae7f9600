"""The viewpoints and the spread of what a page shows."""

from typing import Literal

from markupsafe import Markup

from tingchao.core.settings import Settings
from tingchao.reports import sections
from tingchao.reports.documents.html import as_fragment
from tingchao.reports.focus import Question
from tingchao.reports.spread import spread_of
from tingchao.reports.viewpoints import viewpoints_of
from tingchao.reports.voice import Voice
from tingchao.storage.read.periods import Period, moment_of
from tingchao.web.dashboard.site import Site

InsightPart = Literal["viewpoints", "spread"]


def insight(site: Site, part: InsightPart, question: Question, period: Period, settings: Settings) -> Markup:
    scope, say = question.focus(site.store, site.matcher, period).scope, Voice(settings, moment_of(0))  # with all years
    if part == "viewpoints":
        blocks = [*sections.viewpoint_blocks(viewpoints_of(site.store, scope, period, settings), say)]
    else:
        spread = spread_of(site.store, scope, period)
        blocks = [*sections.origin_blocks(spread, say), *sections.spread_blocks(spread, say)]
    return as_fragment(blocks, settings.language)
