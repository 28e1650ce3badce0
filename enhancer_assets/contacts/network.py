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


def _element_numbers(ids: pl.Series, nodes: pl.DataFrame) -> pl.Series:
    return nodes["element"].rank("dense")[ids.cast(pl.Enum(nodes["enhancer_id"])).to_physical()]


def _with_elements(pairs: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    one, other = (_element_numbers(pairs[end], nodes) for end in _PAIR)
    return pairs.with_columns(low=pl.min_horizontal(one, other), high=pl.max_horizontal(one, other))


def contacts(pairs: pl.DataFrame, predictions: pl.DataFrame, nodes: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """The 1v1 pairs, which a loop shows outright, the predicted mvm pairs, and the contacts of whole elements.

    Near-duplicate enhancers split one contact's probability among them, so that none of their pairs may be predicted.
    Where those pairs together pass the threshold, the likeliest stands for them all, with their joint probability.
    """
    candidates, probability = predictions.select(*_PAIR, "distance", "probability"), pl.col("probability")
    predicted = candidates.filter(predictions["predicted"]).with_columns(kind=pl.lit("mvm"))
    single = pl.concat([pairs.filter(kind="1v1").with_columns(probability=1.0), predicted], how="diagonal")
    joint = (
        _with_elements(candidates, nodes)
        .select("low", "high", "probability", row=pl.int_range(pl.len()))
        .filter(pl.col("low") != pl.col("high"))
        .group_by("low", "high")
        .agg(pl.col("row").get(probability.arg_max()), probability=1 - (1 - probability).product())
        .filter(probability > threshold)
        .join(_with_elements(single, nodes), on=["low", "high"], how="anti")
        .sort("row")
    )
    whole = candidates[joint["row"]].with_columns(joint["probability"], kind=pl.lit("element"))
    return pl.concat([single, whole], how="diagonal")


def degrees(pairs: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    """One row per element that is no promoter: the other elements that it contacts.

    The highest degree is first; ties go to the greater summed probability, then to the id. An element goes by the
    id of its enhancer with the most contacts.
    """
    weight = pairs["probability"] if "probability" in pairs.columns else 1.0
    ids = [pairs[end].cast(pl.Enum(nodes["enhancer_id"])) for end in _PAIR]
    ends = [_element_numbers(own, nodes) for own in ids]
    may_be_hub = nodes["kind"].ne_missing(PROMOTER)
    edges = pl.concat(
        pl.DataFrame({"enhancer_id": ids[own], "node": ends[own], "partner": ends[1 - own]})
        .with_columns(weight=weight)
        .filter(may_be_hub[ids[own].to_physical()], pl.col("node") != pl.col("partner"))
        for own in (0, 1)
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
    """The elements with the most contacts of any kind, beside the paper's count of predicted contacts alone."""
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
