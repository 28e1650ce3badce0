"""Small studies, and ways to build and read them."""

import shutil
import subprocess
import sys
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest import mock

import dagster as dg
import polars as pl

from enhancer_assets.runtime.asset_jobs import asset_job
from enhancer_assets.runtime.build import build
from enhancer_assets.runtime.dispatch import Dispatcher
from enhancer_assets.runtime.project import Project
from enhancer_assets.runtime.workers import run_assets
from enhancer_assets.simulate.study import simulate
from enhancer_assets.simulate.world import Size
from enhancer_assets.storage import io_manager

REPOSITORY = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "enhancer_assets"]
SMALL = Size(
    chromosomes=3,
    chromosome_length=3_000_000,
    enhancers=260,
    cell_lines=2,
    single_pairs=150,
    genes=120,
    elements=60,
    loci=12,
)
QUICK_CONTACTS = 'model = "kmer_lr"\nkmer_lr.k = 3\n'
QUICK_TISSUE = 'model = "svm"\nfolds = 3\nsvm = { c = 1, gamma = 0.01, positive_weight = 8 }\n'


def cli(*arguments, code=0, command=COMMAND, **options):
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


@dataclass
class Results:
    root: Path
    printed: str = ""

    def __getitem__(self, asset):
        paths = sorted(
            path
            for path in (self.root / "tables").rglob("*.parquet")
            if path.relative_to(self.root).parts[1].removesuffix(".parquet") == asset
        )
        return pl.concat((pl.read_parquet(path, glob=False) for path in paths), how="diagonal")

    def truth(self, name):
        return pl.read_csv(self.root / "simulated_inputs" / "truth" / f"{name}.tsv", separator="\t")

    def everything(self):
        """Every table but the one that records history."""
        paths = (path for path in (self.root / "tables").rglob("*.parquet") if "gwas_changes" not in path.parts)
        return {str(path.relative_to(self.root)): pl.read_parquet(path).rows() for path in paths}


@dataclass
class EditableStudy:
    path: Path
    results: Results

    def file(self, name):
        return self.path.parent / name

    def edit(self, old, new, name="study.toml"):
        text = self.file(name).read_text()
        assert old in text
        self.file(name).write_text(text.replace(old, new, 1))

    def append(self, text, name="study.toml"):
        self.file(name).write_text(self.file(name).read_text() + text)

    def drop_lines(self, name, count):
        self.file(name).write_text("".join(self.file(name).read_text().splitlines(keepends=True)[:-count]))

    def drop_section(self, heading):
        blocks = self.path.read_text().split("\n\n")
        self.path.write_text("\n\n".join(block for block in blocks if not block.startswith(heading)))

    @property
    def options(self):
        return ["--study", str(self.path), "--results", str(self.results.root)]

    def open(self, root=None):
        return Project.open(self.path, root or self.results.root)

    def build(self, assets, root=None):
        """The names of the tasks that were built."""
        project = self.open(root)
        return set(map(str, build(project, project.graph.select(assets), lambda line: None, report=False)))


def write_small_study(folder):
    study = EditableStudy(simulate(folder, SMALL, seed=1), Results(folder))
    study.edit("[contacts]\n", "[contacts]\n" + QUICK_CONTACTS)
    study.edit("[tissues.sim_heart]\n", "[tissues.sim_heart]\n" + QUICK_TISSUE)
    return folder


def copy_small_study(inputs, folder):
    shutil.copytree(inputs, folder / "inputs")
    return EditableStudy(folder / "inputs" / "study.toml", Results(folder / "results"))


@contextmanager
def building_in_process():
    """The same Dagster runs and the same files, minus the seconds that workers, figures and a history on disk take."""

    def pool(dispatcher):
        project = dispatcher._project
        job = asset_job(project)

        def start(run):
            (done := Future()).set_result(run_assets(job, dispatcher._instance, run, project.root))
            return done

        return start, 1

    with (
        mock.patch.object(Dispatcher, "_pool", property(cache(pool))),
        mock.patch.object(io_manager, "figures", mock.Mock(draw=lambda *_: None)),
        mock.patch("enhancer_assets.runtime.dispatch.open_instance", lambda *_: dg.DagsterInstance.ephemeral()),
    ):
        yield
