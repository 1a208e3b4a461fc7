"""SQLite and PostgreSQL, set up to behave alike.

A commit is on disk when it returns. A reader sees one consistent view and waits for nobody.
Writers take turns, so a transaction may read, decide and write without a race.
"""

import os
import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event

PATIENCE_SECONDS = 60  # how long a writer waits for its turn
WRITERS_LOCK = int.from_bytes(b"exoveil")


def open_engine(url: URL, *, read_only: bool = False) -> Engine:
    """`read_only` is for a SQLite file that we may not write to, or beside."""
    # No limit on overflow: a thread that holds one connection may ask for a second.
    pool = {"pool_size": 8, "max_overflow": -1}
    if url.get_backend_name() == "sqlite":
        if read_only:
            engine = create_engine(
                url, creator=lambda: read_sqlite(Path(str(url.database))), **pool
            )
        else:
            engine = create_engine(url, **pool)
            event.listen(engine, "connect", _configure_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
    else:
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
            isolation_level="REPEATABLE READ",
            pool_pre_ping=True,
            **pool,
        )
        event.listen(engine, "connect", _configure_postgresql)
        event.listen(engine, "begin", _begin_postgresql)
    return engine


def read_sqlite(file: Path) -> sqlite3.Connection:
    """Changes nothing, and so works on a read-only disk."""
    file = file.resolve()
    # A reader makes a log if there is none. Where it cannot, nobody is writing, so it needs none.
    is_writable = os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)
    immutable = not (is_writable or Path(f"{file}-wal").exists())
    return sqlite3.connect(
        f"{file.as_uri()}?mode=ro&immutable={immutable:d}",
        PATIENCE_SECONDS,
        uri=True,
        isolation_level=None,
        check_same_thread=False,
    )


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves
    connection.execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000}")
    _switch_to_wal(connection)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the drive's cache
    connection.execute("PRAGMA journal_size_limit = 67108864")
    connection.execute("PRAGMA foreign_keys = ON")


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """The busy timeout does not cover two processes that switch a new file at once."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _begin_sqlite(connection: Connection) -> None:
    # A transaction that reads before it writes fails at once if another writer got in between,
    # whatever the busy timeout. So writers take the lock first.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


def _configure_postgresql(connection: Any, _record: object) -> None:
    connection.execute(f"SET lock_timeout = '{PATIENCE_SECONDS}s'; SET TIME ZONE 'UTC'")
    connection.execute(
        "SELECT set_config('synchronous_commit', 'on', false) "
        "WHERE current_setting('synchronous_commit') = 'off'"
    )
    connection.commit()


def _begin_postgresql(connection: Connection) -> None:
    if connection.get_execution_options().get("writes"):
        # A writer must see what was committed while it waited.
        connection.exec_driver_sql(
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
            f"SELECT pg_advisory_xact_lock({WRITERS_LOCK})"
        )
