"""A text table with named columns, as an archive serves it or a spreadsheet saves it again."""

import csv
import io
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from exoveil_core.curves.table import Column, RawTable
from exoveil_core.errors import InputError

SEPARATORS = ",;\t|"
LONGEST_PREAMBLE = 500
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


def read_sheet(text: str, is_header: Callable[[Collection[str]], bool]) -> Sheet | None:
    """The rows under the first line whose column keys pass `is_header`; None if none does."""
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as CSV (UTF-8)")
    lines = io.StringIO(text, newline="")
    try:
        for number, line in enumerate(islice(lines, LONGEST_PREAMBLE), 1):
            for separator in filter(line.__contains__, SEPARATORS):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if is_header(keys := list(map(column_key, cells))):
                    return _rows_under(keys, lines, separator, number, text.endswith(("\n", "\r")))
    except csv.Error:
        raise InputError("it is not a table of text, or a quotation mark is not closed") from None
    return None


def _rows_under(
    keys: list[str], lines: io.StringIO, separator: str, header_line: int, ends_whole: bool
) -> Sheet:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    width = max(index for index, key in enumerate(keys, 1) if key)
    rows, starts, next_line, row = [], [], header_line + 1, keys
    for row in reader:
        line, next_line = next_line, header_line + reader.line_num + 1
        if _is_remark(row) or _repeats_header(row, keys):
            continue
        if any(cell.strip() for cell in row[width:]):
            raise InputError(f"line {line} has more cells than the header's {width}")
        rows.append(row + [""] * (width - len(row)))
        starts.append(line)
    if not ends_whole and len(row) < width and not _is_remark(row):
        raise InputError(f"it is truncated: line {starts[-1]} stops after {len(row)} cells")
    return Sheet(keys[:width], rows, starts)


def _is_remark(row: list[str]) -> bool:
    """An empty row, a comment, or a footer: words in the first cell and nothing else."""
    first = row[0].strip() if row else ""
    if first.startswith("#"):
        return True
    return not any(map(str.strip, row[1:])) and not re.fullmatch(r"\w* ?\d+", first)


def _repeats_header(row: list[str], keys: list[str]) -> bool:
    return not row[0][-1:].isdigit() and list(map(column_key, row[:2])) == keys[:2]
