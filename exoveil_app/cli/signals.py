"""`exoveil signals`."""

from typer import Typer

commands = Typer()
