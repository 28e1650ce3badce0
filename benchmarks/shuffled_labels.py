"""How often the contact tests give P < 0.05 on the real loops and peaks, once their labels mean nothing."""

from collections import defaultdict

import click
import numpy as np
import polars as pl

from benchmarks.common import built, reference_study, show
from enhancer_assets.contacts import hub_activity, network, validation
from enhancer_assets.contacts.pairs import EnhancerIndex, among, distinct
from enhancer_assets.runtime.planner import Planner

RESAMPLES = 200


def random_loops_predicted(index, bags, candidates, share, rng):
    """Whole loops are marked as predicted, at random."""
    chosen = distinct(bags.key[(rng.random(len(bags.is_single)) < share)[bags.bag]])
    return candidates.with_columns(predicted=among(index.keys(candidates), chosen))


def moved_pairs(index, pairs, rng):
    """The same pattern of pairs, slid along the list of enhancers to another part of the genome."""
    step = rng.integers(index.count // 20, index.count - index.count // 20)
    first, second = ((end + step) % index.count for end in index.ends(index.keys(pairs)))
    keys = index.key(first, second)[index.chromosome[first] == index.chromosome[second]]
    return index.pairs(np.sort(keys)).with_columns(predicted=True)


def overlap_p_values(enhancers, loops, predictions, validation_loops, genes, rng):
    index = EnhancerIndex(enhancers)
    nulls = {
        "candidate": random_loops_predicted(index, index.bags(loops), predictions, 0.05, rng),
        "distance_matched": moved_pairs(index, predictions.filter("predicted"), rng),
    }
    for group, shuffled in nulls.items():
        found = validation.group_overlaps(shuffled, enhancers, validation_loops, genes, RESAMPLES, rng)
        for evidence, p_value in found.filter(group=group).select("evidence", "p_value").iter_rows():
            yield f"validation_overlap, {evidence} against {group}", p_value


def hub_p_values(enhancers, groups, counts, rng):
    """Each enhancer is dealt the activity of one far along the genome, so neighbours still share theirs."""
    ids = enhancers["enhancer_id"]
    moved = ids[np.roll(np.arange(len(ids)), rng.integers(len(ids) // 20, len(ids) - len(ids) // 20))]
    dealt = groups.join(counts.with_columns(pl.col("enhancer_id").replace_strict(ids, moved)), on="enhancer_id")
    for row in hub_activity.compare_groups(dealt, enhancers, RESAMPLES).filter(measure="experiments").to_dicts():
        yield "hub_activity_tests", row["p_value"]
        yield "hub_activity_tests, the paper's P", row["paper_p_value"]


def false_positives(project, draws):
    """For each test, whether each P-value that it gave was below 0.05."""
    load, inputs, found = project.records.load, Planner(project).inputs, defaultdict(list)
    enhancers, genes, nodes, counts = map(load, ("enhancers", "genes", "network_nodes", "enhancer_activity"))
    for name, cell_line in project.study.cell_lines.items():
        loops, predictions, pairs = (
            load(f"{asset}/{name}") for asset in ("contacts", "mvm_predictions", "enhancer_pairs")
        )
        truth = pl.concat(map(inputs.load, cell_line.validation))
        hubs = [network.top_share(table, nodes, 0.1) for table in (predictions.filter("predicted"), pairs)]
        for rng in np.random.default_rng(0).spawn(draws):
            groups = hub_activity.comparison_groups(enhancers, nodes, *hubs, rng)
            for test, p_value in (
                *overlap_p_values(enhancers, loops, predictions, truth, genes, rng),
                *hub_p_values(enhancers, groups, counts, rng),
            ):
                found[test].append(p_value < 0.05)
    return found


@click.command(help=__doc__)
@click.option("--draws", default=100, help="For each cell line.")
def main(draws):
    project = built(reference_study("genome"), "mvm_predictions", "network_nodes", "enhancer_activity")
    rates = sorted(false_positives(project, draws).items())
    show([{"test": name, "P-values": len(called), "share below 0.05": np.mean(called)} for name, called in rates])


if __name__ == "__main__":
    main()
