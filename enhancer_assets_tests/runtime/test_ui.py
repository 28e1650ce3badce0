"""The UI in a real browser, and the schedule and sensor under the real daemon."""

import pytest
from playwright.sync_api import expect

from enhancer_assets_tests.servers import file_server, wait_until
from enhancer_assets_tests.studies import cli, copy_small_study
from enhancer_assets_tests.ui import browser_page, serving

pytestmark = pytest.mark.xdist_group("ui")

SENSOR, SCHEDULE = "dagster/sensor_name", "dagster/schedule_name"


@pytest.fixture(scope="module")
def study(small_inputs, tmp_path_factory):
    """Both halves, without the slow analyses of sequence, and with the Catalog on a server."""
    study = copy_small_study(small_inputs, tmp_path_factory.mktemp("ui"))
    with file_server() as study.server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENHANCER_ASSETS_CACHE", str(study.file("downloads")))
        study.server.files["/catalog.tsv"] = study.file("gwas_catalog.tsv").read_bytes()
        study.edit('"gwas_catalog.tsv"', f'"{study.server.url}/catalog.tsv"')
        study.drop_section("[expression]")
        study.edit('name = "simulated"', 'name = "<b>simulated</b>"')
        cli("run", *study.options)
        with serving(study) as study.ui:
            yield study


def rebuilt_since(study, moment):
    records = study.results.root / "records"
    return {
        path.relative_to(records).as_posix()[:-5] for path in records.rglob("*.json") if path.stat().st_mtime > moment
    }


def now(study):
    study.file("clock").touch()
    return study.file("clock").stat().st_mtime


def next_run(study, tag, before):
    return wait_until(lambda: study.ui.runs(tag)[len(before) :], 240)[0]


def test_after_a_clean_build_nothing_is_unsynced_and_assets_have_their_figures(study):
    assert set(study.ui.status().values()) == {"FRESH"}
    for asset, number in (("hub_enhancers", "hubs"), ("contact_model", "model")):
        fields = "assetMaterializations(limit: 1) { metadataEntries { label } }"
        (node,) = study.ui.ask(f'{{ assetNodes(assetKeys: [{{path: ["{asset}"]}}]) {{ {fields} }} }}')["assetNodes"]
        assert {"figure", number} <= {entry["label"] for entry in node["assetMaterializations"][0]["metadataEntries"]}


def test_the_browser_shows_lineage_and_runs_and_materializes_a_partition(study):
    started = now(study)
    with browser_page() as (page, _):
        page.goto(f"{study.ui.url}/runs")
        page.get_by_text("Success").first.wait_for()
        page.goto(f"{study.ui.url}/assets/contacts?view=lineage")
        for neighbour in ("cell_line_loops", "enhancer_pairs"):
            page.get_by_text(neighbour).first.wait_for()
        page.goto(f"{study.ui.url}/assets/hub_enhancers?view=partitions&partition=SimB")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("button", name="Launch 1 run").click()
        # The page sends its requests only while it is being driven.
        wait_until(lambda: page.wait_for_timeout(200) or rebuilt_since(study, started))
    assert rebuilt_since(study, started) == {"hub_enhancers/SimB"}


def test_the_report_opens_alone_keeps_names_as_text_and_can_be_searched(study):
    hub = study.results["hub_enhancers"].filter(cell_line="SimB")["enhancer_id"][0]
    with browser_page() as (page, outside):
        page.goto((study.results.root / "report.html").as_uri())
        expect(page.locator("h1")).to_have_text("<b>simulated</b>")
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) > 20 and min(widths) > 0
        page.get_by_label("Search Hub enhancers").fill(f"simb {hub}")
        expect(page.locator("section", has_text="Hub enhancers").locator("tbody tr:visible")).to_have_count(1)
    assert not outside


def test_a_backfill_and_its_re_execution_work(study):
    started, both = now(study), {"degree_distribution/SimA", "degree_distribution/SimB"}
    chosen = 'assetSelection: [{path: ["degree_distribution"]}], partitionNames: ["SimA", "SimB"]'
    study.ui.ask(f"mutation {{ launchPartitionBackfill(backfillParams: {{{chosen}}}) {{ __typename }} }}")
    wait_until(lambda: rebuilt_since(study, started) == both)
    run = wait_until(lambda: study.ui.runs("dagster/backfill")[1:])[0]
    assert study.ui.outcome(study.ui.re_execute(run["id"])) == "SUCCESS"
    assert not study.ui.unsynced()


def test_the_sensor_rebuilds_what_a_local_change_reaches(study):
    before, started = study.ui.runs(SENSOR), now(study)
    study.drop_lines("diseases.gmt", 5)
    assert next_run(study, SENSOR, before)["status"] == "SUCCESS"
    assert {"disease_enrichment/sim_heart", "input_files"} <= rebuilt_since(study, started)
    assert rebuilt_since(study, started) <= {"disease_enrichment/sim_heart", "input_files", "rejected_rows", "report"}


def test_the_schedule_takes_a_new_catalog_without_retraining_and_a_failure_harms_nothing(study):
    study.append('\n[refresh]\ncron = "* * * * *"\n')
    header, dropped, *kept = study.server.files["/catalog.tsv"].splitlines(keepends=True)
    started = now(study)
    study.server.files["/catalog.tsv"] = b"".join([header, *kept])
    assert next_run(study, SCHEDULE, [])["status"] == "SUCCESS"
    assert not [task for task in rebuilt_since(study, started) if "model" in task]
    went = study.results["gwas_changes"].filter(change="went", kind="seed")
    assert went["item"].to_list() == [dropped.split(b"\t")[4].decode()]
    wait_until(lambda: not study.ui.unsynced())

    good = study.results.everything()
    study.server.files["/catalog.tsv"] = header
    wait_until(lambda: study.ui.runs(SCHEDULE)[-1]["status"] == "FAILURE", 180)
    assert study.results.everything() == good
