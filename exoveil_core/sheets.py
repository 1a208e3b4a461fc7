"""A text table with named columns, as an archive serves it or a spreadsheet saves it again."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from exoveil_core.curves.table import Column, RawTable
from exoveil_core.errors import InputError

SEPARATORS = ",;\t|"
LONGEST_PREAMBLE = 500
LONGEST_HEADER = 50_000
SAMPLE_ROWS = 50


def column_key(name: str) -> str:
    """'Period (days)' becomes 'period_days'."""
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


@dataclass(frozen=True, eq=False)
class Sheet:
    """Errors state just the cause, as in "line 7 has …"."""

    keys: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]  # where each row starts in the file

    def text(self, key: str | None) -> list[str]:
        """Blanks for a column that is not there."""
        if key not in self.keys:
            return [""] * len(self.rows)
        if self.keys.count(key) > 1:
            raise InputError(f"it has two columns named {key}")
        index = self.keys.index(key)
        return [row[index] for row in self.rows]

    def numbers(self, key: str | None) -> np.ndarray:
        """NaN for blanks, and for a column that is not there."""
        if key is None or key not in self.keys:
            return np.full(len(self.rows), np.nan)
        table = RawTable([], decimal_comma=self._decimal_comma, line_numbers=self.lines)
        return table.numbers(Column(key, np.array(self.text(key), object)))

    @cached_property
    def _decimal_comma(self) -> bool:
        cells = [cell for row in self.rows[:SAMPLE_ROWS] for cell in row]
        marks = [m[1] for cell in cells if (m := re.fullmatch(r"\s*-?\d+([.,])\d+\s*", cell))]
        return marks.count(",") > marks.count(".")


def read_sheet(
    text: str, is_header: Callable[[Collection[str]], bool], *, strict: bool
) -> Sheet | None:
    """The rows under the first line whose column keys pass `is_header`; None if none does.

    Unless `strict`, comments and footers are passed over, and stray quotation marks kept as text.
    """
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as CSV (UTF-8)")
    lines = io.StringIO(text, newline="")
    for number, line in enumerate(islice(lines, LONGEST_PREAMBLE), 1):
        for separator in filter(line.__contains__, SEPARATORS):
            keys = list(
                map(column_key, next(csv.reader([line[:LONGEST_HEADER]], delimiter=separator)))
            )
            if is_header(keys):
                while not keys[-1]:
                    keys.pop()
                rows = {
                    start: row
                    for start, row in _rows(lines, separator, number + 1, strict)
                    if any(map(str.strip, row))
                    and (strict or not _is_remark(row))
                    and not _repeats_header(row, keys)
                }
                return _whole(keys, rows, ends_a_line=text.endswith(("\n", "\r")))
    return None


def _rows(
    lines: io.StringIO, separator: str, first: int, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    """Each with the line that it starts on."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    start = first
    try:
        for row in reader:
            yield start, row
            start = first + reader.line_num
    except csv.Error:
        raise InputError(f"line {start} has a quotation mark that does not end its cell") from None


def _whole(keys: list[str], rows: dict[int, list[str]], *, ends_a_line: bool) -> Sheet:
    width, last = len(keys), max(rows, default=0)
    if rows and not ends_a_line and len(rows[last]) < width:
        raise InputError(f"it is truncated: line {last} stops after {len(rows[last])} cells")
    for line, row in rows.items():
        if any(map(str.strip, row[width:])):
            raise InputError(f"line {line} has more cells than the header's {width}")
        row += [""] * (width - len(row))
    return Sheet(keys, list(rows.values()), list(rows))


def _is_remark(row: list[str]) -> bool:
    """A comment, or a footer: words in the first cell and nothing else."""
    first = row[0].strip()
    if any(map(str.strip, row[1:])):
        return first.startswith("#")
    return not re.fullmatch(r"\w* ?\d+", first)


def _repeats_header(row: list[str], keys: list[str]) -> bool:
    return not row[0][-1:].isdigit() and list(map(column_key, row[:2])) == keys[:2]
