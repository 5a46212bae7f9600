"""Creates the tables of tables.sql and the views of views.sql."""

import re
from importlib.resources import files
from string import Template

from clickhouse_connect.driver.common import version_at_least

from tingchao.storage.parents import CHAIN
from tingchao.storage.store import COMMITTED, TALLIES, Store
from tingchao.storage.whole_posts import posts_query

_TABLE_SETTINGS = (
    # Otherwise a power cut could keep a commit's row and lose the rows that it stands for.
    "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, "
    # The HTTP client sends an insert again when its answer is lost; the token of `Database.insert` drops the copy.
    "non_replicated_deduplication_window = 20, "
    # Replaced parts leave the disk at once, and erased text with them.
    "old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 2, "
    "cleanup_delay_period_random_add = 0"
)
# Statistics for the planner cost a fifth of a small insert, and no query here gains by them. Older servers have none.
_NO_STATISTICS = ", auto_statistics_types = ''"
_STATISTICS_SINCE = "26.3"  # system.merge_tree_settings would say, but reading it takes a grant
# A small part is one file to sync, and not a dozen. Not every server can do that.
_EMBEDDED_SETTINGS = ", min_bytes_for_full_part_storage = 10000000"


def table_names(store: Store) -> set[str]:
    """Those of views too."""
    return {row["name"] for row in store.rows("SELECT name FROM system.tables WHERE database = currentDatabase()")}


def create_table(store: Store, statement: str, *, is_embedded: bool) -> None:
    settings = _TABLE_SETTINGS + (_EMBEDDED_SETTINGS if is_embedded else "")
    if version_at_least(store.rows("SELECT version() AS version")[0]["version"], _STATISTICS_SINCE):
        settings += _NO_STATISTICS
    store.execute(statement + (", " if "SETTINGS" in statement else " SETTINGS ") + settings)


def create_tables(store: Store, *, is_embedded: bool) -> None:
    """Only those that are missing."""
    for statement in _statements("tables.sql"):
        create_table(store, statement, is_embedded=is_embedded)


def create_views(store: Store, *, replace: bool) -> None:
    """Each is replaced in one step, so a reader never finds one missing."""
    for statement in _statements("views.sql"):
        store.execute(
            statement.replace("CREATE VIEW", "CREATE OR REPLACE VIEW" if replace else "CREATE VIEW IF NOT EXISTS")
        )
    for name in table_names(store) if replace else ():
        if name.startswith("_tmp_replace_"):  # left by a kill in that step
            store.execute("DROP TABLE IF EXISTS {name:Identifier}", name=name)


def _statements(name: str) -> list[str]:
    script = re.sub(r"--.*", "", files("tingchao.storage").joinpath(name).read_text(encoding="utf-8"))
    script = Template(script).substitute(committed=COMMITTED, tallies=TALLIES, chain=CHAIN, posts=posts_query())
    return [statement.strip() for statement in script.split(";")[:-1]]
