"""Creates the tables and views, and checks their format."""

import re
from importlib.resources import files
from string import Template

from tingchao.errors import InputError
from tingchao.storage.store import COMMITTED, Store

FORMAT_VERSION = 1

_TABLE_SETTINGS = (
    # Otherwise a power cut could keep a commit's row and lose the rows that it stands for.
    "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, "
    # Statistics for the planner cost a fifth of a small insert, and no query here gains by them.
    "auto_statistics_types = '', "
    # The HTTP client sends an insert again when its answer is lost; the token of `Database.insert` drops the copy.
    "non_replicated_deduplication_window = 20, "
    # Replaced parts leave the disk at once, and erased text with them.
    "old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 2, "
    "cleanup_delay_period_random_add = 0"
)
# A small part is one file to sync, and not a dozen. Not every server can do that.
_EMBEDDED_SETTINGS = ", min_bytes_for_full_part_storage = 10000000"


def has_schema(store: Store, place: str) -> bool:
    """Raises InputError if it is of a format that this release cannot read."""
    if not store.rows("SELECT 1 FROM system.tables WHERE database = currentDatabase() AND name = 'schema_version'"):
        return False
    version = store.rows("SELECT max(version) AS latest FROM schema_version")[0]["latest"]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{place} is in format {version}, written by a newer Tingchao; this one reads format {FORMAT_VERSION}."
        )
    return bool(version)


def create_schema(store: Store, *, is_embedded: bool) -> None:
    """The version is written last, so a kill part-way is finished by the next run."""
    scripts = (files("tingchao.storage").joinpath(name) for name in ("schema.sql", "views.sql"))
    script = re.sub(r"--.*", "", "".join(file.read_text(encoding="utf-8") for file in scripts if file.is_file()))
    script = Template(script).substitute(committed=COMMITTED)
    version_table = "CREATE TABLE IF NOT EXISTS schema_version (version UInt32) ENGINE = MergeTree ORDER BY version"
    settings = _TABLE_SETTINGS + (_EMBEDDED_SETTINGS if is_embedded else "")
    for statement in [*script.split(";")[:-1], version_table]:
        if "ENGINE" in statement:
            statement += (", " if "SETTINGS" in statement else " SETTINGS ") + settings
        store.execute(statement.strip())
    store.insert("schema_version", [[FORMAT_VERSION]])
