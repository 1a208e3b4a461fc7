"""Known or new? The answer for an event, and the catalogues that it rests on."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from db import known
from db.tables import Candidate
from db.tables.signals import Catalogue as CatalogueRow
from exoveil_app import settings
from exoveil_app.access import Actor, Role, require
from exoveil_app.storage import known as stored
from exoveil_app.storage import workspace
from exoveil_core import Event, InputError, LightCurve
from exoveil_core.known.matching import NEEDED, Match, Sighting, match
from exoveil_core.known.reading import Catalogue, NotACatalogue, read_catalogue

LEAST_SHARE_OF_STORED_ROWS = 0.9  # a download with fewer was cut short
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".psv", ".gz")


@dataclass
class Change:
    loaded: list[CatalogueRow] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # a folder's files that are no catalogues
    failures: list[str] = field(default_factory=list)
    rematched: int = 0  # stored candidates whose answer changed


def of_events(curve: LightCurve, events: Sequence[Event]) -> list[Match]:
    """One for each event. Makes no database."""
    offset = curve.bjd_offset
    sightings = [
        Sighting(
            curve.star,
            None if offset is None else event.time + offset,
            event.duration,
            event.depth,
            curve.simulated,
            curve.aliases,
        )
        for event in events
    ]
    if not workspace.exists():
        return match(sightings, {}, ())
    with workspace.database().reading() as session:
        return stored.matches(session, sightings)


def of_candidate(row: Candidate) -> Match:
    with workspace.database().reading() as session:
        return stored.matches(session, [stored.sighting(row, row.star)])[0]


def catalogues() -> list[CatalogueRow]:
    if not workspace.exists():
        return []
    with workspace.database().reading() as session:
        return stored.by_authority(known.catalogues(session))


def lacking(loaded: Sequence[CatalogueRow]) -> list[str]:
    """The lists without which a mission's events are not checked."""
    return [title for prefix, title in NEEDED.items() if prefix not in stored.covered(loaded)]


def import_files(paths: Sequence[Path], *, by: Actor) -> Change:
    """All of them or, if one cannot be read, none. Of a folder, the catalogues in it."""
    require(by, Role.LEAD)
    change, read = Change(), {}
    for path in paths:
        if not path.is_dir():
            read[path] = read_catalogue(path)
            continue
        for file in sorted(f for f in path.iterdir() if f.suffix.lower() in TABLE_SUFFIXES):
            try:
                read[file] = read_catalogue(file)
            except NotACatalogue:
                change.skipped.append(file.name)
    if not read:
        raise InputError(f"There is no catalogue in {', '.join(map(str, paths))}.")
    return _store([(one, path.name, None) for path, one in read.items()], change, by)


def update(*, by: Actor, progress: Callable[[float], None] = lambda _: None) -> Change:
    """Each download that arrives whole replaces its stored copy. The others stay as they were."""
    from exoveil_core.known import downloads

    require(by, Role.LEAD)
    before, change, read = {row.name: row.entries for row in catalogues()}, Change(), []
    addresses = {
        n: downloads.address_of(n, settings.catalogue_mirror()) for n in downloads.ADDRESSES
    }
    with TemporaryDirectory() as folder, ThreadPoolExecutor(len(addresses)) as pool:
        jobs = {
            pool.submit(downloads.download, addresses[n], Path(folder, n)): n for n in addresses
        }
        for done, job in enumerate(as_completed(jobs), 1):
            name = jobs[job]
            try:
                job.result()
                read.append(
                    (_whole(Path(folder, name), before.get(name, 0)), name, addresses[name])
                )
            except InputError as cause:
                change.failures.append(f"{name} was not updated: {str(cause).rstrip('.')}.")
            progress(done / len(jobs))
    change.failures.sort()
    return _store(sorted(read, key=lambda one: one[1]), change, by) if read else change


def remove(name: str, *, by: Actor) -> Change:
    require(by, Role.LEAD)
    with workspace.database().writing() as session:
        if not known.remove(session, name):
            raise InputError(f"No catalogue named {name} is loaded.")
        return Change(rematched=stored.match_all_again(session))


def _whole(file: Path, stored_rows: int) -> Catalogue:
    try:
        read = read_catalogue(file)
    except NotACatalogue:
        raise InputError("the archive sent something other than the table") from None
    if read.rows < LEAST_SHARE_OF_STORED_ROWS * stored_rows:
        raise InputError(f"it came with {read.rows:,} rows, and the stored one has {stored_rows:,}")
    return read


def _store(read: Sequence[tuple[Catalogue, str, str | None]], change: Change, by: Actor) -> Change:
    with workspace.database().writing() as session:
        change.loaded = [stored.store(session, *one, by.name) for one in read]
        change.rematched = stored.match_all_again(session)
    return change
