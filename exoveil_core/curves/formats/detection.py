"""A file's format is told by its content, not by its name."""

from pathlib import Path

from exoveil_core.curves.formats import fits
from exoveil_core.curves.formats.arrays import parse_npy, parse_npz
from exoveil_core.curves.formats.text import parse_text
from exoveil_core.curves.formats.unpacking import beginning, unpack
from exoveil_core.curves.table import RawTable

PARSER_BY_SIGNATURE = {
    fits.SIGNATURE: fits.parse_fits,
    b"\x93NUMPY": parse_npy,
    b"PK\x03\x04": parse_npz,
}
FIRST_BYTES = 4 * fits.BLOCK_BYTES
FIRST_ROWS = 8


def parse(path: Path) -> RawTable:
    content = unpack(path)
    parsers = (p for start, p in PARSER_BY_SIGNATURE.items() if content.startswith(start))
    return next(parsers, parse_text)(content)


def parse_beginning(path: Path) -> RawTable:
    """A FITS file's primary header, or a text's first rows. Raises where that is too little."""
    content = beginning(path, FIRST_BYTES)
    if content.startswith(fits.SIGNATURE):
        return RawTable([], fits.read_header(content, 0)[0])
    lines = content.splitlines(keepends=True)[:-1]
    rows = [number for number, line in enumerate(lines) if line.lstrip()[:1].isdigit()]
    return parse_text(b"".join(lines[: rows[FIRST_ROWS]]))
