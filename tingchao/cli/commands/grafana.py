"""Commands that set up Grafana."""

from pathlib import Path
from typing import Annotated

import typer

from tingchao.core.settings import load_settings

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Install dashboards and alert rules in Grafana.")


@app.command()
def push(
    url: Annotated[str | None, typer.Option("--url", metavar="URL", help="Like https://grafana.example.com")] = None,
) -> None:
    """Install or update the data source, dashboards and alert rules in a running Grafana.

    Secrets have no flags. Set TINGCHAO_GRAFANA_TOKEN to the token of a service account with the Admin role, and
    TINGCHAO_GRAFANA_CLICKHOUSE to the URL by which Grafana reaches ClickHouse, with a read-only user.
    """
    from tingchao.cli.output import log_to_stderr, note
    from tingchao.grafana.push import push

    settings = load_settings(grafana_url=url)
    log_to_stderr(settings)
    print(push(settings, note))


@app.command()
def files(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Write the same as provisioning files, for a Grafana that is set up from disk."""
    from tingchao.cli.output import counted, note
    from tingchao.grafana.files import write_files

    note(f"{counted(write_files(folder), 'file')} written to {folder}.")
