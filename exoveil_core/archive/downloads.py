"""Whole FITS files from the archive. One that arrives broken is asked for again."""

import gzip
import io
import zipfile
from dataclasses import replace

from exoveil_core.archive.mast import Mast
from exoveil_core.archive.products import Product
from exoveil_core.curves.formats.fits import is_whole
from exoveil_core.curves.formats.unpacking import GZIP_SIGNATURE, read_within_limit
from exoveil_core.errors import InputError

CUTOUT_PIXELS = 11
CUTOUT_TIMEOUTS = 4  # TESScut is silent while it cuts


class BrokenDownload(Exception):
    pass


def product(mast: Mast, wanted: Product) -> bytes:
    return mast.retrying(lambda: _whole(mast.get("/api/v0.1/Download/file", {"uri": wanted.uri})))


def cutout(mast: Mast, star: str, ra: float, dec: float, sector: int) -> bytes:
    """Pixels cut from TESS's full frames around where the star then was, and marked as its own."""
    from astropy.io import fits

    mast = replace(mast, timeout=CUTOUT_TIMEOUTS * mast.timeout)
    size = {"x": CUTOUT_PIXELS, "y": CUTOUT_PIXELS, "units": "px"}

    def ask() -> bytes:
        answer = mast.get(
            "/tesscut/api/v0.1/astrocut", {"ra": ra, "dec": dec, "sector": sector} | size
        )
        if answer.startswith(b"{"):  # a message in JSON
            raise InputError(f"TESScut has no pixels of this star in sector {sector}")
        with zipfile.ZipFile(io.BytesIO(answer)) as files, files.open(files.namelist()[0]) as file:
            return _whole(read_within_limit(file))

    with fits.open(io.BytesIO(mast.retrying(ask))) as hdus:
        hdus[0].header["OBJECT"] = star
        hdus.writeto(marked := io.BytesIO(), output_verify="ignore")
    return marked.getvalue()


def _whole(content: bytes) -> bytes:
    zipped = content.startswith(GZIP_SIGNATURE)
    if not is_whole(
        read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content))) if zipped else content
    ):
        raise BrokenDownload
    return content
