"""A file's content before it has a meaning: what every format is parsed into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from exoveil_core.cells import is_number, to_numbers
from exoveil_core.errors import InputError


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
    decimal_mark: str | None = None
    line_numbers: Sequence[int] = ()  # of each row, in a text file
    _parsed: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    def has_numbers(self, column: Column) -> bool:
        """False for a column of words or blanks."""
        if column.values.dtype.kind in "biuf":
            return bool(np.isfinite(column.values).any())
        cells = (str(cell) for cell in column.values)
        return any(is_number(cell) and cell.lower() != "nan" for cell in cells)

    def numbers(self, column: Column) -> np.ndarray:
        """The column as native float64, with NaN for missing cells."""
        if column.values.dtype.kind in "biuf":
            return column.values.astype(np.float64)
        if id(column.values) not in self._parsed:
            self._parsed[id(column.values)] = self._parse(column)
        return self._parsed[id(column.values)].copy()

    def _parse(self, column: Column) -> np.ndarray:
        numbers, faults = to_numbers([*map(str, column.values.tolist())], self.decimal_mark)
        for row, fault in faults.items():
            place = f"line {self.line_numbers[row]}" if self.line_numbers else f"row {row + 1}"
            raise InputError(f"{place} has {fault}")
        return numbers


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
        if axis in ("jd", "mjd"):  # lightkurve keeps barycentric dates as these, in TDB
            unit = f"b{axis}" if column.scale == "tdb" else f"{axis} {column.scale}"
    else:
        values, unit = getattr(column, "value", column), str(getattr(column, "unit", None) or "")
    masked = np.asarray(getattr(values, "mask", False))
    values = np.asarray(getattr(values, "unmasked", values))
    if masked.any():
        values = np.where(masked, np.nan if values.dtype.kind in "biuf" else "", values)
    return Column(name, values, unit)
