"""A FITS file's first table.

Binary tables are unpacked here, as section 7.3 of the FITS standard lays them out, because opening
one with astropy or lightkurve takes longer than searching it. The tests compare with both.
"""

import io
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from exoveil_core.curves.table import Column, RawTable
from exoveil_core.errors import InputError

SIGNATURE = b"SIMPLE  ="
BLOCK_BYTES, CARD_BYTES = 2880, 80
TRUNCATED = "it is truncated, perhaps by an interrupted download"
NUMBER_TYPES = {"B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}
BYTES_OF_TYPE = {"L": 1, "X": 1 / 8, "A": 1, "C": 8, "M": 16, "P": 8, "Q": 16} | {
    code: np.dtype(kind).itemsize for code, kind in NUMBER_TYPES.items()
}
_CARD = re.compile(r"(?:HIERARCH )?([^=]+?) *= *(?:'((?:[^']|'')*)'|([^/\s]+))")
_INTEGER = re.compile(r"[+-]?\d+")
_REAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([ED][+-]?\d+)?", re.IGNORECASE)
_FORM = re.compile(r"(\d*)([A-Z])")

Header = dict[str, Any]


def parse_fits(content: bytes) -> RawTable:
    headers = []
    for header, start in _units(content):
        headers.append(header)
        if header.get("xtension") == "BINTABLE":
            return RawTable(_binary_columns(content, start, header), header | headers[0])
        if header.get("xtension") == "TABLE":
            return RawTable(_ascii_columns(content, len(headers) - 1), header | headers[0])
    if len(content) % BLOCK_BYTES or headers[0].get("nextend", 0) >= len(headers):
        raise InputError(TRUNCATED)
    raise InputError("it is not a light curve: this FITS file holds no table")


def is_whole(content: bytes) -> bool:
    """Whether this is a FITS file with an extension, and ends where one does."""
    if not content.startswith(SIGNATURE) or len(content) % BLOCK_BYTES:
        return False
    try:
        return len(list(_units(content))) > 1
    except InputError:
        return False


def _units(content: bytes) -> Iterator[tuple[Header, int]]:
    """Each header, and where its data begin."""
    end = 0
    while _padded(end) < len(content):
        header, start = read_header(content, _padded(end))
        if (end := start + _data_bytes(header)) > len(content):
            raise InputError(TRUNCATED)
        yield header, start


def read_header(content: bytes, start: int) -> tuple[Header, int]:
    """The keywords that have a value, in lower case, and where the data begin."""
    header: Header = {}
    for at in range(start, len(content), CARD_BYTES):
        card = content[at : at + CARD_BYTES].decode("latin-1")
        if card.startswith("END     "):
            return header, _padded(at + CARD_BYTES)
        if (card[8:9] == "=" or card.startswith("HIERARCH")) and (found := _CARD.match(card)):
            key, text, bare = found.groups()
            value = _bare_value(bare) if bare else text.replace("''", "'").rstrip()
            if value != "":
                header.setdefault(key.lower(), value)
    raise InputError(TRUNCATED)


def _bare_value(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _REAL.fullmatch(text):
        return float(text.upper().replace("D", "E"))
    return {"T": True, "F": False}.get(text, text)


def _padded(size: int) -> int:
    return size + -size % BLOCK_BYTES


def _data_bytes(header: Header) -> int:
    axes = [header[f"naxis{axis + 1}"] for axis in range(header["naxis"])]
    size = abs(header["bitpix"]) // 8 * (math.prod(axes) + header.get("pcount", 0)) if axes else 0
    if min([size, *axes]) < 0:
        raise InputError("it is damaged: its header gives a negative size")
    return size


def _binary_columns(content: bytes, start: int, header: Header) -> list[Column]:
    """Those with one number or one text in each row."""
    width, rows = header["naxis1"], header["naxis2"]
    cells = np.frombuffer(content, "u1", width * rows, start).reshape(rows, width)
    columns, offset = [], 0
    for n in range(1, header["tfields"] + 1):
        name, unit = str(header.get(f"ttype{n}", "")), str(header.get(f"tunit{n}", ""))
        if name.lower() == "flux" and "," in header.get(f"tdim{n}", ""):
            raise InputError("it is a target pixel file, not a light curve")
        count, code = _FORM.findall(header[f"tform{n}"])[0]
        count = int(count or 1)
        size = math.ceil(count * BYTES_OF_TYPE[code])
        field, offset = cells[:, offset : offset + size], offset + size
        if code == "A" and count:
            text = np.strings.decode(field.view(f"S{count}")[:, 0], "latin-1")
            columns.append(Column(name, np.strings.strip(text), unit))
        elif code == "L" and count == 1:
            columns.append(Column(name, field[:, 0] == ord("T"), unit))
        elif code in NUMBER_TYPES and count == 1:
            values = field.view(NUMBER_TYPES[code])[:, 0]
            scale, zero = header.get(f"tscal{n}", 1), header.get(f"tzero{n}", 0)
            if (scale, zero) != (1, 0):
                values = values.astype(float) * scale + zero
            columns.append(Column(name, values, unit))
    if offset != width:
        raise InputError("it is damaged: its columns do not add up to the width of its rows")
    return columns


def _ascii_columns(content: bytes, extension: int) -> list[Column]:
    from astropy.io import fits

    with fits.open(io.BytesIO(content)) as hdus:
        table = hdus[extension]
        return [Column(c.name, np.array(table.data[c.name]), c.unit or "") for c in table.columns]
