"""The `exoveil` command. Each sub-command imports what it needs when it runs, to start fast."""

import sys

import typer

from exoveil_app.cli import (
    app,
    backup,
    catalogue,
    completeness,
    demo,
    export,
    fetch,
    models,
    periods,
    search,
    signals,
    survey,
    team,
    train,
)
from exoveil_core import InputError

cli = typer.Typer(
    help="Find and vet planets that transit only once.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (
    app,
    demo,
    search,
    fetch,
    survey,
    periods,
    signals,
    catalogue,
    export,
    team,
    backup,
    models,
    completeness,
    train,
):
    cli.add_typer(module.commands)


def main() -> None:
    try:
        cli()
    except InputError as refusal:
        sys.exit(" ".join(str(refusal).splitlines()))
