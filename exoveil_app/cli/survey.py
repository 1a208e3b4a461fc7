"""`exoveil survey`."""

from typer import Typer

commands = Typer()
