"""What the running UI calls stale, as one user goes through a day's work. The tests share it, and run in order."""

import os
import shutil
import sys

import pytest
import redis

from enhancer_assets.storage.io_manager import PART_OF_BUILD
from enhancer_assets_tests.runtime.tiny import command
from enhancer_assets_tests.servers import redis_server, running, wait_until
from enhancer_assets_tests.studies import COMMAND, REPOSITORY, copy_small_study
from enhancer_assets_tests.ui import serving, started

pytestmark = pytest.mark.xdist_group("ui_staleness")
SENSOR = "local_inputs_changed"


@pytest.fixture(scope="module")
def study(small_inputs, tmp_path_factory):
    """Contacts alone, and nothing built yet."""
    study = copy_small_study(small_inputs, tmp_path_factory.mktemp("ui_staleness"))
    for section in ("[tissues", "[gwas", "[expression"):
        study.drop_section(section)
    slow = ("experiments", "validation", "tracks")
    study.path.write_text("".join(line for line in study.path.open() if not line.startswith(slow)))
    with serving(study) as study.ui:
        yield study


def refresh(study):
    assert study.ui.outcome(study.ui.launch("refresh")) == "SUCCESS"


def warnings_of(study):
    return command("query", "from contacts", *study.options).stderr


def test_after_one_cell_line_an_edit_starts_a_refresh(study):
    assert study.ui.outcome(study.ui.launch("one_cell_line", "SimA")) == "SUCCESS"
    status = study.ui.status()
    assert (status["hub_enhancers/SimA"], status["hub_enhancers/SimB"]) == ("FRESH", "MISSING")
    study.drop_lines("SimA.loops.bedpe", 20)
    assert wait_until(lambda: study.ui.runs("dagster/sensor_name"), 300)[0]["status"] == "SUCCESS"
    kept = study.results["input_files"].filter(source="SimA.loops.bedpe")["kept"].item()
    assert kept == len(study.file("SimA.loops.bedpe").read_text().splitlines()) and not study.ui.unsynced()
    study.ui.switch_sensor(SENSOR, on=False)


def test_an_edited_file_stales_its_cell_lines_results_until_the_edit_is_undone(study):
    whole = study.file("SimB.loops.bedpe").read_text()
    study.drop_lines("SimB.loops.bedpe", 20)
    its_own = {task for task in study.ui.status() if "SimB" in task}
    wait_until(lambda: study.ui.unsynced() == its_own | {"input_files", "rejected_rows", "cell_line_tfs", "report"})
    study.file("SimB.loops.bedpe").write_text(whole)
    wait_until(lambda: not study.ui.unsynced())


def test_an_edited_setting_stales_what_reads_it_until_a_refresh(study):
    study.edit("[contacts]\n", "[contacts]\nhub_fraction = 0.5\n")
    reached = {f"{asset}/{name}" for asset in ("hub_enhancers", "hub_exports") for name in ("SimA", "SimB")}
    wait_until(lambda: study.ui.unsynced() == reached | {"report"})
    refresh(study)
    assert not study.ui.unsynced()


def test_a_deleted_table_is_stale_and_the_run_that_built_it_can_be_re_executed(study):
    (study.results.root / "exports/SimA.hubs.bed").unlink()
    wait_until(lambda: study.ui.unsynced() == {"hub_exports/SimA", "report"})
    run = [run for run in study.ui.runs(PART_OF_BUILD) if run["tags"].get("dagster/partition") == "SimA"][-1]
    assert study.ui.outcome(study.ui.re_execute(run["id"])) == "SUCCESS"
    wait_until(lambda: not study.ui.unsynced())


def test_a_new_cell_line_appears_and_a_terminated_refresh_leaves_no_warning_once_re_executed(study):
    def sources():
        return set(study.ui.assets()) - {task.split("/")[0] for task in study.ui.status()}

    before = sources()
    study.append('\n[cell_lines.Another]\nloops = "SimB.loops.bedpe"\n')
    wait_until(lambda: study.ui.assets() and "contacts/Another" in study.ui.status())
    assert not [task for task in study.ui.unsynced() if "Sim" in task]
    run = study.ui.launch("one_cell_line", "Another")
    wait_until(lambda: (study.results.root / "records/contacts/Another.json").exists())
    study.ui.ask(f'mutation {{ terminateRun(runId: "{run}") {{ __typename }} }}')
    assert study.ui.outcome(run) == "CANCELED" and "did not finish" in warnings_of(study)
    assert study.ui.outcome(study.ui.re_execute(run)) == "SUCCESS" and "did not finish" not in warnings_of(study)
    refresh(study)
    assert not study.ui.unsynced() and not warnings_of(study) and sources() == before


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_the_ui_sends_its_steps_to_celery(study, tmp_path):
    local, table = study.path.read_text(), study.results.root / "tables/contacts/SimA.parquet"
    with redis_server(tmp_path) as broker:
        study.append(f'\n[execution]\nbroker = "{broker}"\n')
        table.unlink()
        run = study.ui.launch("__ASSET_JOB", "SimA", ["contacts"])
        with redis.Redis.from_url(broker) as queue:
            wait_until(lambda: queue.keys("dagster*"))  # a list for each priority
        assert not table.exists()
        with running([*COMMAND, "worker", *study.options]):
            assert study.ui.outcome(run) == "SUCCESS" and table.exists()
    study.path.write_text(local)
    wait_until(lambda: not study.ui.unsynced())


def test_a_plain_dagster_dev_shows_what_was_built(study, tmp_path):
    for name in ("workspace.yaml", "dagster.yaml"):
        shutil.copy(REPOSITORY / name, tmp_path)
    chosen = {"ENHANCER_ASSETS_STUDY": str(study.path), "ENHANCER_ASSETS_RESULTS": str(study.results.root)}
    environment = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"} | chosen
    with started([sys.executable, "-m", "dagster", "dev"], cwd=tmp_path, env=environment) as plain:
        assert not plain.runs(PART_OF_BUILD)  # its history is its own, and empty
        wait_until(lambda: not plain.unsynced())
        assert plain.status() == study.ui.status()
