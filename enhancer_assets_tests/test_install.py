"""The package without its extras, installed outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

from enhancer_assets_tests.studies import REPOSITORY, cli
from enhancer_assets_tests.ui import serving

pytestmark = pytest.mark.xdist_group("install")

UV = Path(sys.executable).with_name("uv")


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    uv("venv", "--python", sys.executable, folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_run_and_ui_work_on_loopback_and_without_telemetry(environment, small, tmp_path, origin):
    package = f"git+{REPOSITORY.as_uri()}"
    if origin == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path / "dist", REPOSITORY)
        (package,) = (tmp_path / "dist").glob("*.whl")
    pinned = ["--constraint", REPOSITORY / "requirements.txt", "--reinstall-package", "enhancer-assets"]
    uv("pip", "install", "--python", environment, *pinned, package)
    command = [environment / "bin/enhancer-assets"]

    small.drop_section("[cell_lines.SimB]")
    assert " hubs" in cli("run", *small.options, "--select", "hub_enhancers", command=command, cwd=tmp_path).stdout
    with serving(small, command) as ui:
        assert "variant_targets" in ui.assets() and ui.runs("dagster/partition")
        assert ui.addresses() == {"127.0.0.1"}
        assert '"telemetryEnabled": false' in ui.page()
