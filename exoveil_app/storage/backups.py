"""Backup files, which appear whole or not at all."""

import os
import sqlite3
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from db import copying
from db.database import Database
from exoveil_app import settings
from exoveil_app.storage.trouble import StorageError


def folder() -> Path:
    return settings.home() / "backups"


def new_name(reason: str = "", within: Path | None = None) -> Path:
    """Names sort by age."""
    moment = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]
    return (within or folder()) / f"exoveil-{moment}{reason and '-'}{reason}.sqlite"


def write(database: Database, file: Path) -> Path:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".unfinished-", dir=file.parent) as scratch:
            unfinished = Path(scratch, file.name)
            copying.snapshot(database, unfinished)
            with unfinished.open("r+b") as written:
                os.fsync(written.fileno())
            unfinished.rename(file)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise StorageError(
            f"Cannot write a backup in {file.parent}: {cause}. The database was not changed."
        ) from error
    return file
