"""Fills in a template, in the reader's language. Everything is escaped unless it is Markup."""

import re
from datetime import datetime
from functools import partial
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from tingchao.core.settings import Language, Settings
from tingchao.core.watch_draft import typed_words
from tingchao.notify.messages import alert_path
from tingchao.reports import charts
from tingchao.reports.wording import post_link
from tingchao.text.watch_rules import rules_of
from tingchao.web.dashboard.assets import unwanted_style_ids
from tingchao.web.dashboard.messages import translated
from tingchao.web.dashboard.phrases import say

_LANGUAGE_COOKIE = "tingchao-language"
IGNORED = "ignored"  # the parameter that names those which were left out of an address
_YEAR = 365 * 86_400

_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {
    "number": "{:,}".format,
    "post_link": post_link,
    "alert_path": alert_path,
    "typed_words": typed_words,
}
_templates.globals |= {
    "rules_of": rules_of,
    "sparkline": charts.sparkline,
    "plotly_config": charts.plotly_config(),
    "unwanted_style_ids": unwanted_style_ids,
}


def language_of(request: Request, settings: Settings) -> Language:
    chosen = request.query_params.get("lang") or request.cookies.get(_LANGUAGE_COOKIE)
    return "zh" if chosen == "zh" else "en" if chosen == "en" else settings.language


def page(request: Request, settings: Settings, template: str, status: int = 200, **values: Any) -> Response:
    def here(**changes: object) -> str:
        """This page's address, with parameters replaced, or removed by None."""
        kept = [pair for pair in request.query_params.multi_items() if pair[0] not in (*changes, "lang", IGNORED)]
        return "?" + urlencode(kept + [pair for pair in changes.items() if pair[1] is not None], doseq=True)

    def when(moment: datetime, form: str | None = None) -> str:
        """Always with its year: the stream's present may not be the reader's."""
        return moment.astimezone(settings.timezone).strftime(form or "%Y-%m-%d %H:%M")

    language = language_of(request, settings)
    html = _templates.get_template(f"{template}.html").render(
        values,
        status=status,
        language=language,
        say=partial(say, language),
        translated=partial(translated, language),
        ignored=[name for name in request.query_params.getlist(IGNORED) if re.fullmatch("[a-z_]{1,20}", name)],
        here=here,
        when=when,
        field_time=partial(when, form="%Y-%m-%dT%H:%M"),
        has_token=settings.token is not None,
    )
    response = HTMLResponse(html, status)
    if "lang" in request.query_params:
        response.set_cookie(_LANGUAGE_COOKIE, language, _YEAR, httponly=True)
    return response
