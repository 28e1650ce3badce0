"""How often each test gives P < 0.05 on simulations with nothing planted."""

import tempfile
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
import polars as pl

from benchmarks.common import show
from enhancer_assets.runtime.planner import Planner
from enhancer_assets.runtime.project import Project
from enhancer_assets.simulate.study import TISSUE, simulate
from enhancer_assets.simulate.world import Size
from enhancer_assets.storage.records import Task

SIZE = Size(
    chromosomes=6,
    chromosome_length=8_000_000,
    enhancers=1500,
    cell_lines=1,
    single_pairs=300,
    genes=900,
    elements=90,
    loci=100,
)
# A quick model, and a threshold low enough to give eSNPs to test though none is causal.
SETTINGS = {
    "[tissues.sim_heart]": 'model = "svm"\nsvm = { c = 1, gamma = 0.01, positive_weight = 8 }',
    "[gwas]": "min_probability = 0.3",
}
TESTS = ["seed_distance_test", "motif_enrichment", "expression_tests", "disease_enrichment"]


def null_tables(seed, names):
    """Builds some assets of a simulation with nothing planted, in memory."""
    with tempfile.TemporaryDirectory() as folder:
        study = simulate(Path(folder), SIZE, seed, planted=False)
        for heading, lines in SETTINGS.items():
            study.write_text(study.read_text().replace(heading, f"{heading}\n{lines}"))
        planner, known = Planner(Project.open(study, Path(folder, "results"))), {}

        def table(task):
            if task not in known:
                known[task] = planner.compute(task, table)
            return known[task]

        return {name: table(Task(name, "SimA" if name == "co_opening" else TISSUE)) for name in names}


def false_positives(seeds):
    """For each test, whether each P-value that it gave was below 0.05."""
    found = defaultdict(list)
    for seed in seeds:
        tables = null_tables(seed, [*TESTS, "co_opening"])
        found["co-opening, empirical"] += tables["co_opening"]["co_opening"].drop_nulls().to_list()
        found["co-opening, the paper's P"] += (tables["co_opening"]["paper_p"].drop_nulls() < 0.05).to_list()
        found["seed distance, by locus"] += (tables["seed_distance_test"]["p_value"].drop_nulls() < 0.05).to_list()
        found["seed distance, the paper's P"] += (
            tables["seed_distance_test"]["paper_p_value"].drop_nulls() < 0.05
        ).to_list()
        common = tables["motif_enrichment"].filter(
            (pl.col("with_site") + pl.col("background_with_site")).is_between(20, 2 * pl.col("sequences") - 20)
        )
        found["motif enrichment, motifs in 20 flanks or more"] += (common["p_value"] < 0.05).to_list()
        for (measure,), tests in tables["expression_tests"].drop_nulls("p_value").group_by("measure"):
            found[measure] += (tests["p_value"] < 0.05).to_list()
        by_set = tables["disease_enrichment"].drop_nulls("q_value").group_by("snp_set").agg(pl.col("q_value").min())
        found["disease enrichment, any term at q < 0.05"] += (by_set["q_value"] < 0.05).to_list()
    return found


@click.command(help=__doc__)
@click.option("--simulations", default=40)
def main(simulations):
    show(
        [
            {"test": name, "P-values": len(called), "share below 0.05": np.mean(called)}
            for name, called in sorted(false_positives(range(simulations)).items())
        ]
    )


if __name__ == "__main__":
    main()
