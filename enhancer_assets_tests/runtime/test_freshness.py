"""After any change, a build gives a clean build's tables, and rebuilds only what the change reaches."""

import errno
import json
import shutil
import sys
from pathlib import Path

import dagster as dg
import duckdb
import polars as pl
import pytest

from enhancer_assets import open_results
from enhancer_assets.errors import InputError
from enhancer_assets.runtime.jobs import definitions
from enhancer_assets.storage import checksums
from enhancer_assets.storage.manifest import FORMAT
from enhancer_assets_tests.runtime.tiny import command
from enhancer_assets_tests.studies import COMMAND, REPOSITORY, Results, building_in_process, cli, copy_small_study

SELECTED = ["hub_enhancers", "variant_targets", "gwas_changes", "rejected_rows"]


pytestmark = pytest.mark.usefixtures("in_process")


def run(study, root=None, selected=SELECTED):
    return study.build(selected, root)


def rerun(study):
    """What a second build rebuilds, having checked that it equals a clean one."""
    rebuilt, clean = run(study), study.results.root.with_name("clean")
    run(study, clean)
    assert study.results.everything() == Results(clean).everything()
    return rebuilt


@pytest.fixture(scope="module")
def built_once(small_inputs, tmp_path_factory):
    study = copy_small_study(small_inputs, tmp_path_factory.mktemp("built"))
    with building_in_process():
        run(study)
    return study


@pytest.fixture
def built(small, built_once):
    shutil.copytree(built_once.results.root, small.results.root)
    return small


def test_touching_a_file_or_editing_an_unused_setting_rebuilds_nothing(built):
    built.append("", "SimA.loops.bedpe")
    built.edit("[contacts]\n", "[contacts]\nencontact.epochs = 2\n")
    assert run(built) == set()


def test_an_edited_file_reaches_only_its_own_cell_line(built):
    built.drop_lines("SimB.loops.bedpe", 150)
    rebuilt = rerun(built)
    assert {"contacts/SimB", "contact_model/SimB", "hub_enhancers/SimB"} <= rebuilt
    assert not [task for task in rebuilt if "SimA" in task or task.startswith("tissue_")]


def test_an_edit_that_changes_no_row_stops_at_the_first_table(built):
    built.append("# a comment\n", "SimB.loops.bedpe")
    assert run(built) == {"contacts/SimB", "input_files", "rejected_rows"}


def test_an_edited_setting_reaches_only_what_reads_it(built):
    built.edit("[contacts]\n", "[contacts]\nhub_fraction = 0.3\n")
    assert {task.split("/")[0] for task in rerun(built)} <= {
        "hub_enhancers",
        "hub_exports",
        "variant_targets",
        "gwas_changes",
    }


def test_a_new_seed_retrains_but_reads_no_loops_again(built):
    built.edit("simulated = true", "simulated = true\nseed = 5")
    rebuilt = rerun(built)
    assert {"negatives/SimA/matched", "tissue_model/sim_heart"} <= rebuilt and "enhancer_pairs/SimA" not in rebuilt


@pytest.fixture
def stale_after_editing(built, tmp_path):
    """The assets that a copy of the package, with some real edits, finds out of date."""
    package = shutil.copytree(REPOSITORY / "enhancer_assets", tmp_path / "copy/enhancer_assets")
    cli("run", *built.options, "--select", "enhancers")  # for a report
    script = (
        "import sys, pathlib; from enhancer_assets.runtime import planner, project; assert 'copy' in planner.__file__;"
        "print(*planner.Planner(project.Project.at(*map(pathlib.Path, sys.argv[1:]))).out_of_date())"
    )

    def edit(*edits):
        before = {name: (package / name).read_text() for name, _, _ in edits}
        for name, old, new in edits:
            assert old in before[name]
            (package / name).write_text((package / name).read_text().replace(old, new, 1))
        found = cli(built.path, built.results.root, command=[sys.executable, "-c", script], cwd=package.parent)
        for name, text in before.items():
            (package / name).write_text(text)
        return {task.split("/")[0] for task in found.stdout.split()}

    return edit


def test_code_stales_what_it_could_change_and_prose_stales_nothing(stale_after_editing):
    assert not stale_after_editing(
        ("contacts/pairs.py", "From loops to enhancer pairs.", "From loops to pairs."),
        ("contacts/pairs.py", "MAX_CANDIDATES = 100_000_000", "MAX_CANDIDATES = (100000000)  # a comment"),
        ("assets/contact_models.py", "trained on all of", "fitted to all of"),
        ("storage/schemas/contacts.py", "The name in the file", "Its name in the file"),
    )
    in_method = stale_after_editing(("contacts/network.py", "10_000", "20_000"))
    assert {"hub_enhancers", "variant_targets"} <= in_method and not in_method & {"contact_model", "tissue_model"}
    in_one_asset = stale_after_editing(
        ("assets/contact_models.py", "prediction.threshold)", "prediction.threshold / 2)")
    )
    assert "mvm_predictions" in in_one_asset and "contact_model" not in in_one_asset
    flattened = (
        "storage/inputs/loading.py",
        "IntervalTrack(parsed.table)",
        "IntervalTrack(parsed.table.with_columns(value=1.0))",
    )
    assert {"track_scales", "tissue_model"} <= stale_after_editing(flattened)
    assert stale_after_editing(("report/report.html.jinja", "Findings</h2>", "Results</h2>")) == {"report"}


def test_a_query_names_what_an_edit_has_put_out_of_date(built):
    query = ["query", "from hub_enhancers", "--results", built.results.root]
    assert not command(*query).stderr
    built.drop_lines("SimB.loops.bedpe", 150)
    said = command(*query).stderr
    assert "hub_enhancers (SimB)" in said and "contacts/SimB: cell_lines.<name>.loops has changed" in said
    assert "SimA" not in said
    run(built)
    built.edit("[contacts]\n", "[contacts]\nhub_fraction = 0.5\n")
    with pytest.warns(UserWarning, match=r"hub_enhancers \(SimA, SimB\).*built with hub_fraction = 0\.1"):
        open_results(built.results.root)


def test_a_partial_run_marks_the_results_that_it_leaves_behind(built):
    built.edit("[contacts]\n", "[contacts]\nhub_fraction = 0.5\n")
    assert "hub_enhancers (SimA, SimB)" in command("run", *built.options, "--select", "contacts").stdout
    manifest, page = (built.results.root / name for name in ("manifest.json", "report.html"))
    assert (
        json.loads(manifest.read_text())["out_of_date"]["hub_enhancers/SimA"] == "it was built with hub_fraction = 0.1"
    )
    assert "hub_enhancers/SimA: it was built with hub_fraction = 0.1" in page.read_text()
    assert "Hub enhancers (out of date for SimA, SimB)" in page.read_text()


def test_a_cell_line_that_is_out_of_date_stays_in_the_report(built):
    built.drop_lines("SimB.loops.bedpe", 150)
    defs = definitions(built.open())
    for asset, partition in (("contacts", "SimB"), ("report", None)):
        job = defs.resolve_implicit_global_asset_job_def()
        job.execute_in_process(asset_selection=[dg.AssetKey(asset)], partition_key=partition)
    page = (built.results.root / "report.html").read_text()
    assert "Hub enhancers (out of date for SimB)" in page and "enhancer_pairs/SimB: contacts/SimB has changed" in page
    assert all(hub in page for hub in built.results["hub_enhancers"]["enhancer_id"])


def test_a_run_with_nothing_to_do_loads_no_dagster_until_a_file_is_touched(built):
    words = ["run", *built.options, "--select", "enhancers"]
    first = command(*words).stdout
    again = cli(*words, command=[sys.executable, "-X", "importtime", *COMMAND[1:]])
    assert "Nothing to rebuild" in again.stdout and first.splitlines()[2:] == again.stdout.splitlines()[1:]
    assert "dagster" not in again.stderr and "polars" not in again.stderr
    (built.results.root / "tables/enhancers.parquet").unlink()
    assert "Built 1 results" in command(*words).stdout
    built.drop_lines("enhancers.bed", 1)
    assert "Built 2 results" in command(*words).stdout


def test_a_run_that_failed_is_forgotten_once_its_work_is_done(built):
    loops = built.file("SimA.loops.bedpe").read_text()
    built.file("SimA.loops.bedpe").write_text("")
    with pytest.raises(InputError):
        run(built, selected=["contacts"])
    built.file("SimA.loops.bedpe").write_text(loops)
    query = ["query", "from contacts", *built.options]
    assert "did not finish" in command(*query).stderr
    run(built, selected=["contacts"])
    assert not command(*query).stderr


def test_a_removed_cell_line_leaves_every_table_and_can_come_back(built):
    whole = built.path.read_text()
    built.drop_section("[cell_lines.SimB]")
    assert not [task for task in rerun(built) if "SimA" in task]
    assert open_results(built.results.root).sql("select distinct cell_line from hub_enhancers").fetchall() == [
        ("SimA",)
    ]
    built.path.write_text(whole)
    assert "contact_model/SimB" in rerun(built)


def test_a_removed_tissue_and_a_removed_input_take_their_results_along(built):
    built.edit('fasta = "genome.fa"', 'fasta = "genome.fa"\nchromosomes = ["chr1", "chr2", "chr3"]')
    built.drop_section("[expression]")
    assert "variant_targets/sim_heart" in rerun(built)
    built.drop_section("[tissues.sim_heart]")
    assert not [task for task in run(built, selected=["hub_enhancers"]) if "Sim" in task]
    assert not list(built.results.root.glob("[tme]*/**/sim_heart*"))
    assert (built.results.root / "outdated/models/tissue_model/sim_heart.skops").exists()


def test_deleted_and_corrupted_results_are_rebuilt_alone(built):
    root = built.results.root
    (root / "tables/enhancer_pairs/SimA.parquet").unlink()
    (root / "tables/genes.parquet").write_bytes((root / "tables/genes.parquet").read_bytes()[::-1])
    (root / "records/esnps/sim_heart.json").write_text("{")
    for cached in (root / "cache/inputs").glob("*.table.parquet"):
        cached.write_bytes(b"damaged")
    with pytest.warns(UserWarning, match="damaged or out of date.*genes"):
        open_results(root)
    assert rerun(built) == {"enhancer_pairs/SimA", "genes", "esnps/sim_heart"}


@pytest.mark.parametrize("writes", [0, 3, 8])
def test_a_full_disk_at_any_write_is_recovered_from(built, monkeypatch, writes):
    built.drop_lines("SimA.loops.bedpe", 150)
    write, left = Path.write_bytes, iter(range(writes))

    def write_until_full(path, content):
        if {"tables", "models", "records"} & set(path.parts) and next(left, None) is None:
            write(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space"):
        patch.setattr(Path, "write_bytes", write_until_full)
        run(built)
    with pytest.warns(UserWarning) as warned:
        open_results(built.results.root)
    assert "did not finish" in str(warned[0].message)
    assert "hub_enhancers/SimA" in rerun(built)


def test_a_moved_folder_is_fresh_and_its_catalog_follows_it(built, tmp_path):
    shutil.move(built.results.root, moved := tmp_path / "it's [moved]")
    assert run(built, moved) == set()
    with duckdb.connect(moved / "catalog.duckdb", read_only=True) as catalog:
        assert catalog.sql("select count(*) from enhancers").fetchall() == [(Results(moved)["enhancers"].height,)]


def test_a_new_catalog_retrains_nothing_and_says_what_went(built):
    lines = built.file("gwas_catalog.tsv").read_text().splitlines(keepends=True)
    built.edit(lines[1], "", "gwas_catalog.tsv")
    assert not [task for task in rerun(built) if "model" in task]
    assert built.results["gwas_changes"].filter(change="went", kind="seed")["item"].to_list() == [
        lines[1].split("\t")[4]
    ]


@pytest.mark.parametrize(
    ("lines", "message"), [(0, r"SimA\.loops\.bedpe: it is empty"), (20, r"cell_lines\.SimA\.loops give too few pairs")]
)
def test_a_bad_input_leaves_earlier_results_intact(built, lines, message):
    before, loops = built.results.everything(), built.file("SimA.loops.bedpe")
    loops.write_text("".join(loops.read_text().splitlines(keepends=True)[:lines]))
    with pytest.raises(InputError, match=message):
        run(built)
    assert built.results.everything() == before


def test_a_selection_reads_only_its_own_inputs(small):
    small.file("vista.fa").unlink()
    small.file("SimA.DNase.bigWig").unlink()
    assert run(small, selected=["enhancer_pairs"]) == {
        "enhancers",
        "contacts/SimA",
        "contacts/SimB",
        "enhancer_pairs/SimA",
        "enhancer_pairs/SimB",
    }


def test_the_folder_records_its_origin_and_refuses_others(built):
    path = built.results.root / "manifest.json"
    manifest = json.loads(path.read_text())
    assert (
        manifest["format"] == FORMAT and "polars" in manifest["packages"] and len(manifest["inputs"]["genes.gtf"]) == 64
    )
    built.edit('name = "simulated"', 'name = "other"')
    with pytest.raises(InputError, match="holds the results of the study 'simulated'"):
        built.open()
    path.write_text(json.dumps(manifest | {"format": FORMAT + 1}))
    with pytest.raises(InputError, match="newer release"):
        built.open()


def test_a_folder_with_someone_elses_report_is_refused(small):
    small.results.root.mkdir()
    (small.results.root / "report.html").write_text("mine")
    with pytest.raises(InputError, match=r"already has a report\.html"):
        small.open()


def test_a_file_is_hashed_again_only_when_its_size_or_time_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "_SETTLED_NS", -1)
    (path := tmp_path / "large").write_text("one")
    known = (first := checksums.Checksums(tmp_path / "memory")).of(path)
    first.save()
    with monkeypatch.context() as patch:
        patch.delattr(checksums.hashlib, "file_digest")
        assert checksums.Checksums(tmp_path / "memory").of(path) == known
    path.write_text("other")
    assert checksums.Checksums(tmp_path / "memory").of(path) != known


def test_renaming_a_cell_line_or_tissue_changes_no_result(small, in_process, tmp_path):
    assets = ["contact_accuracy", "validation_overlap", "hub_activity_tests", "tissue_accuracy"]
    small.build(assets)
    small.edit("[cell_lines.SimA]", "[cell_lines.Zed]")
    small.edit('cell_lines = ["SimA"]', 'cell_lines = ["Zed"]')
    small.edit("[tissues.sim_heart]", "[tissues.pump]")
    renamed = Results(tmp_path / "renamed")
    small.build(assets, renamed.root)
    for asset in ["negatives", "mvm_predictions", *assets]:
        before, after = (
            results[asset].filter(pl.nth(0) != "SimB").drop(pl.nth(0)) for results in (small.results, renamed)
        )
        assert before.height and before.equals(after), asset
