"""A full disk ends in one line wherever it strikes, and no secret is printed or stored."""

import os
import sqlite3
import subprocess
from pathlib import Path
from unittest import mock

import duckdb
import polars as pl
import pytest

from enhancer_assets.runtime.jobs import definitions
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage import catalog
from enhancer_assets_tests.runtime.tiny import build, command, count, refusal, write_study
from enhancer_assets_tests.servers import file_server
from enhancer_assets_tests.studies import COMMAND, cli

pytestmark = pytest.mark.usefixtures("in_empty_folder")
RUN = ["run", "--study", "study.toml", "--select", "enhancers"]
FULL = "Error: The disk is full"
needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def on_a_small_disk(kilobytes, *words, **environment):
    """What the command prints when disk/ is a file system of that size, which only it can see."""
    Path("disk").mkdir()
    mounted = ["unshare", "-Urm", "sh", "-c", f'mount -t tmpfs -o size={kilobytes}k tmpfs disk && exec "$@"', "sh"]
    if subprocess.run(["sh", "-c", '"$@"', "sh", *mounted, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a private file system")
    return cli(*words, code=1, command=[*mounted, *COMMAND], env=os.environ | environment).stderr


def assert_ends_in_one_line(printed):
    *progress, last = printed.splitlines()
    assert last.startswith(FULL) and all(line.startswith("[") or "stale" in line for line in progress), printed


@pytest.mark.parametrize("kilobytes", [200, 700])
def test_a_disk_that_the_run_history_fills(kilobytes):
    write_study("study.toml", 3)
    assert_ends_in_one_line(on_a_small_disk(kilobytes, *RUN, "--results", "disk/results"))


def test_a_disk_that_fills_within_a_step():
    Project.open(write_study("study.toml", 3), None)
    Path("results/study/tables").symlink_to(Path("disk").resolve())
    printed = on_a_small_disk(4, *RUN, "--select", "contacts")
    assert_ends_in_one_line(printed)
    assert "enhancers (" in printed and "No space left" in printed


def test_a_disk_that_a_download_fills():
    with file_server() as server:
        server.files["/sizes"] = b"chr1\t1000000\n" * 10_000
        study = write_study("study.toml", 3)
        study.write_text(study.read_text().replace("sizes.txt", f"{server.url}/sizes"))
        printed = on_a_small_disk(64, *RUN, ENHANCER_ASSETS_CACHE="disk")
    assert_ends_in_one_line(printed)
    assert "at disk" in printed and server.requests["/sizes"] == 1


def fill_sqlite():
    database = sqlite3.connect(":memory:")
    database.executescript("pragma max_page_count = 2; create table t as select zeroblob(100000)")


def save_a_network():
    from enhancer_assets.contacts.backend import keras

    Path("model.keras").symlink_to("/dev/full")
    keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)]).save("model.keras")


WRITES = {
    "Keras": save_a_network,
    "Polars": lambda: pl.DataFrame({"a": [1]}).write_parquet("/dev/full"),
    "DuckDB": lambda: duckdb.execute("copy (select 1) to '/dev/full' (format csv, use_tmp_file false)"),
    "SQLite": fill_sqlite,
}


@needs_dev_full
@pytest.mark.parametrize("library", WRITES)
def test_each_librarys_own_error_is_recognised(in_process, library):
    build(write_study("study.toml", 3))
    with mock.patch.object(catalog, "publish", lambda folder: WRITES[library]()):
        assert refusal(*RUN, "--refresh").startswith(FULL)
    assert count("study.toml") == 3


def test_any_other_fault_is_not_blamed_on_the_disk(in_process):
    write_study("study.toml", 3)
    with mock.patch.object(catalog, "publish", side_effect=KeyError("a bug")), pytest.raises(KeyError):
        command(*RUN)


def test_a_local_placeholder_is_refused_by_name():
    write_study("study.toml", 3)
    Path("sizes.txt").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    Path("loops.bedpe").write_text("<!DOCTYPE html>\n<html></html>\n")
    printed = command("check", "--study", "study.toml", code=1).stderr
    assert "sizes.txt: it is a Git LFS pointer" in printed and "loops.bedpe: it is an HTML page" in printed


def test_a_urls_secrets_are_neither_printed_nor_stored(tmp_path):
    with file_server() as server:
        url = server.url.replace("//", "//me:hunter2@") + "/e.bed;id=hunter2?token=hunter2"
        study = write_study("study.toml", 3)
        study.write_text(study.read_text().replace("enhancers.bed", url))
        printed = refusal(*RUN)
        assert f"{server.url}/e.bed: the download failed (HTTP 404" in printed
        server.files["/e.bed;id=hunter2?token=hunter2"] = Path("enhancers.bed").read_bytes()
        printed += cli(*RUN, "--select", "input_files").stderr
    for node in definitions(Project.open(study, None)).resolve_asset_graph().asset_nodes:
        printed += f"{node.key} {node.metadata}"
    printed += command("query", "from input_files", "--study", study).stdout
    assert "/e.bed" in printed and "hunter2" not in printed
    for path in (*Path("results").rglob("*"), *(tmp_path / "downloads").rglob("*")):
        assert "hunter2" not in path.name and not (path.is_file() and b"hunter2" in path.read_bytes()), path
