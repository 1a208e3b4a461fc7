"""`exoveil train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from exoveil_app.cli.options import Device, Seed, progress_bar

commands = Typer()


@commands.command()
def train(
    sources: Annotated[list[Path], Argument(help="Folders, light-curve files or parquet tables.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write the weights to.")],
    known: Annotated[
        list[Path] | None, Option(help="A catalogue whose transits are cut out of the sources.")
    ] = None,
    hosts: Annotated[
        list[Path] | None,
        Option(help="Light curves whose known planets and binaries are examples."),
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
    quick: Annotated[bool, Option("--quick", help="A short, weak run to try the set-up.")] = False,
) -> None:
    """Train the world model and the classifier from light curves."""
    from exoveil_core.training import pipeline

    with progress_bar("Reading") as show:
        pipeline.train(
            sources,
            output,
            known=known or (),
            hosts=hosts or (),
            seed=seed,
            device=device,
            quick=quick,
            progress=lambda stage, fraction: show(fraction, stage),
        )
    print(f"Wrote {output}. Search with it: exoveil search --model {output} FILE")
