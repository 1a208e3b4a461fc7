"""Text and tables on a terminal. A name from a file is never taken for markup or for a control."""

from collections.abc import Collection, Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from exoveil_core import LightCurve
from exoveil_core.errors import printable, printable_lines

_text = Console(markup=False, emoji=False, highlight=False)
# Wide, since a row that the terminal wraps reads better than columns that are squeezed.
_tables = Console(markup=False, emoji=False, highlight=False, width=200)


def say(text: str = "", *, bold: bool = False) -> None:
    """Wrapped between words on a terminal, and left whole in a pipe."""
    _text.print(
        printable_lines(text), style="bold" if bold else None, soft_wrap=not _text.is_terminal
    )


def print_table(
    headings: Iterable[str], rows: Iterable[Iterable[str]], *, words: Collection[str] = ()
) -> None:
    """Columns are of numbers, and aligned right, unless they are among `words`."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(heading, justify="left" if heading in words else "right")
    for row in rows:
        table.add_row(*map(printable, row))
    if _tables.measure(table).maximum > _text.width:
        table.padding = 0
    _tables.print(table)


def star_title(curve: LightCurve) -> str:
    name = " = ".join([curve.star, *curve.aliases])
    return f"{name} (simulated star)" if curve.simulated else name
