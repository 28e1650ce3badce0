"""The steps that have no usual tool to stand beside, on the study that `whole_study` built at the same scale."""

import shutil
import time
from functools import partial
from itertools import cycle

import click

from benchmarks.common import COMMAND, WORK, examples_of, run_measured, show
from enhancer_assets.contacts import chosen_model
from enhancer_assets.contacts.interface import Fitting
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project
from enhancer_assets.storage.records import Task
from enhancer_assets.study import SCHEMES


def seconds(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def in_python(project):
    tasks = [Task("negatives", f"SimA|{scheme}") for scheme in SCHEMES]
    tasks += [Task(name, "SimA") for name in ("mvm_predictions", "co_opening", "validation_overlap")]
    for task in tasks:
        yield {"step": str(task), "seconds": seconds(partial(Planner(project).compute, task, project.records.load))}
    examples = examples_of(project, "SimA")
    for name in ("kmer_lr", "kmer_svm", "kmer_rf"):
        fit = partial(chosen_model.fit, project.study.contacts.recipe_for(name), examples, Fitting("", 0))
        yield {"step": f"fitting {name}", "seconds": seconds(fit)}


def with_many_peak_files(inputs, count):
    """A study whose manifest lists the simulated peak files over and over, under new names."""
    shutil.rmtree(folder := inputs.with_name("many_peaks"), ignore_errors=True)
    folder.mkdir()
    for number, peaks in zip(range(count), cycle(sorted((inputs / "experiments").iterdir()))):
        (folder / f"{number}.bed").symlink_to(peaks)
    (folder / "all.tsv").write_text("peaks\ttarget\n" + "".join(f"{n}.bed\tTF{n % 579}\n" for n in range(count)))
    text = (inputs / "study.toml").read_text().replace("experiments.tsv", f"{folder}/all.tsv")
    (study := inputs / "many_peaks.toml").write_text(text)
    return ["--study", study, "--results", folder / "results"]


def as_commands(folder, scale):
    inputs = folder / "inputs"
    own, many = (
        ["--study", inputs / "study.toml", "--results", folder / "results"],
        with_many_peak_files(inputs, int(5000 * scale)),
    )
    commands = {
        "run, nothing to do": ["run", *own],
        "score pairs, one cell line's loops": [
            "score",
            "pairs",
            inputs / "SimA.loops.bedpe",
            "--cell-line",
            "SimA",
            *own,
        ],
        f"{int(5000 * scale):,} peak files": ["run", "--select", "enhancer_activity", *many],
    }
    for name, words in commands.items():
        yield dict(zip(("step", "seconds", "GB"), (name, *run_measured([*COMMAND, *words])), strict=True))


@click.command(help=__doc__)
@click.option("--scale", default=1.0)
def main(scale):
    folder = WORK / f"whole_study_{scale}"
    show(list(in_python(Project.open(folder / "inputs/study.toml", folder / "results"))))
    show(list(as_commands(folder, scale)))


if __name__ == "__main__":
    main()
