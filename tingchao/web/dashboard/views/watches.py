"""The watches, a form for another, and what that one would have caught."""

from dataclasses import asdict
from datetime import timedelta
from functools import cached_property

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from tingchao.core.watch import Watch
from tingchao.core.watch_draft import WatchDraft
from tingchao.errors import ParameterError
from tingchao.notify.outbox import channels_of
from tingchao.reports.aliases import suggested_aliases
from tingchao.reports.hits import Hit
from tingchao.reports.matching import JUDGED_TOPICS, Trial
from tingchao.reports.viewpoints import segmenter_of
from tingchao.storage.read import stream
from tingchao.storage.read.periods import Period
from tingchao.storage.read.watches import stored_watches
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.view import Download, View

_SHOWN, _NEAR_MISSES = 30, 5
_WATCH_COLUMNS = "name phrase kind words risks required excluded on_posts threshold severity channels"


class WatchForm(WatchDraft, extra="ignore"):
    edit: str | None = None  # a stored watch's name, to start from
    was: str = ""  # that name, while the form is being filled in
    trial: int | None = Field(None, ge=1, le=168)  # over so many hours

    @classmethod
    def of(cls, request: Request) -> "WatchForm":
        given = {name: value for name, value in request.query_params.items() if value}
        try:
            return cls.model_validate(given | {"channels": request.query_params.getlist("channels")})
        except ValidationError as error:
            raise RequestValidationError([e | {"loc": ("query", *e["loc"])} for e in error.errors()]) from None


class WatchesView(View):
    template = "watches"

    def __init__(self, site: Site, form: WatchForm) -> None:
        super().__init__(site)
        self.watches, self.form = stored_watches(self.store), form
        if form.edit is not None:
            if form.edit not in self.watches:
                raise ParameterError(f"No watch is named {form.edit}.", "edit")
            self.form = self._form_of(self.watches[form.edit])
        self.downloads = {"watches": Download(_WATCH_COLUMNS, lambda: map(asdict, self.watches.values()))}
        if form.trial and not self.form.is_blank:
            columns = "relevance is_hit matched topic label id created_at author text"
            self.downloads["trial"] = Download(columns, lambda: map(_row_of, self.trial.ranked))

    @cached_property
    def watch(self) -> Watch:
        return self.form.watch(self.settings)

    @cached_property
    def period(self) -> Period:
        return Period.ending(self.clock + timedelta(seconds=1), timedelta(hours=self.form.trial or 0))

    @cached_property
    def tried_posts(self) -> int:
        return stream.posts_in(self.store, self.period)

    @cached_property
    def trial(self) -> Trial:
        return self.site.matcher.trial(self.watch, self.period, JUDGED_TOPICS)

    @property
    def shown(self) -> list[Hit]:
        return self.trial.ranked[: min(self.trial.caught + _NEAR_MISSES, _SHOWN)]

    @cached_property
    def aliases(self) -> list[str]:
        segmenter = segmenter_of(self.settings.user_dict, self.settings.stop_words)
        return suggested_aliases(self.store, self.watch, self.trial, self.period, segmenter)

    def lost_channels(self, watch: Watch) -> list[str]:
        return [name for name in watch.channels if name not in self.settings.channels]

    def channels_of(self, watch: Watch) -> list[str]:
        return channels_of(watch, self.settings)

    def _form_of(self, watch: Watch) -> WatchForm:
        """A default threshold is left blank, so that it follows what the watch fires on."""
        channels = [name for name in watch.channels if name in self.settings.channels]
        threshold = None if watch.has_default_threshold else watch.threshold
        return self.form.model_copy(
            update=asdict(watch) | {"channels": channels, "threshold": threshold, "was": watch.name}
        )


def _row_of(hit: Hit) -> Row:
    post, topic = hit.post or {}, hit.topic or {"id": (hit.post or {}).get("topic")}
    row = {"relevance": hit.relevance, "is_hit": hit.is_hit, "matched": hit.matched}
    return (
        row
        | {"topic": topic["id"], "label": topic.get("label")}
        | {key: post.get(key) for key in ("id", "created_at", "author", "text")}
    )
