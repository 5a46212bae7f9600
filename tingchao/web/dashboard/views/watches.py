"""The watches, a form for another, and what that one would have caught."""

from dataclasses import asdict
from datetime import timedelta
from functools import cached_property

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from tingchao.core.watch import Watch
from tingchao.core.watch_draft import WatchDraft
from tingchao.errors import InputError
from tingchao.reports.watch_trial import Trial, try_watch
from tingchao.storage.read import topics
from tingchao.storage.read.periods import Period
from tingchao.storage.read.samples import newest_posts, topic_samples
from tingchao.storage.read.watches import stored_watches
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.view import Download, View

_SHOWN = 30
_WATCH_COLUMNS = "name phrase words required excluded on_posts threshold severity channels"


class WatchForm(WatchDraft, extra="ignore"):
    edit: str | None = None  # a stored watch's name, to start from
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
    most_tried = 10_000  # posts; scoring shares a core with placement

    def __init__(self, site: Site, form: WatchForm) -> None:
        super().__init__(site)
        self.watches, self.form = stored_watches(self.store), form
        if form.edit is not None:
            if form.edit not in self.watches:
                raise InputError(f"No watch is named {form.edit}.")
            self.form = self._form_of(self.watches[form.edit])
        self.downloads = {"watches": Download(_WATCH_COLUMNS, lambda: map(asdict, self.watches.values()))}
        if form.trial and not self.form.is_blank:
            columns = "relevance is_hit topic label id created_at author text"
            self.downloads["trial"] = Download(columns, lambda: (vars(m) | m.post for m in self.trial.matches))

    @cached_property
    def watch(self) -> Watch:
        return self.form.watch(self.settings)

    @cached_property
    def trial(self) -> Trial:
        return try_watch(self.watch, self.tried_posts, self.site.query_encoder.relevance, _SHOWN)

    @cached_property
    def tried_posts(self) -> list[Row]:
        """Newest first, each with its listed topic and label, or None."""
        period = Period.ending(self.clock + timedelta(seconds=1), timedelta(hours=self.form.trial or 0))
        posts = (newest_posts if self.form.on_posts else topic_samples)(self.store, period, self.most_tried)
        listed = topics.described(self.store, list({post["topic"] for post in posts if post["topic"]}))
        subjects = (listed.get(post["topic"], {}) for post in posts)
        return [post | {"topic": s.get("id"), "label": s.get("label")} for post, s in zip(posts, subjects, strict=True)]

    def _form_of(self, watch: Watch) -> WatchForm:
        """Without the channels that have since left the settings."""
        channels = [name for name in watch.channels if name in self.settings.channels]
        return self.form.model_copy(update=asdict(watch) | {"channels": channels})
