"""`exoveil backup`."""

from typer import Typer

commands = Typer()
