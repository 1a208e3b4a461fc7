"""`exoveil fetch`."""

from typer import Typer

commands = Typer()
