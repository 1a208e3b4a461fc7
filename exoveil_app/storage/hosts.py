"""What is known of a stored star's size and density."""

from typing import Any

from db.tables import Photometry
from exoveil_app.storage.packing import unpack_curve
from exoveil_core.vetting import Estimate, Host, Neighbour, Neighbourhood


def unpack_neighbourhood(stored: dict[str, Any]) -> Neighbourhood:
    host = {name: Estimate(**known) for name, known in stored["host"].items() if known}
    return Neighbourhood(Host(**host), tuple(Neighbour(**star) for star in stored["neighbours"]))


def host_of(star: Photometry) -> Host:
    """As `Case.host`: what was entered, failing that the catalogue's, and then the file's."""
    catalogued = unpack_neighbourhood(star.neighbourhood).host if star.neighbourhood else Host()
    header = Host.from_header(unpack_curve(star.curve).stellar)
    return Host.of(**star.entered).filled_from(catalogued).filled_from(header)
