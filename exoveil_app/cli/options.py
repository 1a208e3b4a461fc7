"""Arguments and a progress bar that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Argument, Option

Targets = Annotated[
    list[str] | None,
    Argument(
        metavar="PATH_OR_NAME",
        help="Light-curve files, folders, or stars such as Kepler-167. A star's files are joined.",
    ),
]
Examples = Annotated[
    list[str] | None,
    Option("--example", metavar="WORD", help="A simulated star, by a word of its name."),
]
ModelFolder = Annotated[
    Path | None,
    Option("--model", metavar="FOLDER", help="Weights from `exoveil train`, not the shipped ones."),
]
Device = Annotated[
    str, Option(metavar="NAME", envvar="EXOVEIL_DEVICE", help="auto, cpu, cuda, cuda:1 and so on.")
]
Seed = Annotated[
    int, Option(metavar="N", min=0, max=2**31 - 1, help="The same seed, the same result.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[..., None]]:
    """A callback for the fraction done and, if it changes, the stage. Drawn only on a terminal."""
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, desc=description, bar_format=layout, disable=None, leave=False) as bar:

        def show(fraction: float, stage: str = description) -> None:
            bar.n = fraction
            bar.set_description_str(stage)

        yield show
