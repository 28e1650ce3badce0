import os

# Two test processes share the machine; set before any library reads them.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
    os.environ.setdefault(variable, "1")

import signal
from pathlib import Path

import pytest
from hypothesis import settings

from enhancer_assets_tests.studies import Results, building_in_process, cli, copy_small_study, write_small_study

# Tests that were started in the background would pass their deafness to Ctrl-C on to the commands that they run.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_download_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ENHANCER_ASSETS_CACHE", str(tmp_path / "downloads"))


@pytest.fixture(scope="session")
def reference():
    if not (folder := os.environ.get("ENHANCER_ASSETS_REFERENCE")):
        pytest.skip("ENHANCER_ASSETS_REFERENCE is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo, built by the command in an empty folder."""
    folder = tmp_path_factory.mktemp("demo")
    return Results(folder / "results" / "demo", cli("run", cwd=folder).stdout)


@pytest.fixture(scope="session")
def small_inputs(tmp_path_factory):
    return write_small_study(tmp_path_factory.mktemp("small"))


@pytest.fixture
def small(small_inputs, tmp_path):
    """A small simulated study with quick models, to edit freely."""
    return copy_small_study(small_inputs, tmp_path)


@pytest.fixture
def in_process():
    with building_in_process():
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "reference" in item.fixturenames:
            item.add_marker(pytest.mark.real_data)
        if "demo" in item.fixturenames:  # one process builds it
            item.add_marker(pytest.mark.xdist_group("demo"))
