"""What to tell the user when the database cannot be used."""

from sqlalchemy import URL
from sqlalchemy.engine import ExceptionContext

from exoveil_core import InputError

FULL = "the disk is full. Free some space and try again"
READ_ONLY = "it or its disk is read-only"
BUSY = "another task has been writing to it for a minute. Try again"
DAMAGED = "the file is damaged, empty or no database. `exoveil restore` brings back a backup"
GONE = (
    "it is gone, but its latest changes are still in the -wal file. Put it back, or run "
    "`exoveil restore`, or delete that file too and start afresh"
)
# By the start of SQLite's result code, or of PostgreSQL's SQLSTATE.
CAUSES = {
    "SQLITE_FULL": FULL,
    "SQLITE_IOERR": "the disk is full or failing. Free some space and try again",
    "SQLITE_READONLY": READ_ONLY,
    "SQLITE_CANTOPEN": "it cannot be opened. Its disk may be read-only, or its folder not yours",
    "SQLITE_BUSY": BUSY,
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_NOTADB": DAMAGED,
    "53100": FULL,
    "25006": READ_ONLY,
    "55P03": BUSY,
    "42501": "this user lacks the privileges to make and change its tables",
}


class StorageError(InputError):
    """The fault lies with the database or its disk, and not with what was to be stored."""


def place(url: URL) -> str:
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return without_password(url.set(query={}))


def without_password(url: URL) -> str:
    """A URL may also carry one in its query."""
    query = {name: value for name, value in url.query.items() if "password" not in name}
    return str(
        URL.create("postgresql", url.username, None, url.host, url.port, url.database, query)
    )


def newer(name: object) -> StorageError:
    return StorageError(f"{name} is from a newer ExoVeil: upgrade to open it. It was not changed.")


def unusable(name: object, cause: object) -> StorageError:
    return StorageError(f"Cannot use the database {name}: {cause}. Nothing was changed.")


def explain(failure: ExceptionContext) -> StorageError | None:
    """What to raise in place of the driver's error; None if it is the program's own fault."""
    if failure.is_pre_ping or not failure.engine:
        return None  # the pool will connect again
    error, url = failure.original_exception, failure.engine.url
    cause = known_cause(error)
    if not cause and url.get_backend_name() != "sqlite":
        from psycopg import Error, OperationalError

        while_connecting = failure.connection is None and isinstance(error, Error)
        if while_connecting or isinstance(error, OperationalError):
            cause = str(error).partition("\n")[0].rstrip(".")
    return unusable(place(url), cause) if cause else None


def known_cause(error: BaseException) -> str | None:
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    return next((cause for start, cause in CAUSES.items() if code.startswith(start)), None)
