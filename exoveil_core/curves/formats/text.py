"""Text tables: ECSV and IPAC, which describe themselves, and delimited text, which does not."""

import re

from exoveil_core.curves.formats.delimited import parse_delimited
from exoveil_core.curves.table import RawTable, from_astropy
from exoveil_core.errors import InputError

MAX_LINES = 2_500_000  # all of Kepler at one minute is 2.1 million
_IPAC = re.compile(r"(\\.*\n|\s*\n)*(\|.*\n)+ ")


def parse_text(content: bytes) -> RawTable:
    if content.startswith(b"PAR1"):
        raise InputError("it is a Parquet table, which `exoveil survey` takes")
    if max(content.count(b"\n"), content.count(b"\r")) > MAX_LINES:
        raise InputError(f"it is longer than the limit of {MAX_LINES:,} lines")
    text = content.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is not a light curve in FITS, NumPy or UTF-8 text format")
    if text.startswith("# %ECSV"):
        return _by_astropy(text, "ecsv")
    if _IPAC.match(text):
        return _by_astropy(text, "ipac")
    return parse_delimited(text)


def _by_astropy(text: str, dialect: str) -> RawTable:
    from astropy.io import ascii

    if re.search(r"format: b[kt]jd", text):
        import lightkurve  # noqa: F401  (teaches astropy the missions' time formats)

    try:
        return from_astropy(ascii.read(text.splitlines(), format=dialect, guess=False))
    except ValueError:
        raise InputError(f"it is a truncated or damaged {dialect.upper()} table") from None
