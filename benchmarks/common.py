"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil

from enhancer_assets.contacts import chosen_model
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.runtime.build import build
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.records import Task

COMMAND = [sys.executable, "-m", "enhancer_assets"]
WORK = Path(os.environ.get("ENHANCER_ASSETS_BENCHMARKS", "results/benchmarks")).resolve()


def reference_study(name):
    return Path(os.environ["ENHANCER_ASSETS_REFERENCE"], "studies", f"{name}.toml")


def built(study, *assets):
    """A project with these assets up to date."""
    project = Project.open(study, WORK / (study.stem if study else "demo"))
    build(project, project.graph.select(assets), lambda line: None, report=False)
    return project


def examples_of(project, cell_line):
    """What the cell line's contact model is trained on."""
    given = {
        up.asset: project.records.load(up)
        for up in project.graph.upstream[Task("contact_heldout", cell_line)]
        if up.asset != "training_data"
    }
    windows = Windows.of(given["enhancers"], given.get("enhancer_sequences"), given.get("enhancer_signal"))
    return chosen_model.examples_of(windows, given["contacts"], given["enhancer_pairs"], given["negatives"])


def run_measured(command, **options):
    """Seconds, and the peak memory in GB of the whole process tree."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], **{"stdout": subprocess.DEVNULL} | options)
    while True:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(member.memory_info().rss for member in (process, *process.children(True))))
        with suppress(psutil.TimeoutExpired):
            if process.wait(min(0.25, 0.01 + (time.perf_counter() - started) / 50)):
                raise RuntimeError(f"{command} failed")
            return time.perf_counter() - started, peak / 1e9


def show(rows):
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        fmt_str_lengths=70,
        tbl_width_chars=220,
        float_precision=3,
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        print(pl.DataFrame(rows, infer_schema_length=None), flush=True)
