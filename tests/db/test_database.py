from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy.dialects import postgresql
from sqlalchemy.exc import IntegrityError
from sqlalchemy.schema import CreateTable

from db import models, votes
from db.tables import SHIPPED_MODEL, Base, Label, Promotion
from exoveil_app.storage import workspace


def test_migrations_make_exactly_the_tables(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_migrating_again_leaves_one_shipped_model_in_service(database):
    database.migrate()
    with database.reading() as session:
        assert [model.id for model in models.newest_first(session)] == [SHIPPED_MODEL]
        assert models.in_service(session) == SHIPPED_MODEL


def test_postgresql_would_hold_a_full_julian_date():
    table = CreateTable(Base.metadata.tables["candidates"]).compile(dialect=postgresql.dialect())
    assert "time DOUBLE PRECISION" in str(table)


def test_sqlite_runs_in_wal_mode_with_a_busy_timeout():
    with workspace.database().engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA busy_timeout").scalar() >= 10_000


def test_foreign_keys_are_enforced(database):
    with pytest.raises(IntegrityError), database.writing() as session:
        session.add(Promotion(model_id=99, promoted_by="tester"))


def test_simultaneous_writers_lose_no_vote(database, add_candidates):
    (candidate,) = add_candidates([0.5])

    def vote(number):
        with database.writing() as session:
            votes.cast(
                session, candidate, vetter=str(number), label=Label.UNSURE, note="", model_id=1
            )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(vote, range(80)))
    with database.reading() as session:
        assert len(votes.history(session, candidate)) == 80
