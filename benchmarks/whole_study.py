"""A default `run` on a simulated study of the paper's size, or a share of it, and the time of each asset."""

import re
import shutil
from collections import Counter

import click

from benchmarks.common import COMMAND, WORK, run_measured, show
from benchmarks.speed import measure
from enhancer_assets import open_results
from enhancer_assets.simulate.study import simulate
from enhancer_assets.simulate.world import Size

PAPER_EPOCHS = 50


def paper_size(scale):
    return Size(
        chromosomes=20,
        chromosome_length=int(150e6 * scale),
        enhancers=int(65_000 * scale),
        cluster_shares=(0.66, 0.24, 0.08, 0.02),
        cell_lines=7,
        single_pairs=int(132_000 * scale),
        max_distance=3_000_000,
        genes=int(20_000 * scale),
        elements=0,
        loci=0,
    )


@click.command(help=__doc__)
@click.option("--scale", default=1.0)
def main(scale):
    folder = WORK / f"whole_study_{scale}"
    if not (study := folder / "inputs" / "study.toml").exists():
        simulate(study.parent, paper_size(scale))
    shutil.rmtree(results := folder / "results", ignore_errors=True)
    with (log := folder / "run.log").open("w") as file:
        seconds, memory = run_measured([*COMMAND, "run", "--study", study, "--results", results], stderr=file)

    by_assets = Counter()
    for tasks, taken in re.findall(r"\] (.*) \((\d+) s\)", log.read_text()):
        by_assets[", ".join(task.split("/")[0] for task in tasks.split(", "))] += int(taken)
    show([{"assets": names, "worker seconds": taken} for names, taken in by_assets.most_common(14)])
    counts = dict(open_results(results).sql("select kind, count(*) from enhancer_pairs group by kind").fetchall())
    epoch = (
        measure("training", "baseline", 1.0, {"TF_ENABLE_ONEDNN_OPTS": "0"})["seconds"] / 264_000 * 2 * counts["1v1"]
    )
    show(
        [
            {
                "scale": scale,
                **counts,
                "minutes": seconds / 60,
                "GB": memory,
                "Keras days": PAPER_EPOCHS * epoch / 86_400,
                "ratio": PAPER_EPOCHS * epoch / seconds,
            }
        ]
    )


if __name__ == "__main__":
    main()
