"""Fetching the catalogues that the archives serve."""

import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote_plus, urlsplit

import requests

from exoveil_core.curves.formats.unpacking import require_within_limit
from exoveil_core.errors import InputError
from exoveil_core.known.reading import Catalogue, NotACatalogue, read_catalogue

TIMEOUT_SECONDS = (10.0, 120.0)  # to connect, and between bytes: ExoFOP builds its tables slowly
LONGEST_SECONDS = 600.0
PAUSES_SECONDS = (0.0, 1.0, 4.0)  # before each try
_PLANET = "pl_name,pl_tranmid,pl_tranmiderr1,pl_orbper,pl_orbpererr1,pl_trandur,pl_trandep"


def _tap(query: str) -> str:
    service = "https://exoplanetarchive.ipac.caltech.edu/TAP/sync"
    return f"{service}?query={quote_plus(query)}&format=csv"


ADDRESSES = {
    "koi_cumulative.csv": _tap(
        "select kepid,kepoi_name,kepler_name,koi_disposition,koi_fpflag_nt,koi_fpflag_ss,"
        "koi_period,koi_period_err1,koi_time0bk,koi_time0bk_err1,koi_duration,koi_depth "
        "from cumulative"
    ),
    "tce_dr25.csv": _tap(
        "select kepid,tce_plnt_num,tce_period,tce_period_err,tce_time0bk,tce_time0bk_err,"
        "tce_duration,tce_depth from q1_q17_dr25_tce"
    ),
    "k2_planets.csv": _tap(f"select epic_hostname,disposition,{_PLANET} from k2pandc"),
    "confirmed_planets.csv": _tap(f"select tic_id,{_PLANET} from pscomppars where tran_flag=1"),
    "toi.csv": "https://exofop.ipac.caltech.edu/tess/download_toi.php?sort=toi&output=csv",
    "ctoi.csv": "https://exofop.ipac.caltech.edu/tess/download_ctoi.php?sort=ctoi&output=csv",
    "kepler_eb.csv": "https://keplerebs.villanova.edu/?format=file_csv",
    "tess_eb.csv": "https://archive.stsci.edu/hlsps/tess-ebs/"
    "hlsp_tess-ebs_tess_lcf-ffi_s0001-s0026_tess_v1.0_cat.csv",
}

HOLDS = {
    "koi_cumulative.csv": "KOIs",
    "tce_dr25.csv": "Kepler TCEs",
    "k2_planets.csv": "K2 planets and candidates",
    "confirmed_planets.csv": "Confirmed planets",
    "toi.csv": "TOIs",
    "ctoi.csv": "Community TOIs",
    "kepler_eb.csv": "Kepler binaries",
    "tess_eb.csv": "TESS binaries",
}


def address_of(name: str, mirror: str | None = None) -> str:
    """A mirror is any web server's folder that holds the files under these names."""
    return f"{mirror.rstrip('/')}/{name}" if mirror else ADDRESSES[name]


def download(address: str, file: Path) -> None:
    host, cause = urlsplit(address).hostname or address, ""
    for pause in PAUSES_SECONDS:
        time.sleep(pause)
        try:
            return _fetch(address, file)
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", 500)
            cause = f"{host} answered with error {status}"
            if status < 500 and status != 429:
                break
        except requests.Timeout:
            cause = f"{host} did not answer in time"
        except requests.exceptions.ChunkedEncodingError:
            cause = f"the download from {host} broke off"
        except requests.RequestException:
            cause = f"{host} cannot be reached"
    raise InputError(cause)


def read_download(file: Path) -> Catalogue:
    """Archives send their error pages as if nothing were wrong."""
    with suppress(NotACatalogue):
        if (read := read_catalogue(file)).layout.title == HOLDS[file.name]:
            return read
    raise InputError("the archive sent something other than the table")


def _fetch(address: str, file: Path) -> None:
    deadline = time.monotonic() + LONGEST_SECONDS
    with (
        requests.get(address, timeout=TIMEOUT_SECONDS, stream=True) as response,
        file.open("wb") as saved,
    ):
        response.raise_for_status()
        for chunk in response.iter_content(2**16):
            saved.write(chunk)
            require_within_limit(saved.tell())
            if time.monotonic() > deadline:
                raise requests.Timeout
