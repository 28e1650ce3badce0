"""`catalog.duckdb` is for other programs, most of which have DuckDB 1.x."""

import os
import subprocess
from pathlib import Path

import duckdb
import pytest

from enhancer_assets_tests.runtime.tiny import COUNT, build, write_study

DUCKDB_1_STORAGE = 64  # the only version that 1.0 and 1.1 read


@pytest.fixture
def catalog(in_empty_folder, in_process):
    build(write_study("study.toml", 3), "--results", "it's a=b [x]")
    return Path("it's a=b [x]/catalog.duckdb")


def test_the_file_and_its_views_are_in_the_forms_that_duckdb_1_reads(catalog):
    header = catalog.read_bytes()[8:20]
    assert (header[:4], int.from_bytes(header[4:], "little")) == (b"DUCK", DUCKDB_1_STORAGE)
    with duckdb.connect(catalog, read_only=True) as connection:
        [(view,)] = connection.sql("select sql from duckdb_views() where not internal").fetchall()
        assert "union_by_name" in view and ":=" not in view
        assert connection.sql(COUNT).fetchall() == [(3,)] and "a" not in connection.sql("from enhancers").columns


@pytest.mark.skipif("DUCKDB_1_PYTHON" not in os.environ, reason="DUCKDB_1_PYTHON names no Python with DuckDB 1.x")
def test_duckdb_1_reads_the_views(catalog):
    script = """
import duckdb, sys
with duckdb.connect(sys.argv[1]) as catalog:
    print(duckdb.__version__[0], *catalog.sql(sys.argv[2]).fetchone())
"""
    printed = subprocess.check_output([os.environ["DUCKDB_1_PYTHON"], "-c", script, catalog, COUNT], text=True)
    assert printed.split() == ["1", "3"]
