"""A database of its own for each test, on the server at EXOVEIL_TEST_POSTGRESQL."""

import os
from contextlib import contextmanager
from uuid import uuid4

import pytest
from sqlalchemy import make_url


def administer(statement):
    import psycopg

    with psycopg.connect(os.environ["EXOVEIL_TEST_POSTGRESQL"], autocommit=True) as server:
        server.execute(statement)


@contextmanager
def empty_database():
    """Its URL, as a user would write it."""
    server = os.environ.get("EXOVEIL_TEST_POSTGRESQL")
    if not server:
        pytest.skip("needs PostgreSQL: export EXOVEIL_TEST_POSTGRESQL=$(.ci/postgresql)")
    name = f"exoveil_test_{uuid4().hex}"
    administer(f"CREATE DATABASE {name}")
    try:
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
    finally:
        administer(f"DROP DATABASE {name} WITH (FORCE)")
