"""Adding posts: the place to drop a file, the followed folder, and one file from its columns to its rejects."""

from dataclasses import asdict
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from tingchao.core.settings import Settings
from tingchao.errors import InputError
from tingchao.ingest.fields import NO_COLUMN
from tingchao.ingest.records import Hints
from tingchao.ingest.sample import SAMPLED_RECORDS, Sample
from tingchao.storage.store import Row
from tingchao.stream.imports import Import
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.rejects import RejectsView
from tingchao.web.dashboard.views.view import View

_SHOWN_POSTS, _SHOWN_REJECTS = 5, 10


class ReadingForm(BaseModel):
    """The settings of those names. An empty one leaves the server's own."""

    text_column: str = ""
    time_column: str = ""
    id_column: str = ""
    author_column: str = ""
    region_column: str = ""
    reposts_column: str = ""
    comments_column: str = ""
    likes_column: str = ""
    parent_column: str = ""
    followers_column: str = ""
    verified_column: str = ""
    encoding: str = ""
    reference_time: str = ""
    date_order: Literal["", "dmy", "mdy", "ymd"] = ""

    def hints(self, settings: Settings) -> Hints:
        return Hints.of(settings.model_copy(update=self.model_dump(exclude_defaults=True)))


class ImportsView(View):
    template = "imports"


class ImportView(View):
    template = "import"
    no_column, sampled_records = NO_COLUMN, SAMPLED_RECORDS
    fields = tuple(name.removesuffix("_column") for name in ReadingForm.model_fields if name.endswith("_column"))
    encodings = ("utf-8", "gb18030", "big5", "utf-16-le", "cp1252")

    def __init__(self, site: Site, file: Import, form: ReadingForm) -> None:
        super().__init__(site)
        self.file, self.form, self.stage = file, form, file.stage

    @cached_property
    def sample(self) -> Sample:
        try:
            return self.file.sample(self.form.hints(self.settings))
        except InputError as error:
            return Sample(self.file.name, failure=str(error))

    @cached_property
    def unaided(self) -> Sample:
        """As it is understood when no column is named."""
        rest = ReadingForm(**self.form.model_dump(include={"encoding", "reference_time", "date_order"}))
        return (
            self.sample if rest == self.form or not self.sample.columns else self.file.sample(rest.hints(self.settings))
        )

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.sample.columns, *self.unaided.columns]))

    def recognised(self, field: str) -> str | None:
        return self.unaided.fields.get("created_at" if field == "time" else field)

    @property
    def posts(self) -> list[Row]:
        return [asdict(post) for post in self.sample.posts[:_SHOWN_POSTS]]

    @cached_property
    def stored_rejects(self) -> list[Row]:
        return RejectsView(self.site, self.file.name, 1).found[:_SHOWN_REJECTS]
