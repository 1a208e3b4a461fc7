"""A file's content before it has a meaning: what every format is parsed into."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from exoveil_core.errors import InputError

MISSING_CELLS = ("", "-", "--", "?", "na", "n/a", "#n/a", "null", "none", "masked", "indef")


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # empty where the file names no columns
    values: np.ndarray  # numbers, or text still to be parsed
    unit: str = ""


@dataclass(frozen=True, eq=False)
class RawTable:
    columns: Sequence[Column]
    header: Mapping[str, Any] = field(default_factory=dict)  # keys in lower case
    comments: Sequence[str] = ()
    decimal_comma: bool = False
    line_numbers: Sequence[int] = ()  # of each row, in a text file
    _parsed: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def has_numbers(self, column: Column) -> bool:
        """False for a column of words or blanks."""
        if column.values.dtype.kind in "biuf":
            return bool(np.isfinite(column.values).any())
        cells = (str(cell) for cell in column.values)
        return any(is_number(cell, self.decimal_comma) and cell.lower() != "nan" for cell in cells)

    def numbers(self, column: Column) -> np.ndarray:
        """The column as native float64, with NaN for missing cells."""
        if column.values.dtype.kind in "biuf":
            return column.values.astype(np.float64)
        if id(column.values) not in self._parsed:
            self._parsed[id(column.values)] = self._parse(column)
        return self._parsed[id(column.values)].copy()

    def _parse(self, column: Column) -> np.ndarray:
        cells = [str(cell) for cell in column.values.tolist()]
        if not self.decimal_comma and "_" not in "".join(cells):  # Python takes 1_0 for a number
            with suppress(ValueError):
                return np.array([float(cell or "nan") for cell in cells])
        cells = ["nan" if cell.strip().lower() in MISSING_CELLS else cell for cell in cells]
        try:
            return np.array([parse_number(cell, self.decimal_comma) for cell in cells])
        except ValueError:
            row = next(i for i, c in enumerate(cells) if not is_number(c, self.decimal_comma))
            place = f"line {self.line_numbers[row]}" if self.line_numbers else f"row {row + 1}"
            example = "1234,5" if self.decimal_comma else "1234.5"
            raise InputError(
                f"{place} has {str(column.values[row])[:40]!r} where a plain number "
                f"such as {example} belongs"
            ) from None


_PLAIN = str.maketrans({"−": "-", "d": "e", "D": "e", "_": "?"})  # Fortran writes 1.5D+03
# A point among decimal commas may group thousands, so it must not parse.
_COMMA = _PLAIN | str.maketrans(",.", ".?")


def parse_number(cell: str, decimal_comma: bool) -> float:
    return float(cell.translate(_COMMA if decimal_comma else _PLAIN))


def is_number(cell: str, decimal_comma: bool) -> bool:
    try:
        parse_number(cell, decimal_comma)
    except ValueError:
        return False
    return True


def from_astropy(table: Any) -> RawTable:
    """An astropy table, such as a lightkurve object, with masked values as NaN."""
    columns = [_plain_column(name, table[name]) for name in table.colnames]
    header = {str(key).lower(): value for key, value in table.meta.items()}
    comments = [str(line) for line in header.get("comments", ())]
    return RawTable([c for c in columns if c.values.ndim == 1], header, comments)


def _plain_column(name: str, column: Any) -> Column:
    if hasattr(column, "jd"):  # astropy's Time, whose format names the axis
        axis = column.format if column.format in ("btjd", "bkjd", "mjd") else "jd"
        values, unit = column.to_value(axis), axis
    else:
        values, unit = getattr(column, "value", column), str(getattr(column, "unit", None) or "")
    masked = np.asarray(getattr(values, "mask", False))
    values = np.asarray(getattr(values, "unmasked", values))
    if masked.any():
        values = np.where(masked, np.nan if values.dtype.kind in "biuf" else "", values)
    return Column(name, values, unit)
