"""The `arrayon` command: its list of subcommands, and how it ends."""

import atexit
import gc
import os
import sys
import warnings
from typing import Annotated

import typer

from arrayon.cli import asking, demo, fitting, reading, simulating
from arrayon.errors import ArrayonError

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    demo.demo,
    reading.inspect,
    fitting.fit,
    fitting.compare,
    asking.predict,
    asking.score,
    asking.explain,
    asking.impute,
    asking.suggest,
    asking.surprises,
    asking.effects,
    asking.blocks,
    asking.clusters,
    asking.check,
    asking.replicate,
    asking.diagnostics,
    asking.report,
    simulating.simulate,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        import arrayon

        print(arrayon.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Predict the missing cells of a network, knowledge graph or table, and show its structure."""


def _as_note(message: Warning, *_: object) -> str:
    from arrayon.cli.output import printable

    return printable(f"Warning: {message}") + "\n"


def main() -> None:
    # Imports make a million lasting objects. Searching those for cycles would add half a second to a command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    warnings.formatwarning = _as_note  # type: ignore[assignment]
    try:
        app()
    except (ArrayonError, MemoryError) as error:
        from arrayon.cli.output import note

        note(f"Error: {str(error) or 'There is not enough memory.'}")
        sys.exit(BAD_INPUT)
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            # A chain may be deep in compiled code or in the compiler; a normal exit would wait for it.
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
