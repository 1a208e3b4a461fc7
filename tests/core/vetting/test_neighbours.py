"""The TESS Input Catalog's cone search, against a loopback server."""

from dataclasses import replace

import pytest

from exoveil_core.curves.lightcurve import StellarParameters
from exoveil_core.vetting import Host, LookupFailed, Neighbour, Neighbourhood, look_up


@pytest.fixture
def curve(planet):
    return replace(planet.curve, star="KIC 77", stellar=StellarParameters(ra=290.0, dec=60.0))


def test_the_cone_search_gives_neighbours_and_fills_the_star(mast, curve, planet):
    found = look_up(curve, server=mast.url)
    (request,) = mast.requests
    assert request["service"] == "Mast.Catalogs.Tic.Cone"
    assert request["params"] == pytest.approx({"ra": 290, "dec": 60, "radius": 6 * 3.98 / 3600})
    assert found.neighbours == (Neighbour("TIC 2", pytest.approx(6), 0, 2.5),)
    host = replace(planet, curve=curve, neighbourhood=found).host
    assert (host.radius.value, host.radius.error, host.teff.error) == (0.8, 0.04, 120)
    assert host.density.value == pytest.approx(0.8**-2)
    assert host.density.relative_error == pytest.approx((0.1**2 + 0.15**2) ** 0.5)


def test_a_star_of_another_catalogue_is_found_by_position(mast, curve):
    assert look_up(replace(curve, star="EPIC 5"), server=mast.url).host.teff.value == 5000


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [({"hang": True}, "silent"), ({"status": 503}, "HTTPError"), ({"stars": []}, "lists no star")],
)
def test_a_failed_search_names_its_cause(mast, curve, trouble, cause):
    vars(mast).update(trouble)
    with pytest.raises(LookupFailed, match=cause):
        look_up(curve, server=mast.url, timeout=0.2 if mast.hang else 10)


def test_a_star_with_no_position_is_not_looked_up(mast, planet):
    with pytest.raises(LookupFailed, match="position"):
        look_up(planet.curve, server=mast.url)
    assert mast.requests == []


@pytest.mark.parametrize(
    ("arcseconds", "fainter_by", "outcome"),
    [(4, 7, "pass"), (23, 2, "pass"), (4, 3, "warn"), (4, -2, "fail")],
)
def test_a_neighbour_must_be_bright_and_close(planet, checked, arcseconds, fainter_by, outcome):
    around = Neighbourhood(Host(), (Neighbour("TIC 2", arcseconds, 0, fainter_by),))
    assert checked("Neighbours", replace(planet, neighbourhood=around)).outcome == outcome


def test_an_empty_field_passes_and_an_unknown_one_does_not(planet, checked):
    alone = replace(planet, neighbourhood=Neighbourhood(Host(), ()))
    assert checked("Neighbours", alone).outcome == "pass"
    assert checked("Neighbours", planet).outcome == "not tested"


@pytest.mark.parametrize(
    ("share", "outcome"), [(0.98, "pass"), (0.6, "warn"), (0.1, "fail"), (None, "not tested")]
)
def test_crowding(planet, checked, share, outcome):
    assert checked("Crowding", planet, crowding=share).outcome == outcome
