"""Readers take turns on the same engines, and none notices another."""

import pytest

from mining.warehouse.database import borrowed_connection

STATE = "select current_setting('memory_limit'), current_setting('threads'), (select count(*) from duckdb_tables())"
LITTER = "create table kept as select 1; set memory_limit = '50MB'; set threads = 7"


def state():
    with borrowed_connection() as connection:
        return connection.execute(STATE).fetchall()


def test_a_reader_finds_no_table_or_limit_of_an_earlier_one_or_of_one_beside_it():
    fresh = state()
    with borrowed_connection() as connection:
        connection.execute(LITTER)
        assert state() == fresh
    assert state() == fresh


def test_a_reader_that_fails_leaves_nothing_behind():
    fresh = state()
    with pytest.raises(KeyError), borrowed_connection() as connection:
        raise KeyError(connection.execute(LITTER))
    assert state() == fresh
