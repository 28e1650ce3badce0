"""The network of predicted contacts, and its hubs."""

import io
import math

import networkx as nx
import polars as pl


def from_pairs(pairs: pl.DataFrame) -> nx.Graph:
    graph = nx.Graph()
    weighted = pairs if "probability" in pairs.columns else pairs.with_columns(probability=1.0)
    graph.add_weighted_edges_from(weighted.select("enhancer1", "enhancer2", "probability").iter_rows(), "probability")
    return graph


def from_predictions(predictions: pl.DataFrame) -> nx.Graph:
    return from_pairs(predictions.filter("predicted"))


def degrees(graph: nx.Graph) -> pl.DataFrame:
    """Highest degree first; ties go to the greater summed probability, then to the id."""
    strength = dict(graph.degree(weight="probability"))
    rows = [(node, degree, strength[node]) for node, degree in graph.degree()]
    table = pl.DataFrame(rows, {"enhancer_id": pl.String, "degree": pl.Int64, "strength": pl.Float64}, orient="row")
    return table.sort("degree", "strength", "enhancer_id", descending=[True, True, False])


def hubs(graph: nx.Graph, fraction: float) -> pl.DataFrame:
    return degrees(graph).head(math.ceil(round(fraction * len(graph), 9)))


def degree_distribution(graph: nx.Graph) -> pl.DataFrame:
    return degrees(graph).group_by("degree").agg(enhancers=pl.len()).sort("degree")


def graphml(graph: nx.Graph, hub_ids: pl.Series) -> bytes:
    nx.set_node_attributes(graph, dict.fromkeys(graph, False) | dict.fromkeys(hub_ids, True), "hub")
    nx.write_graphml(graph, buffer := io.BytesIO())
    return buffer.getvalue()
