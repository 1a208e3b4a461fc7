"""A round's item as a `Case` that holds only what a real dip and an added one both have."""

from dataclasses import replace

from sqlalchemy.orm import Session

from db.tables import Candidate
from db.tables.rounds import Injection, Item
from exoveil_app.storage import packing
from exoveil_app.storage.cases import as_observed_at, load_cases, other_stars_at
from exoveil_app.storage.stars import overview
from exoveil_core.vetting import Case

HIDDEN_STAR = "Star hidden"
# An added transit moves no centroid and dims no pixel, and neighbours name the star.
HIDDEN_CHECKS = ("Centroid", "Difference image", "Neighbours")


def load_anonymous(session: Session, item_id: int) -> tuple[Case, packing.Overview]:
    candidate_id = session.get_one(Item, item_id).candidate_id
    if candidate_id is None:
        case = _added(session, session.get_one(Injection, item_id))
    else:
        row = session.get_one(Candidate, candidate_id)
        (case,) = load_cases(session, row.star, [row])
    return _masked(case), overview(case.curve)


def _added(session: Session, injection: Injection) -> Case:
    events = packing.unpack_events(injection.events)
    event = events[injection.event]
    curve = as_observed_at(packing.unpack_curve(injection.curve), event.time)
    others = other_stars_at(session, injection.host_id or 0, curve, event.time)
    close_up = packing.unpack_close_up(injection.close_up)
    return Case(curve, event, close_up, star_events=events, other_stars=others)


def _masked(case: Case) -> Case:
    """What people entered or fetched stays out too, since they do that only for real dips."""
    curve = replace(
        case.curve,
        star=HIDDEN_STAR,
        aliases=(),
        added_transits=(),
        centroid_column=None,
        centroid_row=None,
        stellar=replace(case.curve.stellar, ra=None, dec=None),
        sources=tuple(replace(source, file="", notes=()) for source in case.curve.sources),
    )
    return Case(
        curve, case.event, case.close_up, star_events=case.star_events, other_stars=case.other_stars
    )
