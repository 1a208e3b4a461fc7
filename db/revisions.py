"""Which schema a database has. Alembic is slow to import, so it waits until there is work."""

from pathlib import Path
from threading import Lock

from sqlalchemy import Connection, inspect

from db import history

MIGRATIONS = Path(__file__).with_name("migrations")
KNOWN = sorted(file.name.split("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))
HEAD = KNOWN[-1]
_alembic = Lock()  # it keeps its context in module globals


class NewerDatabase(Exception):
    """It has a revision that this version has never heard of."""


def current(connection: Connection) -> str | None:
    """None for an empty database."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision not in (*KNOWN, None):
        raise NewerDatabase(revision)
    return revision


def upgrade(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _alembic, history.rewritable(connection):
        command.upgrade(config, revision)
