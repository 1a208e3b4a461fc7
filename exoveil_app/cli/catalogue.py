"""`exoveil catalogue`."""

from typer import Typer

commands = Typer()
