"""The command in real processes: crashes, rivals, newcomers and workers."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import duckdb
import psutil
import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.runtime.celery_queue import count_celery_workers
from enhancer_assets_tests.servers import redis_server, running, wait_until
from enhancer_assets_tests.studies import COMMAND, QUICK_CONTACTS, Results, cli

HUBS = ["--select", "hub_enhancers"]


def with_a_network(study):
    study.drop_section("[cell_lines.SimB]")
    study.edit(QUICK_CONTACTS, "multi_instance = { kernels = 8, epochs = 8, patience = 8 }\n")


def clean_tables(study, folder):
    cli("run", "--study", study.path, "--results", folder, *HUBS)
    return Results(folder).everything()


def checkpoints(study):
    return list(study.results.root.glob("checkpoints/*/*.npz"))


def assert_only_interrupted(printed, process):
    said = [line for line in printed.splitlines() if not re.search(r"^\[ *\d+/|may be stale|: epoch", line)]
    assert said == ["Interrupted. Finished results are intact; run again to resume."] and process.returncode == 130


def test_ctrl_c_while_the_workers_start_is_one_line(small):
    def has_a_worker(process):
        return any("spawn_main" in " ".join(child.cmdline()) for child in psutil.Process(process.pid).children())

    with running([*COMMAND, "run", *small.options, *HUBS], stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: has_a_worker(process))
        os.killpg(process.pid, signal.SIGINT)
        assert_only_interrupted(process.communicate(timeout=30)[1], process)


def test_ctrl_c_and_kill_in_training_resume_to_a_clean_builds_tables(small, tmp_path):
    with_a_network(small)
    for interruption in (signal.SIGINT, signal.SIGKILL):
        before = [path.stat().st_mtime_ns for path in checkpoints(small)]
        with running([*COMMAND, "run", *small.options, *HUBS], stderr=subprocess.PIPE, text=True) as process:
            wait_until(lambda before=before: [path.stat().st_mtime_ns for path in checkpoints(small)] != before)
            # A terminal sends Ctrl-C to the workers too.
            (os.killpg if interruption == signal.SIGINT else os.kill)(process.pid, interruption)
            # The pipe closes only once the workers have gone too.
            printed = process.communicate(timeout=30)[1]
        assert "Traceback" not in printed and process.returncode
        if interruption == signal.SIGINT:
            assert_only_interrupted(printed, process)
    assert "resuming after epoch" in cli("run", *small.options, *HUBS).stderr
    assert small.results.everything() == clean_tables(small, tmp_path / "clean")
    assert not checkpoints(small)


def test_two_runs_at_once_and_an_open_shell_harm_nothing(small):
    small.results.root.mkdir()
    small.open()
    with duckdb.connect(small.results.root / "catalog.duckdb"):
        rivals = [
            subprocess.Popen(
                [*COMMAND, "run", *small.options, "--select", "enhancer_pairs"], stdout=subprocess.PIPE, text=True
            )
            for _ in range(2)
        ]
        printed = sorted(rival.communicate()[0].strip().splitlines()[0] for rival in rivals)
    assert printed == ["Built 6 results.", "Nothing to rebuild: every result is up to date."]
    with duckdb.connect(small.results.root / "catalog.duckdb") as catalog:
        assert (
            catalog.sql("select count(*) from enhancer_pairs").fetchall()[0][0]
            == small.results["enhancer_pairs"].height
            > 0
        )


def test_check_reports_every_fault_at_once(small):
    small.append("chr1\t9\t1\tchr1\t20\t30\n", "SimA.loops.bedpe")
    assert "1 rejected, first on line" in cli("check", *small.options).stdout
    small.file("vista.fa").unlink()
    small.append("chr1\t9000000\t9000100\n", "heart.rival.bed")
    small.edit('traits = ["cardiac"]', 'traits = ["renal"]')
    small.file("SimB.loops.bedpe").write_text("chr1\t10\t20\tchr1\t50\t60\n")
    done = cli("check", *small.options, code=1)
    for fault in (
        "vista.fa: No such file",
        "heart.rival.bed: line",
        "traits match no hit",
        "SimB.loops give too few pairs",
    ):
        assert fault in done.stderr
    assert "1v1 pairs are enough to train" in done.stdout and not (small.results.root / "tables").exists()


def test_init_never_overwrites(small):
    assert "exists" in cli("init", "--study", small.path, code=1).stderr


def test_the_comparison_puts_every_scorer_on_the_same_pairs(small, in_process):
    small.drop_section("[cell_lines.SimB]")
    quick = "multi_instance = { kernels = 4, epochs = 1 }\nencontact = { filters = 4, epochs = 1 }\n"
    quick += "speid = { filters = 4, epochs = 1 }\nkmer_svm.k = 2\nkmer_rf = { k = 2, trees = 5 }\n"
    small.edit("[contacts]\n", "[contacts]\n" + quick)
    small.append('\n[comparison]\nschemes = ["random_pairs"]\nsplits = ["chromosome"]\ntrain_chromosomes = [1, 2]\n')
    small.build(["model_comparison"])
    by_model, scores = small.results["heldout_predictions"].partition_by("model"), ["model", "probability", "prior"]
    assert len(by_model) == 10 and by_model[0]["enhancer1"].str.starts_with("chr3:").all()
    assert all(part.drop(scores).equals(by_model[0].drop(scores)) for part in by_model)
    assert small.results["model_comparison"].filter(model="distance", scheme="random_pairs")["auroc_low"].item() > 0.5


@pytest.mark.skipif(not shutil.which("redis-server"), reason="needs redis-server")
def test_celery_workers_give_a_local_runs_results_and_survive_a_killed_one(small, tmp_path):
    with_a_network(small)
    local = clean_tables(small, tmp_path / "local")
    worker, run = [*COMMAND, "worker", *small.options], [*COMMAND, "run", *small.options, *HUBS]
    with redis_server(tmp_path) as broker:
        small.append(f'\n[execution]\nbroker = "{broker}"\n')
        with running(worker) as one, running(worker) as other:
            wait_until(lambda: count_workers(broker) == 2)
            with running(run, stderr=subprocess.PIPE, text=True) as interrupted:
                wait_until(lambda: checkpoints(small))
                os.killpg(max(one, other, key=memory_of).pid, signal.SIGKILL)  # the one with TensorFlow
                assert "died" in interrupted.communicate(timeout=60)[1]
            cli("run", *small.options, *HUBS)
    assert small.results.everything() == local


def count_workers(broker):
    with suppress(InputError):
        return count_celery_workers(broker)


def memory_of(process):
    return sum(child.memory_info().rss for child in psutil.Process(process.pid).children(recursive=True))


def test_help_imports_no_heavy_library():
    imported = cli("--help", command=[sys.executable, "-X", "importtime", *COMMAND[1:]]).stderr
    assert "click" in imported and not [name for name in ("dagster", "polars", "numpy") if name in imported]
