"""Text as lines, lines as cells, and cells as numbers. Errors state just the cause."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from exoveil_core.errors import InputError

SEPARATORS = ("\t", ";", "|", " ", ",")  # the comma last: it may be a decimal mark
COMMENT_MARKS = "#%/!"
COMMENT = re.compile(rf'[ \t"]*(?!#N/A)[{COMMENT_MARKS}]')
MISSING = {"", "-", "--", "---", "–", "—", "...", "…", "?", "na", "n/a", "#n/a", "null", "none"}
MISSING |= {"masked", "indef", "tbd", "tbc", "tba", "unknown"}
MOST_LINES = 2_500_000  # all of Kepler at one minute is 2.1 million
SAMPLE = 200  # cells that tell a column's decimal mark

_PLAIN = str.maketrans({"−": "-", "d": "e", "D": "e", "_": "?"})  # Fortran writes 1.5D+03
_ONE_GROUP = re.compile(r"[-−+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,500 is one and a half, or 1500
_GROUPED = re.compile(r"[-−+]?[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def lines_of(text: str) -> list[str]:
    """With their endings, which a quoted cell may hold."""
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as CSV (UTF-8)")
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise InputError(f"it is longer than the limit of {MOST_LINES:,} lines")
    return re.findall(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text)


def is_blank(line: str) -> bool:
    """An empty line, a spreadsheet's empty row, a rule such as |---|---|, or Markdown's fence."""
    return line.startswith("```") or not line.strip().strip(' \t,;|"-=+:\x1a')


def split(line: str, separator: str) -> list[str]:
    """One line's cells. A space as the separator stands for any run of spaces and tabs."""
    if '"' not in line:
        return line.split() if separator == " " else [*map(str.strip, line.split(separator))]
    line = " ".join(line.split()) if separator == " " else line
    return [*map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))]


def split_rows(
    lines: Iterable[str], separator: str, comment: re.Pattern[str] | None = COMMENT, first: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and cells, without blank lines and comments."""
    numbered = enumerate(lines, first)
    for number, line in numbered:
        if not line[0].isdigit() and (is_blank(line) or (comment and comment.match(line))):
            continue
        if '"' not in line or separator == " ":
            yield number, split(line, separator)
            continue
        onwards = chain([line], (following for _, following in numbered))
        reader = csv.reader(onwards, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield number, [*map(str.strip, next(reader))]
        except csv.Error:
            if reader.line_num > 1 or line.count('"') % 2:
                cause = f"line {number} has a quotation mark that does not end its cell"
                raise InputError(cause) from None
            yield number, split(line, separator)


def separator_of(lines: Sequence[str]) -> str:
    """The one that yields the most numbers; but no number holds a semicolon, as it may a comma."""
    if sum(bool(re.search(r"\d;[-\d]", line)) for line in lines) > len(lines) / 2:
        return ";"
    present = [s for s in SEPARATORS if any(s in line for line in lines)] or [SEPARATORS[0]]
    if len(present) == 1:
        return present[0]
    return max(present, key=lambda s: sum(count_numbers(split(line, s)) for line in lines))


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    try:
        float(cell.translate(_PLAIN).replace(",", "."))
    except ValueError:
        return False
    return True


def count_numbers(cells: Iterable[str]) -> int:
    return sum(map(is_number, cells))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The point or the comma, by the cells that leave no doubt; None if there are none."""
    marks = Counter(
        "," if "," in cell else "."
        for cell in cells
        if ("," in cell or "." in cell) and is_number(cell) and not _ONE_GROUP.fullmatch(cell)
    )
    return max(marks, key=marks.__getitem__, default=None)


def to_numbers(cells: Sequence[str], table_mark: str | None) -> tuple[np.ndarray, dict[int, str]]:
    """A column's numbers, and by row what is wrong with the others, which become NaN.

    "1,500" is 1.5 among decimal commas, and 1500 in a column of whole numbers in a table whose
    decimal mark is the point. Anywhere else it is ambiguous.
    """
    if table_mark != "," and "_" not in "".join(cells):  # Python takes 1_0 for a number
        with suppress(ValueError):
            return np.array([float(cell or "nan") for cell in cells]), {}
    own_mark = decimal_mark(cells[:: max(1, len(cells) // SAMPLE)])
    numbers, faults = np.full(len(cells), np.nan), {}
    for row, cell in enumerate(map(str.strip, cells)):
        if cell.lower() not in MISSING:
            try:
                numbers[row] = _number(cell, own_mark or table_mark, whole=own_mark is None)
            except InputError as fault:
                faults[row] = str(fault)
    return numbers, faults


def _number(cell: str, mark: str | None, *, whole: bool) -> float:
    other = "." if mark == "," else ","
    plain = cell
    if grouped := _GROUPED.fullmatch(cell):
        if not _ONE_GROUP.fullmatch(cell):
            return float(cell.replace(grouped[1], "").translate(_PLAIN).replace(",", "."))
        if other in cell and not (whole and mark == "."):
            raise InputError(
                f"{cell!r}, whose {other!r} may mark decimals or thousands; "
                "save the table without thousands separators, and with one decimal mark"
            )
        plain = cell.replace(other, "")
    if other in plain or not is_number(plain):
        example = f"1234{mark or '.'}5"
        raise InputError(f"{cell[:40]!r} where a plain number such as {example} belongs")
    return float(plain.translate(_PLAIN).replace(",", "."))
