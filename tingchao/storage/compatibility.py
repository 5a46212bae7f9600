"""Fits a client to its server's version and its user's rights, and refuses those that cannot work."""

from typing import Any

import clickhouse_connect
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import DatabaseError

from tingchao.errors import InputError, ReadOnlyError, TingchaoError
from tingchao.storage.store import quoted

LEAST_VERSION = "25.8"

# These hold whatever a server's own defaults are.
_FOR_READING = {"join_use_nulls": "0"}
# The query log would keep the names that `forget` erases.
_FOR_WRITING = {"async_insert": "0", "mutations_sync": "1", "log_queries": "0"}
# These change no result, so a server may lack them or forbid them.
_FOR_SPEED = {
    "min_table_rows_to_use_projection_index": "0",  # posts are found by id through one
    # Each commit changes every query's condition, so nothing that is compiled or cached for it is used for long.
    "compile_expressions": "0",
    "compile_aggregate_expressions": "0",
    "compile_sort_description": "0",
    "use_query_condition_cache": "0",
}


def new_client(place: str, **options: Any) -> Client:
    """With each of the settings that its server knows and its user may change."""
    try:
        client = clickhouse_connect.get_client(**options)
    except DatabaseError as error:
        if "Unknown identifier: readonly" in str(error):  # the client cannot even connect, as to Debian's 18.16
            raise _too_old(place, "is too old") from None
        raise
    for name, value in (_FOR_READING | _FOR_WRITING | _FOR_SPEED).items():
        if name in client.server_settings and not client.server_settings[name].readonly:
            client.set_client_setting(name, value)
    return client


def check_reader(client: Client, place: str) -> None:
    if not client.min_version(LEAST_VERSION):
        raise _too_old(place, f"is version {client.server_version}")
    _check_settings(client, _FOR_READING, place)


def check_writer(client: Client, database: str, place: str) -> None:
    if client.server_settings["readonly"].value != "0":
        why = "their profile sets `readonly`"
    elif not client.command(f"CHECK GRANT INSERT ON {quoted(database)}.commits"):
        why = "they have no INSERT grant"
    else:
        return _check_settings(client, _FOR_WRITING, place)
    raise ReadOnlyError(f"This command writes, and the ClickHouse user may only read {place}: {why}.")


def _check_settings(client: Client, needed: dict[str, str], place: str) -> None:
    for name, value in needed.items():
        present = client.server_settings[name]
        if present.readonly and present.value != value:
            raise InputError(
                f"Tingchao needs {name} = {value}, which this user of {place} may not set. Put it in their profile."
            )


def _too_old(place: str, found: str) -> TingchaoError:
    return TingchaoError(f"ClickHouse at {place} {found}. Tingchao needs version {LEAST_VERSION} or later.")
