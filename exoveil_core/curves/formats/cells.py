"""One line of delimited text as cells."""

import csv
import re
from collections.abc import Sequence

from exoveil_core.curves.table import is_number

SEPARATORS = ("\t", ";", "|", " ", ",")  # the comma last: it may be a decimal mark
COMMENT_MARKS = "#%/!"
_COMMENT = re.compile(rf'[ \t"]*(?!#N/A)[{COMMENT_MARKS}]')


def is_comment(line: str) -> bool:
    return _COMMENT.match(line) is not None


def split(line: str, separator: str) -> list[str]:
    """The line's cells, up to the last one that is not blank."""
    if '"' in line:
        line = re.sub("[ \t]+", " ", line).strip() if separator == " " else line
        reader = csv.reader([line], delimiter=separator, skipinitialspace=True)
        cells = [cell.strip() for cell in next(reader)]
    elif separator == " ":
        return line.split()
    elif " " in line or not line.isprintable():
        cells = [cell.strip() for cell in line.split(separator)]
    else:
        cells = line.split(separator)
    while cells and not cells[-1]:
        cells.pop()
    return cells


def count_numbers(cells: Sequence[str]) -> int:
    return sum(is_number(cell, False) or is_number(cell, True) for cell in cells)


def separator_of(lines: Sequence[str]) -> str:
    """The one that yields the most numbers; but no number holds a semicolon, as it may a comma."""
    if sum(bool(re.search(r"\d;[-\d]", line)) for line in lines) > len(lines) / 2:
        return ";"
    present = [s for s in SEPARATORS if any(s in line for line in lines)] or [SEPARATORS[0]]
    if len(present) == 1:
        return present[0]
    return max(present, key=lambda s: sum(count_numbers(split(line, s)) for line in lines))


def uses_decimal_comma(lines: Sequence[str], separator: str) -> bool:
    cells = [cell for line in lines for cell in split(line, separator)]
    if not any("," in cell for cell in cells):
        return False
    return sum(is_number(c, True) for c in cells) > sum(is_number(c, False) for c in cells)
