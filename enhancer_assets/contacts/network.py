"""The network of contacts between elements, and its hubs."""

import io
import math

import networkx as nx
import polars as pl

from enhancer_assets.genome.genes import promoters
from enhancer_assets.genome.intervals import overlaps_any

MAX_ELEMENT_SPAN = 10_000  # or a file that tiles the genome would be one element a chromosome
PROMOTER, DISTAL = "promoter", "distal"
_PAIR = ["enhancer1", "enhancer2"]


def nodes(enhancers: pl.DataFrame, genes: pl.DataFrame | None) -> pl.DataFrame:
    """Each enhancer's `kind`, and the `element` that it shares with the others of that kind whose windows overlap."""
    kind = pl.lit(None, pl.String)
    if genes is not None:
        at_promoter = pl.Series(overlaps_any(enhancers, promoters(genes)))
        kind = pl.when(at_promoter).then(pl.lit(PROMOTER)).otherwise(pl.lit(DISTAL))
    start, end = pl.col("start"), pl.col("end")
    run = ["chrom", "kind", "run"]
    return (
        enhancers.with_columns(kind=kind)
        .with_columns(run=(start >= end.shift()).fill_null(True).cum_sum().over("chrom", "kind"))
        .with_columns(piece=(start - start.min().over(run)) // MAX_ELEMENT_SPAN)
        .select(
            "enhancer_id",
            "kind",
            element=pl.format("{}:{}-{}", "chrom", start.min().over(*run, "piece"), end.max().over(*run, "piece")),
        )
    )


def contacts(pairs: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """The 1v1 pairs, which a loop shows outright, and the predicted mvm pairs."""
    predicted = predictions.filter("predicted").select(*_PAIR, "distance", "probability", kind=pl.lit("mvm"))
    return pl.concat([pairs.filter(kind="1v1").with_columns(probability=1.0), predicted], how="diagonal")


def degrees(pairs: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    """One row per element that is no promoter: the other elements that it contacts.

    The highest degree is first; ties go to the greater summed probability, then to the id. An element goes by the
    id of its enhancer with the most contacts.
    """
    known = pl.Enum(nodes["enhancer_id"])
    numbered = nodes.select(pl.col("enhancer_id").cast(known), node=pl.col("element").rank("dense"), kind="kind")
    node = numbered["node"]
    one, other = (pairs[end].cast(known) for end in _PAIR)
    weight = pairs["probability"] if "probability" in pairs.columns else 1.0
    both_ways = pl.concat(
        pl.DataFrame({"enhancer_id": own, "partner": node[theirs.to_physical()]}).with_columns(weight=weight)
        for own, theirs in ((one, other), (other, one))
    )
    edges = both_ways.join(numbered, on="enhancer_id").filter(
        pl.col("node") != pl.col("partner"), pl.col("kind").ne_missing(PROMOTER)
    )
    totals = (
        edges.group_by("node", "partner")
        .agg(pl.col("weight").max())
        .group_by("node")
        .agg(degree=pl.len().cast(pl.Int64), strength=pl.col("weight").sort().sum())
    )
    busiest = edges.group_by("node").agg(pl.col("enhancer_id").mode().min().cast(pl.String))
    return (
        busiest.join(totals, on="node")
        .join(nodes.select("enhancer_id", "element"), on="enhancer_id")
        .drop("node")
        .sort("degree", "strength", "enhancer_id", descending=[True, True, False])
    )


def top_share(pairs: pl.DataFrame, nodes: pl.DataFrame, fraction: float) -> pl.DataFrame:
    ranked = degrees(pairs, nodes)
    return ranked.head(math.ceil(round(fraction * ranked.height, 9)))


def hubs(network: pl.DataFrame, nodes: pl.DataFrame, fraction: float) -> pl.DataFrame:
    """The elements with the most contacts of either kind, beside the paper's count of predicted contacts alone."""
    predicted = degrees(network.filter(kind="mvm"), nodes).select("element", predicted_degree="degree")
    members = nodes.group_by("element").agg(enhancers="enhancer_id")
    return (
        top_share(network, nodes, fraction)
        .join(predicted, on="element", how="left", maintain_order="left")
        .join(members, on="element", maintain_order="left")
        .with_columns(pl.col("predicted_degree").fill_null(0))
    )


def degree_distribution(network: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    """The paper's figure, which counts predicted contacts alone."""
    return degrees(network.filter(kind="mvm"), nodes).group_by("degree").agg(enhancers=pl.len()).sort("degree")


def graphml(network: pl.DataFrame, nodes: pl.DataFrame, hubs: pl.DataFrame) -> bytes:
    graph, hub_ids = nx.Graph(), set(hubs["enhancer_id"])
    for one, other, kind, probability in network.select(*_PAIR, "kind", "probability").iter_rows():
        graph.add_edge(one, other, kind=kind, probability=probability)
    for enhancer, kind, element in nodes.select("enhancer_id", "kind", "element").iter_rows():
        if enhancer in graph:
            graph.add_node(enhancer, hub=enhancer in hub_ids, kind=kind or "", element=element)
    nx.write_graphml(graph, buffer := io.BytesIO())
    return buffer.getvalue()
