"""A text table, as an archive serves it, a program writes it or a spreadsheet saves it again.

Light curves, catalogues, signals, labels and lists of stars are all read here. Each caller says
what its header looks like; titles, comments, separators, quotes, decimal marks and footers are the
same for all. Errors state just the cause, as in "line 7 has …".
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from exoveil_core import cells
from exoveil_core.cells import COMMENT, count_numbers, is_blank, is_number, split
from exoveil_core.errors import InputError

LONGEST_PREAMBLE = 500  # lines
LONGEST_LINE = 100_000  # characters
MOST_CELLS = 20_000_000
SAMPLE_ROWS = 40

_PROSE = re.compile(r"and|vs|versus|against|of|the|is|are", re.IGNORECASE)
_NAME_WITH_UNIT = re.compile(r"[^\s(\[]+(?:\s+[-−]\s+[\d.]+)?(?:\s*[(\[].*?[)\]])*")
_COMMENT_BUT_NO_RANK = re.compile(rf'(?![ \t"]*#\d{{1,3}}\b(?!\.)){COMMENT.pattern}')  # as in "#1"
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|median|count):?", re.IGNORECASE)
_STAR = r"\w*[ -]?\d+"  # as in "KIC 5"
_TITLE = re.compile(rf"(?!{_STAR}$)[^\W\d].*")


def column_key(name: str) -> str:
    """'Period (days)' becomes 'period_days', and 'Depth (%)' 'depth_percent'."""
    return "_".join(re.findall(r"[^\W_]+", name.lower().replace("%", " percent")))


@dataclass(frozen=True, eq=False)
class Sheet:
    """Rows of text, each as wide as the header. A column is asked for by its `column_key`."""

    names: Sequence[str]  # blank where the file names no columns
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]  # where each row starts in the file
    units: Sequence[str] = ()  # a row of them under the header, if it was asked for
    remarks: Sequence[str] = ()  # the other lines above the rows
    decimal_mark: str | None = None

    @cached_property
    def keys(self) -> list[str]:
        return [*map(column_key, self.names)]

    def text(self, key: str | None) -> list[str]:
        """Blanks for a column that is not there."""
        if key is None or key not in self.keys:
            return [""] * len(self.rows)
        if self.keys.count(key) > 1:
            raise InputError(f"it has two columns named {key}")
        index = self.keys.index(key)
        return [row[index] for row in self.rows]

    def numbers(self, key: str | None) -> np.ndarray:
        """NaN for blanks, and for a column that is not there."""
        numbers, faults = cells.to_numbers(self.text(key), self.decimal_mark)
        for row, fault in faults.items():
            raise InputError(f"line {self.lines[row]} has {fault}")
        return numbers


@dataclass(frozen=True)
class _Header:
    index: int  # of its line
    names: list[str]
    separator: str  # of the rows, which may differ from its own
    is_sure: bool = False  # it fits the rows, and is neither a comment nor a sentence


def read_sheet(
    text: str,
    is_header: Callable[[Collection[str]], bool],
    *,
    strict: bool = False,
    units: bool = False,
) -> Sheet | None:
    """The rows under the line whose column keys pass `is_header`; None if no line does.

    Unless `strict`, comments, section titles and footers are passed over. With `units`, a row
    without numbers under the header is taken for the columns' units.
    """
    lines = table_lines(text)
    header = _find_header(lines, lambda names: is_header([*map(column_key, names)]))
    comment = None if strict else _COMMENT_BUT_NO_RANK
    return _sheet(lines, header, comment, units) if header else None


def read_series(text: str, is_header: Callable[[Sequence[str]], bool]) -> Sheet:
    """A table of numbers, which needs no header. `is_header` is given the names as written."""
    lines = table_lines(text)
    header = _find_header(lines, is_header) or _unfamiliar_header(lines)
    return _sheet(lines, header, COMMENT, units=True) if header else Sheet([], [], [])


def table_lines(text: str) -> list[str]:
    lines = cells.lines_of(text)
    if max(map(len, lines), default=0) > LONGEST_LINE:
        raise InputError(
            f"it is too wide: a line is longer than the limit of {LONGEST_LINE:,} characters"
        )
    return lines


def _find_header(
    lines: Sequence[str], is_header: Callable[[Sequence[str]], bool]
) -> _Header | None:
    """The last line above the rows that passes, since a title may pass too."""
    found, rows_above = None, 0
    for index, line in _top(lines):
        commented, is_sure = COMMENT.match(line), found and found.is_sure
        if is_blank(line) or (commented and is_sure):
            continue
        if header := _as_header(lines, index, is_header):
            found = header
        elif not commented and (is_sure or re.search(r"\d", line)):
            # A header in mid-file may follow rows of data, which must not pass for titles.
            rows_above += line.lstrip(' \t"+-')[:1].isdigit()
            if found or rows_above > 5:
                break
    return found


def _as_header(
    lines: Sequence[str], index: int, is_header: Callable[[Sequence[str]], bool]
) -> _Header | None:
    readings = [
        (separator, names)
        for separator, names in _readings(lines[index])
        if len(names) > 1
        and 2 * count_numbers(names) < len(names)
        and not any(map(_PROSE.fullmatch, names))
        and is_header(names)
    ]
    if not readings:
        return None
    sample = _sample(lines, index + 1)
    by_numbers = cells.separator_of(sample)
    # Only rows of numbers can be told apart at spaces, or without the header's help.
    numeric = any(count_numbers(split(line, by_numbers)) > 1 for line in sample)
    headers = [
        _Header(index, names, separator)
        for own, names in readings
        for separator in [own] * (own != " ") + [by_numbers] * numeric
    ]
    for header in headers:
        rows = [split(line, header.separator) for line in sample]
        widths = Counter(n for row in rows for n in {len(row), len(_trimmed(row))})
        if 2 * widths[len(header.names)] >= len(rows):
            is_prose = any(map(_PROSE.fullmatch, header.names[0].split()))
            return replace(header, is_sure=not is_prose and not COMMENT.match(lines[index]))
    # A comment that fits no rows only mentions the columns; anything else is told why it does not.
    return headers[0] if headers and not COMMENT.match(lines[index]) else None


def _readings(line: str) -> Iterator[tuple[str, list[str]]]:
    """The ways to split a header. Among spaces, its names may hold spaces themselves."""
    line = line.lstrip(f"{cells.COMMENT_MARKS} \t") if COMMENT.match(line) else line
    for separator in cells.SEPARATORS:
        if separator != " " and separator in line:
            yield separator, _trimmed(split(line, separator))
    if " " in line or "\t" in line:
        yield " ", re.split(r"\s{2,}|\t", line.strip())
        yield " ", split(line, " ") if '"' in line else _NAME_WITH_UNIT.findall(line)


def _unfamiliar_header(lines: Sequence[str]) -> _Header | None:
    """Whatever stands above the first row of numbers, or blank names; None without such a row."""
    separator = cells.separator_of(_sample(lines, 0))
    rows = (
        (index, _trimmed(split(line, separator)))
        for index, line in _top(lines)
        if not is_blank(line) and not COMMENT.match(line)
    )
    above = None
    for index, row in rows:
        numbers = count_numbers(row)
        if numbers > 1 or 0 < numbers == sum(cell.lower() not in cells.MISSING for cell in row):
            below = (_trimmed(split(line, separator)) for line in _sample(lines, index))
            width = max(len(other) for other in [row, *below] if count_numbers(other))
            # Unfamiliar names are still names: the columns may be in any order.
            if above and len(above.names) == width > 1:
                return above
            return _Header(index - 1, [""] * width, separator)
        above = None if separator == " " and numbers else _Header(index, row, separator)
    return None


def _sheet(
    lines: Sequence[str], header: _Header, comment: re.Pattern[str] | None, units: bool
) -> Sheet:
    start, width = header.index + 1, len(header.names)
    if (len(lines) - start) * width > MOST_CELLS:
        raise InputError(f"it has more cells than the limit of {MOST_CELLS:,}")
    named = any(header.names)
    sheet = Sheet(header.names, [], [], units=_units(lines, header) if units and named else ())
    start += bool(sheet.units)
    # Files that were pasted together repeat their headers.
    above = {line.strip() for line in lines[:start]} if comment else set()
    rows = {
        number: row
        for number, row in cells.split_rows(lines[start:], header.separator, comment, start + 1)
        if row[0][:1].isdigit()
        or not (
            lines[number - 1].strip() in above
            or (named and all(column_key(a) == b for a, b in zip(row, sheet.keys, strict=False)))
            or (comment and _is_remark(row))
        )
    }
    if comment:
        _drop_footer(rows, width, header.separator)
    unfinished_line = None if lines[-1].endswith(("\n", "\r")) else len(lines)
    _fill_to_width(rows, width, header.separator, unfinished_line)

    sample = islice(rows.values(), 0, None, max(1, len(rows) // SAMPLE_ROWS))
    mark = cells.decimal_mark(cell for row in sample for cell in row)
    preamble = lines[: next(iter(rows), len(lines) + 1) - 1]
    return replace(
        sheet,
        rows=list(rows.values()),
        lines=list(rows),
        remarks=[
            line.strip()
            for index, line in enumerate(preamble)
            if not is_blank(line) and not (named and header.index <= index < start)
        ],
        # Semicolons come from where the comma is the decimal mark, whatever a TOI's number shows.
        decimal_mark=None if (mark, header.separator) == (".", ";") else mark,
    )


def _units(lines: Sequence[str], header: _Header) -> list[str]:
    """The line under the header, if it holds words and no number."""
    line, width = "".join(lines[header.index + 1 : header.index + 2]), len(header.names)
    if is_blank(line) or line.count('"') % 2:
        return []
    units = split(line, header.separator)
    if COMMENT.match(line):
        if header.separator == " " or len(units) != width:
            return []
        units[0] = units[0].lstrip(f"{cells.COMMENT_MARKS} ")
    elif header.separator == " ":
        units = next((found for _, found in _readings(line) if len(found) == width), units)
    units = _trimmed(units)
    # A row whose numbers are all still to be found, as in "b,TBD,TBD", is a row.
    unfilled = len(units) > 1 and all(cell.lower() in cells.MISSING for cell in units[1:])
    if not 0 < len(units) <= width or unfilled or any(re.match(r"[-+.]?\d(?!/)", u) for u in units):
        return []
    return units + [""] * (width - len(units))


def _is_remark(row: Sequence[str]) -> bool:
    """A total, or words in the first cell and nothing else."""
    return bool(TOTAL.fullmatch(row[0]) or (not any(row[1:]) and _TITLE.fullmatch(row[0])))


def _drop_footer(rows: dict[int, list[str]], width: int, separator: str) -> None:
    """Last lines such as "301 rows selected", under rows that start with a number."""
    if not rows or not is_number(next(iter(rows.values()))[0]):
        return
    for number, row in reversed(list(rows.items())[-LONGEST_PREAMBLE:]):
        if is_number(row[0]):
            starts_as_a_row = separator != " " or len(row) in (1, width)
        else:
            starts_as_a_row = bool(re.fullmatch(_STAR, row[0]))
        if starts_as_a_row or count_numbers(row) > 1:
            return
        del rows[number]


def _fill_to_width(
    rows: dict[int, list[str]], width: int, separator: str, unfinished_line: int | None
) -> None:
    before = width
    for number, row in rows.items():
        found = len(row)
        if number == unfinished_line and found < min(width, before):
            raise InputError(f"it is truncated: line {number} stops after {found} cells")
        if found != width:
            # Spaces cannot show which of a short row's cells is the missing one.
            if any(row[width:]) or separator == " ":
                raise InputError(
                    f"its columns are ambiguous: line {number} has {len(_trimmed(row))} "
                    f"instead of {width}"
                )
            row[:] = row[:width] + [""] * (width - found)
        before = found


def _top(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Where a header may be, with each line's index: around the end of any opening comments."""
    first = next((index for index, line in enumerate(lines) if not COMMENT.match(line)), 0)
    return islice(enumerate(lines), max(0, first - LONGEST_PREAMBLE), first + LONGEST_PREAMBLE)


def _sample(lines: Sequence[str], start: int) -> list[str]:
    """Lines from all over the table, without blank ones and comments."""
    step = max(1, (len(lines) - start) // SAMPLE_ROWS) | 1  # odd: every other line may be blank
    return [line for line in lines[start::step] if not is_blank(line) and not COMMENT.match(line)]


def _trimmed(row: list[str]) -> list[str]:
    """Up to the last cell that is not blank."""
    return row[: max((index + 1 for index, cell in enumerate(row) if cell), default=0)]
