"""Triggers by which the database itself refuses to change or remove a row of history."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, inspect

APPEND_ONLY = ("votes", "round_trial_votes", "promotions", "restores")
REFUSAL = "history is append-only"


@contextmanager
def rewritable(connection: Connection) -> Iterator[None]:
    """To migrate, restore or rename. If it fails, the rollback brings the triggers back."""
    run, is_sqlite = connection.exec_driver_sql, connection.dialect.name == "sqlite"
    if is_sqlite:
        for table in APPEND_ONLY:
            for change in ("update", "delete"):
                run(f"DROP TRIGGER IF EXISTS {table}_no_{change}")
    else:
        run("DROP FUNCTION IF EXISTS refuse_change CASCADE")
    yield
    tables = sorted(set(APPEND_ONLY) & set(inspect(connection).get_table_names()))
    if is_sqlite:
        for table in tables:
            for change in ("update", "delete"):
                run(
                    f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
                )
    else:
        run(
            "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE restrict_violation USING MESSAGE = '{REFUSAL}'; END $$"
        )
        for table in tables:
            run(
                f"CREATE TRIGGER no_change BEFORE UPDATE OR DELETE ON {table} "
                "FOR EACH ROW EXECUTE FUNCTION refuse_change()"
            )
