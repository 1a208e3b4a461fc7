"""The candidates, a draft for ExoFOP and a light curve, as the bytes of a file."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from db import browsing, exports, known
from db.browsing import Selection
from db.tables import Candidate, Label
from exoveil_app.access import Actor
from exoveil_app.exporting import exofop, tables
from exoveil_app.exporting.formats import Format, write_table
from exoveil_app.storage import packing, workspace
from exoveil_app.storage.known import is_full, matches, sighting
from exoveil_app.workflows.candidates.browsing import EVERYTHING
from exoveil_app.workflows.vetting import labelling
from exoveil_core import InputError

__all__ = ["Format", "candidates", "community_tois", "light_curve"]
MOST_COMMUNITY_TOIS = 5000


def candidates(selection: Selection = EVERYTHING, form: Format = Format.CSV, *, by: Actor) -> bytes:
    selection = replace(selection, seen_by=by.name)
    with workspace.database().reading() as session:
        stored = exports.candidates(session, selection)
        histories = exports.histories(session, *browsing.conditions(selection))
        loaded = [f"{row.name} ({row.created_at:%Y-%m-%d})" for row in known.catalogues(session)]
    about = _about(catalogues=", ".join(loaded) or "none")
    return write_table(tables.candidate_columns(stored, histories), about, form)


def community_tois(
    selection: Selection = EVERYTHING, *, by: Actor, tag: str = "", paper: str = ""
) -> exofop.Draft:
    """Of the selected candidates, those whose consensus is a planet and that ExoFOP could take."""
    has_planets = not selection.labels or Label.PLANET in selection.labels
    planets = replace(selection, labels=[Label.PLANET], seen_by=by.name)
    with workspace.database().reading() as session:
        rows = (
            browsing.listed(session, planets, limit=MOST_COMMUNITY_TOIS + 1) if has_planets else []
        )
        if len(rows) > MOST_COMMUNITY_TOIS:
            raise InputError(f"A draft takes at most {MOST_COMMUNITY_TOIS:,} planet candidates.")
        listed = defaultdict(list)
        for signal in known.signals_of(session, set(filter(None, map(exofop.tic_of, rows)))):
            listed[signal.star].append(signal.name)
        full = {row.layout for row in known.catalogues(session) if is_full(row)}
        # Not the stored answers, which an earlier release's rules may have given.
        answers = [one.status for one in matches(session, [sighting(r, r.star) for r in rows])]
    return exofop.draft(rows, answers, listed if full >= exofop.ALSO_NEEDED else None, tag, paper)


def light_curve(candidate_id: int, form: Format = Format.CSV, *, by: Actor) -> bytes:
    """The days around the event, as the desk shows them."""
    labelling.require_visible(candidate_id, by=by)
    with workspace.database().reading() as session:
        row = session.get(Candidate, candidate_id)
        if row is None:
            raise InputError(f"There is no candidate {candidate_id}.")
        columns = tables.light_curve_columns(row, packing.unpack_close_up(row.evidence.close_up))
    about = _about(candidate=str(row.id), time_axis=row.star.time_label.replace("−", "-"))
    return write_table(columns, about, form)


def _about(**more: str) -> dict[str, str]:
    written = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    return {"creator": f"ExoVeil {version('exoveil-vet')}", "written": written, **more}
