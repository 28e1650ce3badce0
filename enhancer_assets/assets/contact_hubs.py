"""The contact network, its hubs, and their activity in ChIP-seq experiments."""

from collections.abc import Iterable
from itertools import chain
from typing import Annotated

import numpy as np
import polars as pl

from enhancer_assets.assets.keys import HubFraction
from enhancer_assets.assets.steps import CELL_LINE, Group, Key
from enhancer_assets.contacts import hub_activity as activity
from enhancer_assets.contacts import network
from enhancer_assets.report import tracks
from enhancer_assets.storage.schemas import contacts as tables

group = Group("contacts_3_hubs")


def _hub_track(
    table: pl.DataFrame, enhancers: pl.DataFrame, mvm_predictions: pl.DataFrame, cell_line: str
) -> dict[str, bytes]:
    graph = network.graphml(network.from_predictions(mvm_predictions), table["enhancer_id"])
    return tracks.hub_track(table, enhancers, cell_line) | {f"exports/{cell_line}.network.graphml": graph}


@group.asset(tables.HubEnhancers, by=CELL_LINE, exports=_hub_track, headline=lambda table: {"hubs": table.height})
def hub_enhancers(mvm_predictions: pl.DataFrame, fraction: HubFraction) -> pl.DataFrame:
    """One row per enhancer in the top tenth of the predicted contact network, by degree."""
    return network.hubs(network.from_predictions(mvm_predictions), fraction)


@group.asset(tables.DegreeDistribution, by=CELL_LINE)
def degree_distribution(mvm_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row per degree in the predicted contact network."""
    return network.degree_distribution(network.from_predictions(mvm_predictions))


@group.asset(tables.ContactNetwork, by=CELL_LINE)
def contact_network(enhancer_pairs: pl.DataFrame, mvm_predictions: pl.DataFrame) -> pl.DataFrame:
    """One row per contact taken as real: the 1v1 pairs and the predicted mvm pairs."""
    predicted = mvm_predictions.filter("predicted").with_columns(kind=pl.lit("mvm"))
    return pl.concat([enhancer_pairs.filter(kind="1v1").with_columns(probability=1.0), predicted], how="diagonal")


@group.asset(tables.EnhancerActivity)
def enhancer_activity(
    enhancers: pl.DataFrame,
    manifests: Annotated[list[Iterable[activity.Experiment]], Key("contacts.experiments", needed=True)],
) -> pl.DataFrame:
    """One row per enhancer and kind of ChIP-seq: in how many experiments it is active."""
    return activity.activity_counts(enhancers, chain(*manifests))


@group.asset(tables.HubActivity, by=CELL_LINE)
def hub_activity(
    enhancers: pl.DataFrame,
    hub_enhancers: pl.DataFrame,
    enhancer_pairs: pl.DataFrame,
    enhancer_activity: pl.DataFrame,
    fraction: HubFraction,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """One row per group, enhancer and kind of ChIP-seq, for the hubs and three groups to compare them with."""
    groups = activity.comparison_groups(enhancers, hub_enhancers, enhancer_pairs, fraction, rng)
    return groups.join(enhancer_activity, on="enhancer_id", maintain_order="left_right")


@group.asset(tables.HubActivityTests, by=CELL_LINE)
def hub_activity_tests(hub_activity: pl.DataFrame) -> pl.DataFrame:
    """One row per rank-sum test that predicted hubs are more active than another group."""
    return activity.compare_groups(hub_activity)
