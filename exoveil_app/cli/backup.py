"""`exoveil backup` and `exoveil restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from exoveil_app.access import owner
from exoveil_core.errors import printable

commands = Typer()


@commands.command()
def backup(
    to: Annotated[
        Path | None,
        Argument(help="A folder or a new FILE.sqlite; by default backups/."),
    ] = None,
    list_them: Annotated[
        bool, Option("--list", help="Make none; list those in backups/, oldest first.")
    ] = False,
) -> None:
    """Copy the whole database to one file, and print its path. The app can keep running."""
    from exoveil_app.storage import workspace
    from exoveil_app.workflows.team import backups

    if to is None and workspace.is_read_only():
        to = Path.cwd()
    for file in backups.listed(by=owner()) if list_them else [backups.back_up(to, by=owner())]:
        print(printable(str(file)))


@commands.command()
def restore(file: Annotated[Path, Argument(help="Made by `exoveil backup`.")]) -> None:
    """Put a backup in the place of the data, which is itself backed up first."""
    from exoveil_app.server import addresses
    from exoveil_app.workflows.team import backups

    restored = backups.restore(file, by=owner())
    print(printable(f"Restored {file}."))
    if restored.kept:
        print(printable(f"What it replaced is kept in {restored.kept}"))
    if restored.lead:
        print("Who was revoked after this backup cannot be known, so none of its links works.")
        print(f"The new link of {restored.lead.actor.name}, a lead:\n")
        print(f"  {restored.lead.link(addresses.of_the_team())}\n")
    if restored.shut_out:
        print(
            "These count as revoked until the Team page or `exoveil team link NAME` lets them in:"
        )
        print(*(f"  {name}" for name in restored.shut_out), sep="\n")
