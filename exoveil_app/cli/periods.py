"""`exoveil periods`."""

from typer import Typer

commands = Typer()
