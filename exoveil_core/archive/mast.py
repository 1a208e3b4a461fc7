"""Every request to MAST: each has a timeout, is retried, and can go to a mirror instead."""

import json
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from exoveil_core.archive.errors import ArchiveUnreachable
from exoveil_core.downloading import Answer, download, retried, timeouts
from exoveil_core.errors import InputError

MAST = "https://mast.stsci.edu"
INVOKE = "/api/v0/invoke"

Row = dict[str, Any]
_SHARED_CLIENT = threading.Lock()


@dataclass(frozen=True)
class Mast:
    server: str | None = None
    timeout: float = 60.0  # seconds to wait for an answer
    attempts: int = 3
    pause: float = 1.0  # seconds before the second attempt; it doubles

    def resolve(self, name: str) -> list[Row]:
        """What the name resolver knows: `canonicalName`, `ra` and `decl`."""
        # astroquery's own resolver has a fixed address and no timeout.
        request = {"service": "Mast.Name.Lookup", "params": {"input": name, "format": "json"}}

        def ask() -> list[Row]:
            with self._session() as session:
                answer = session.post(self._url(INVOKE), {"request": json.dumps(request)})
            answer.raise_for_status()
            return answer.json()["resolvedCoordinate"] or []

        return self.retrying(ask)

    def tic_stars(self, ra: float, dec: float, arcseconds: float) -> list[Row]:
        """A cone of the TESS Input Catalog, without its artefacts and duplicates."""

        def ask() -> list[Row]:
            from astroquery.mast import CatalogsClass

            with self._client(CatalogsClass) as catalogs:
                rows = _rows(catalogs.query_region(**_cone(ra, dec, arcseconds), catalog="Tic"))
            return [row for row in rows if row["disposition"] not in ("ARTIFACT", "DUPLICATE")]

        return self.retrying(ask)

    def observations(self, ra: float, dec: float, arcseconds: float, **criteria: Any) -> list[Row]:
        def ask() -> list[Row]:
            from astroquery.mast import ObservationsClass

            with self._client(ObservationsClass) as client:
                return _rows(client.query_criteria(**_cone(ra, dec, arcseconds), **criteria))

        return self.retrying(ask)

    def search(self, function: str, star: str, **criteria: Any) -> list[Row]:
        """The table of lightkurve's `search_lightcurve` or `search_targetpixelfile`."""
        with warnings.catch_warnings(action="ignore"):
            import lightkurve
        from astropy.table import Table
        from astroquery import mast

        class ByNumberOnly(mast.ObservationsClass):
            # Finding nothing under a number, lightkurve tries the position, and gets neighbours.
            def query_criteria(self, **asked: Any) -> Any:
                if "target_name" in asked:
                    return super().query_criteria(**asked)
                return Table(names=["distance", "t_exptime"])

        def ask() -> list[Row]:
            # lightkurve takes no client, but looks up astroquery's shared one at each search.
            with _SHARED_CLIENT, self._client(ByNumberOnly) as client:
                shared, mast.Observations = mast.Observations, client
                try:  # unwrapped, or it would remember its answer for as long as the app runs
                    return _rows(getattr(lightkurve, function).__wrapped__(star, **criteria).table)
                finally:
                    mast.Observations = shared

        return self.retrying(ask)

    def get(self, path: str, query: Mapping[str, Any]) -> bytes:
        """One attempt at a download."""
        return download(self._url(path), self.timeout, query)

    def retrying(self, ask: Callable[[], Answer]) -> Answer:
        try:
            return retried(ask, self.attempts, self.pause)
        except InputError:
            raise
        except Exception as error:
            raise ArchiveUnreachable(
                f"MAST could not be reached, or gave no usable answer ({type(error).__name__})."
            ) from error

    def _url(self, path: str) -> str:
        return (self.server or MAST).rstrip("/") + path

    def _session(self, session: Any = None) -> Any:
        from requests import Session
        from requests.adapters import HTTPAdapter

        limits = timeouts(self.timeout)

        class Impatient(HTTPAdapter):
            # astroquery looks at its limit only between answers, and would wait for ever for one.
            def send(self, request: Any, *args: Any, **options: Any) -> Any:
                options["timeout"] = limits
                return super().send(request, *args, **options)

        session = session or Session()
        for scheme in ("http://", "https://"):
            session.mount(scheme, Impatient())
        return session

    @contextmanager
    def _client(self, kind: type) -> Iterator[Any]:
        from astropy.utils.exceptions import AstropyWarning

        client = kind()
        portal = client._portal_api_connection
        portal.TIMEOUT = self.timeout
        # The addresses are fixed on import, so setting `conf.server` would do nothing.
        portal.MAST_REQUEST_URL = self._url(INVOKE)
        portal.COLUMNS_CONFIG_URL = self._url("/portal/Mashup/Mashup.asmx/columnsconfig")
        quiet = warnings.catch_warnings(action="ignore", category=AstropyWarning)
        with self._session(client._session), quiet:
            yield client


def _cone(ra: float, dec: float, arcseconds: float) -> dict[str, Any]:
    from astropy.coordinates import SkyCoord

    return {"coordinates": SkyCoord(ra, dec, unit="deg"), "radius": arcseconds / 3600}


def _rows(table: Any) -> list[Row]:
    # astroquery masks missing text and integers, but leaves a missing float as NaN.
    columns = ([None if v != v else v for v in table[name].tolist()] for name in table.colnames)
    return [dict(zip(table.colnames, row, strict=True)) for row in zip(*columns, strict=True)]
