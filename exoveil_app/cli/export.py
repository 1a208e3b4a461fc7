"""`exoveil export`."""

from typer import Typer

commands = Typer()
