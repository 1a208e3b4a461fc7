"""Text tables: ECSV and IPAC, which describe themselves, and delimited text, which does not."""

import re
from itertools import zip_longest

import numpy as np

from exoveil_core.cells import decode
from exoveil_core.curves.header import own_remarks
from exoveil_core.curves.names import names_a_light_curve, simplify
from exoveil_core.curves.table import Column, RawTable, from_astropy
from exoveil_core.errors import InputError
from exoveil_core.sheets import read_series, table_lines

_IPAC = re.compile(r"(\\.*\n|\s*\n)*(\|.*\n)+ ")
_KEY_AND_VALUE = re.compile(r"\W*([A-Za-z][\w ]*?)\s*[:=]\s*(.*?)[\s,;\"]*")  # "# sector: 14"


def parse_text(content: bytes) -> RawTable:
    if content.startswith(b"PAR1"):
        raise InputError("it is a Parquet table, which `exoveil survey` takes")
    if b"\0" in content:
        raise InputError("it is not a light curve in FITS, NumPy or UTF-8 text format")
    text = decode(content)
    if text.startswith("# %ECSV"):
        return _by_astropy(text, "ecsv")
    if _IPAC.match(text):
        return _by_astropy(text, "ipac")
    return _delimited(text)


def _delimited(text: str) -> RawTable:
    sheet = read_series(text, names_a_light_curve)
    if not sheet.rows:
        raise InputError(
            "it is empty or not a light curve: "
            "no line holds a time and a flux as plain numbers, like 1234.5"
        )
    names = [
        f"{name} [{unit}]" if unit else name for name, unit in zip_longest(sheet.names, sheet.units)
    ]
    pairs = filter(None, map(_KEY_AND_VALUE.fullmatch, own_remarks(sheet.remarks)))
    return RawTable(
        [*map(Column, names, np.array(sheet.rows, object).T)],
        header={simplify(pair[1]): pair[2] for pair in pairs},
        comments=sheet.remarks,
        decimal_mark=sheet.decimal_mark,
        line_numbers=sheet.lines,
    )


def _by_astropy(text: str, dialect: str) -> RawTable:
    from astropy.io import ascii

    if re.search(r"format: b[kt]jd", text):
        import lightkurve  # noqa: F401  (teaches astropy the missions' time formats)

    lines = [line.rstrip("\r\n") for line in table_lines(text)]
    try:
        return from_astropy(ascii.read(lines, format=dialect, guess=False))
    except ValueError:
        raise InputError(f"it is a truncated or damaged {dialect.upper()} table") from None
