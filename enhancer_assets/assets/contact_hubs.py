"""The contact network, its hubs, and their activity in ChIP-seq experiments."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated

import numpy as np
import polars as pl

from enhancer_assets.assets.keys import ContactRecipe, HubFraction, Tracks
from enhancer_assets.assets.steps import CELL_LINE, Group, Key
from enhancer_assets.contacts import hub_activity as activity
from enhancer_assets.contacts import network
from enhancer_assets.report import tracks
from enhancer_assets.storage.schemas import contacts as tables

group = Group("contacts_3_hubs")


@group.asset(tables.NetworkNodes)
def network_nodes(enhancers: pl.DataFrame, genes: pl.DataFrame | None) -> pl.DataFrame:
    """One row per enhancer: whether it is a promoter, and the element that it forms with those it overlaps."""
    return network.nodes(enhancers, genes)


def _contact_tracks(table: pl.DataFrame, enhancers: pl.DataFrame, cell_line: str) -> dict[str, bytes]:
    return tracks.contact_tracks(table, enhancers, cell_line)


@group.asset(tables.ContactNetwork, by=CELL_LINE, exports=_contact_tracks)
def contact_network(enhancer_pairs: pl.DataFrame, mvm_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row per contact taken as real: the 1v1 pairs and the predicted mvm pairs."""
    return network.contacts(enhancer_pairs, mvm_predictions)


def _hub_files(
    table: pl.DataFrame,
    enhancers: pl.DataFrame,
    contact_network: pl.DataFrame,
    network_nodes: pl.DataFrame,
    cell_line: str,
) -> dict[str, bytes]:
    graph = network.graphml(contact_network, network_nodes, table)
    return tracks.hub_track(table, enhancers, cell_line) | {f"exports/{cell_line}.network.graphml": graph}


def promoters_left_out(network_nodes: pl.DataFrame) -> tuple[bool, str]:
    if network_nodes["kind"].has_nulls():
        return False, "hubs may be promoters, which only genome.genes can tell from enhancers"
    return True, f"no hub is a promoter: {network_nodes.filter(kind=network.PROMOTER).height:,} are labelled as such"


@group.asset(
    tables.HubEnhancers,
    by=CELL_LINE,
    exports=_hub_files,
    check=promoters_left_out,
    headline=lambda table: {"hubs": table.height},
)
def hub_enhancers(contact_network: pl.DataFrame, network_nodes: pl.DataFrame, fraction: HubFraction) -> pl.DataFrame:
    """One row per enhancer in the top tenth of the contact network, by degree. Promoters are not among them."""
    return network.hubs(contact_network, network_nodes, fraction)


@group.asset(tables.DegreeDistribution, by=CELL_LINE)
def degree_distribution(contact_network: pl.DataFrame, network_nodes: pl.DataFrame) -> pl.DataFrame:
    """One row per degree, counting predicted contacts alone, as the paper does."""
    return network.degree_distribution(contact_network, network_nodes)


@group.asset(tables.ExperimentScores)
def experiment_scores(
    enhancers: pl.DataFrame,
    manifests: Annotated[list[Iterable[activity.Experiment]], Key("contacts.experiments", needed=True)],
) -> pl.DataFrame:
    """One row per ChIP-seq experiment, with the activity score of each enhancer that its peaks touch."""
    return activity.experiment_scores(enhancers, chain(*manifests))


@group.asset(tables.EnhancerActivity)
def enhancer_activity(enhancers: pl.DataFrame, experiment_scores: pl.DataFrame) -> pl.DataFrame:
    """One row per enhancer and kind of ChIP-seq: in how many of all the experiments it is active."""
    return activity.activity_counts(enhancers, experiment_scores)


@group.asset(tables.HubActivity, by=CELL_LINE)
def hub_activity(
    enhancers: pl.DataFrame,
    network_nodes: pl.DataFrame,
    contact_network: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    experiment_scores: pl.DataFrame,
    own_tracks: Annotated[Tracks, Key("cell_lines.{cell_line}.tracks")],
    recipe: ContactRecipe,
    fraction: HubFraction,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """One row per group, enhancer and kind of ChIP-seq, over the experiments that the model did not read."""
    unread = activity.unread_by_model(experiment_scores, own_tracks.values() if "tracks" in recipe.inputs else ())
    return activity.group_activity(enhancers, network_nodes, contact_network, enhancer_pairs, unread, fraction, rng)


@group.asset(tables.HubActivityTests, by=CELL_LINE)
def hub_activity_tests(
    hub_activity: pl.DataFrame, enhancers: pl.DataFrame, resamples: Annotated[int, Key("contacts.resamples")]
) -> pl.DataFrame:
    """One row per rank-sum test that predicted hubs are more active than another group."""
    return activity.compare_groups(hub_activity, enhancers, resamples)
