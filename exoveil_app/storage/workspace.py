"""The user's database."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock, local
from typing import Protocol, TypeVar

from sqlalchemy import URL, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from db import revisions
from db.copying import sqlite_url
from db.database import Database
from exoveil_app import settings
from exoveil_app.storage import backups, trouble
from exoveil_app.storage.trouble import StorageError

RESTORED = "A backup has just been restored, so that was not saved. Look again, then repeat it."


class Cache(Protocol):
    def cache_clear(self) -> None: ...


AnyCache = TypeVar("AnyCache", bound=Cache)
_forget_on_restore: list[Callable[[], None]] = []
_opening = Lock()


class Workspace(Database):
    """Explains its failures, and writes nothing if the data was swapped under this process."""

    def __init__(self, url: URL) -> None:
        super().__init__(url)
        self.place = trouble.place(url)
        event.listen(self.engine, "handle_error", trouble.explain)
        try:
            self.migrate(before=self._back_up)
        except revisions.NewerDatabase:
            self.engine.dispose()
            raise trouble.newer(self.place) from None
        self._inode = self._find_inode()
        self._restores = 0
        self._thread = local()  # a job must not write what it worked out from replaced data
        self.restores()

    def reading(self) -> Session:
        vars(self._thread).setdefault("restores", self._restores)
        return super().reading()

    def restores(self) -> int:
        """How often a backup has replaced the data. What was read before the last is void."""
        with self.reading() as session:
            return self._catch_up(session)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        known = getattr(self._thread, "restores", self._restores)
        with super().writing() as session:
            if self._catch_up(session) != known:
                raise StorageError(RESTORED)
            yield session

    def _catch_up(self, session: Session) -> int:
        if self._find_inode() != self._inode:
            raise StorageError(f"{self.place} was removed or replaced: start ExoVeil again.")
        query = "SELECT version_num, (SELECT count(*) FROM restores) FROM alembic_version"
        revision, restores = session.connection().exec_driver_sql(query).one()
        if revision != revisions.HEAD:
            raise trouble.newer(self.place)
        if restores > self._restores:
            for forget in _forget_on_restore:
                forget()
            self._restores = restores
        self._thread.restores = restores
        return int(restores)

    def _find_inode(self) -> int | None:
        file = Path(self.place)
        return file.stat().st_ino if self.is_sqlite and file.exists() else None

    def _back_up(self, revision: str) -> None:
        backups.write(self, backups.new_name(f"before-upgrade-from-{revision}"))


def database() -> Workspace:
    """Made on first use, and brought up to date once in each process."""
    with _opening:
        return _open(url())


def set_aside(file: Path) -> None:
    """Move a damaged SQLite database there, so that the next use makes an empty one."""
    file.parent.mkdir(exist_ok=True)
    for part in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{database_file()}{part}").rename(f"{file}{part}")
    _open.cache_clear()


def exists() -> bool:
    """For those who would read it, but not make it."""
    return bool(settings.database_url()) or database_file().exists()


def database_file() -> Path:
    """Where SQLite keeps it. With PostgreSQL there is no such file."""
    return settings.home() / "exoveil.sqlite"


def url() -> URL:
    given = settings.database_url()
    return _postgresql_url(given) if given else sqlite_url(database_file())


def until_restored(cached: AnyCache) -> AnyCache:
    """Above an `lru_cache` that is keyed by ids, since a restore gives them other meanings."""
    _forget_on_restore.append(cached.cache_clear)
    return cached


@cache
def _postgresql_url(given: str) -> URL:
    wrong = StorageError(
        "EXOVEIL_DATABASE_URL must look like postgresql://user:password@host/database, "
        "with any @ in the password written as %40."
    )
    try:
        parsed = make_url(given)
    except (ArgumentError, ValueError):
        raise wrong from None
    if parsed.get_backend_name() not in ("postgresql", "postgres") or given.count("@") > 1:
        raise wrong
    if not find_spec("psycopg"):
        raise StorageError("PostgreSQL needs its driver: pip install 'exoveil-vet[postgresql]'.")
    return parsed


@cache
def _open(url: URL) -> Workspace:
    if url.get_backend_name() == "sqlite":
        try:
            settings.home().mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(
                f"Cannot keep data in {settings.home()}: {error.strerror}."
            ) from error
    return Workspace(url)
