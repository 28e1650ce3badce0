"""The contact network, its hubs, and their activity in ChIP-seq experiments."""

from itertools import chain

import polars as pl

from enhancer_assets.assets.declaration import cell_lines, file_asset, table_asset
from enhancer_assets.assets.files import (
    CellLineTracks,
    ExperimentFiles,
)
from enhancer_assets.assets.settings import (
    ContactRecipe,
    HubSettings,
    Owner,
    PredictionSettings,
    ResamplingSettings,
    Seed,
)
from enhancer_assets.contacts import hub_activity as activity
from enhancer_assets.contacts import network
from enhancer_assets.report import tracks
from enhancer_assets.storage.schemas import contacts as tables


def promoters_are_known(nodes: pl.DataFrame) -> tuple[bool, str]:
    if nodes["kind"].has_nulls():
        return False, "hubs may be promoters, which only genome.genes can tell from enhancers"
    return True, f"{nodes.filter(kind=network.PROMOTER).height:,} enhancers are at promoters, and cannot be hubs"


@table_asset(tables.NetworkNodes, check=promoters_are_known)
def network_nodes(enhancers: pl.DataFrame, genes: pl.DataFrame | None) -> pl.DataFrame:
    """One row per enhancer: whether it is a promoter, and the element that it forms with those it overlaps."""
    return network.nodes(enhancers, genes)


@table_asset(tables.ContactNetwork, partitions_def=cell_lines)
def contact_network(
    enhancer_pairs: pl.DataFrame,
    mvm_predictions: pl.DataFrame,
    network_nodes: pl.DataFrame,
    prediction: PredictionSettings,
) -> pl.DataFrame:
    """One row per contact taken as real: the 1v1 pairs, the predicted mvm pairs, and those of whole elements."""
    return network.contacts(enhancer_pairs, mvm_predictions, network_nodes, prediction.threshold)


@file_asset(partitions_def=cell_lines, follows=contact_network)
def contact_exports(contact_network: pl.DataFrame, enhancers: pl.DataFrame, owner: Owner) -> dict[str, bytes]:
    """The contacts as BEDPE and as UCSC interact."""
    return tracks.contact_tracks(contact_network, enhancers, owner.name)


@table_asset(tables.HubEnhancers, partitions_def=cell_lines)
def hub_enhancers(contact_network: pl.DataFrame, network_nodes: pl.DataFrame, hubs: HubSettings) -> pl.DataFrame:
    """One row per enhancer in the top tenth of the contact network, by degree. Promoters are not among them."""
    return network.hubs(contact_network, network_nodes, hubs.hub_fraction)


@file_asset(partitions_def=cell_lines, follows=hub_enhancers)
def hub_exports(
    hub_enhancers: pl.DataFrame,
    enhancers: pl.DataFrame,
    contact_network: pl.DataFrame,
    network_nodes: pl.DataFrame,
    owner: Owner,
) -> dict[str, bytes]:
    """The hubs as BED, and the whole network as GraphML."""
    graph = network.graphml(contact_network, network_nodes, hub_enhancers)
    return tracks.hub_track(hub_enhancers, enhancers, owner.name) | {f"exports/{owner.name}.network.graphml": graph}


@table_asset(tables.DegreeDistribution, partitions_def=cell_lines)
def degree_distribution(contact_network: pl.DataFrame, network_nodes: pl.DataFrame) -> pl.DataFrame:
    """One row per degree, counting predicted contacts alone, as the paper does."""
    return network.degree_distribution(contact_network, network_nodes)


@table_asset(tables.ExperimentScores, needs=[ExperimentFiles])
def experiment_scores(enhancers: pl.DataFrame, experiment_files: ExperimentFiles) -> pl.DataFrame:
    """One row per ChIP-seq experiment, with the activity score of each enhancer that its peaks touch."""
    return activity.experiment_scores(enhancers, chain(*experiment_files.read()))


@table_asset(tables.EnhancerActivity, follows=experiment_scores)
def enhancer_activity(enhancers: pl.DataFrame, experiment_scores: pl.DataFrame) -> pl.DataFrame:
    """One row per enhancer and kind of ChIP-seq: in how many of all the experiments it is active."""
    return activity.activity_counts(enhancers, experiment_scores)


@table_asset(tables.HubActivity, partitions_def=cell_lines)
def hub_activity(
    enhancers: pl.DataFrame,
    network_nodes: pl.DataFrame,
    contact_network: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    hub_enhancers: pl.DataFrame,
    experiment_scores: pl.DataFrame,
    cell_line_tracks: CellLineTracks,
    recipe: ContactRecipe,
    hubs: HubSettings,
    seed: Seed,
) -> pl.DataFrame:
    """One row per group, enhancer and kind of ChIP-seq, over the experiments that the model did not read."""
    read = cell_line_tracks.read().values() if "tracks" in recipe.model.inputs else ()
    unread, rng = activity.unread_by_model(experiment_scores, read), seed.stream("hub_activity")
    return activity.group_activity(
        enhancers, network_nodes, contact_network, enhancer_pairs, hub_enhancers, unread, hubs.hub_fraction, rng
    )


@table_asset(tables.HubActivityTests, partitions_def=cell_lines)
def hub_activity_tests(
    hub_activity: pl.DataFrame, enhancers: pl.DataFrame, resampling: ResamplingSettings
) -> pl.DataFrame:
    """One row per rank-sum test that predicted hubs are more active than another group."""
    return activity.compare_groups(hub_activity, enhancers, resampling.resamples)
