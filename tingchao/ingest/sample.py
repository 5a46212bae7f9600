"""The first records of a file, and how its columns were understood."""

from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.decoding import Decoding
from tingchao.ingest.fields import find_fields
from tingchao.ingest.files import records_in
from tingchao.ingest.opening import Input, OpenFile, archived_files, opened
from tingchao.ingest.records import Hints, PostMaker
from tingchao.ingest.tables import NoPostsError

SAMPLED_RECORDS = 200


@dataclass
class Sample:
    source: str  # of a zip, its first file that has posts
    columns: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)  # the column that each was taken from
    posts: list[Post] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    encoding: str | None = None
    failure: str = ""  # why it cannot be read like this


def sample_of(given: Input, hints: Hints) -> Sample:
    try:
        with opened(given) as file:
            if (members := archived_files(file)) is None:
                return _sample(file, hints)
            best = Sample(given.name, failure=f"The zip {given.name} has no file of posts.")
            for member in members:
                if (sample := sample_of(member, hints)).posts:
                    return sample
                best = sample if len(sample.fields) + bool(sample.columns) > len(best.fields) else best
            return best
    except InputError as error:
        return Sample(given.name, failure=str(error))


def _sample(file: OpenFile, hints: Hints) -> Sample:
    sample, maker, decoding = Sample(file.input.name), PostMaker(hints), Decoding(hints.encoding)
    try:
        with closing(records_in(file, maker, decoding)) as records:
            for record in islice(records, SAMPLED_RECORDS):
                if isinstance(record, Reject):
                    sample.rejects.append(record)
                else:
                    sample.posts.append(record)
                    sample.fields = {name: found[0] for name, found in maker.layout.items()} | sample.fields
    except InputError as error:
        sample.failure, sample.columns = str(error), error.columns if isinstance(error, NoPostsError) else []
    sample.columns = [name for name in sample.columns or maker.columns if name.strip()]
    layout = find_fields(tuple(sample.columns), hints.columns)
    sample.fields, sample.encoding = (
        sample.fields or {name: found[0] for name, found in layout.items()},
        decoding.encoding,
    )
    return sample
