"""`exoveil team`."""

from typer import Typer

commands = Typer()
