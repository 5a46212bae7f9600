"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import gc
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from tingchao.cli.commands import analysis, editing, grafana, reporting, service, study, tracking, watches
from tingchao.core.caches import place_caches
from tingchao.core.process import tune_process
from tingchao.errors import TingchaoError

_COMPILING = ("run", "demo", "serve", "encode", "study")  # a command that only reads needs no cache

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in (tracking, analysis, reporting, editing, study, service):
    app.add_typer(commands.app)
app.add_typer(watches.app, name="watch")
app.add_typer(service.notify_app, name="notify")
app.add_typer(grafana.app, name="grafana")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("tingchao"))
        raise typer.Exit


@app.callback()
def overview(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Tingchao (听潮) tracks topics in a stream of Weibo posts. Try: tingchao demo"""
    try:
        place_caches()
    except TingchaoError:
        if context.invoked_subcommand in _COMPILING:
            raise


def main() -> None:
    tune_process()
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="tingchao")
    except TingchaoError as error:
        from tingchao.cli.output import note

        note(f"Error: {error}")
        sys.exit(error.exit_code)
    finally:
        gc.freeze()  # or the interpreter spends a second collecting on its way out
