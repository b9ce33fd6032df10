"""Databases on the PostgreSQL server that the tests were given, and outages of them."""

import uuid
from contextlib import contextmanager

import psycopg
import sqlalchemy as sa


@contextmanager
def fresh_database(server_url):
    name = f"whyred_test_{uuid.uuid4().hex}"
    _administer(server_url, f"CREATE DATABASE {name}")
    try:
        yield sa.make_url(server_url).set(database=name).render_as_string(hide_password=False)
    finally:
        _administer(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def outage(url):
    """Cut every connection to this one database, and refuse new ones."""
    name = sa.make_url(url).database
    server = sa.make_url(url).set(database="postgres").render_as_string(hide_password=False)
    _administer(
        server,
        f"ALTER DATABASE {name} ALLOW_CONNECTIONS false",
        f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'",
    )
    try:
        yield
    finally:
        _administer(server, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


def _administer(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)
