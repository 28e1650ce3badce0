import io

import networkx as nx
import polars as pl

from enhancer_assets.contacts import network
from enhancer_assets_tests.contacts.examples import enhancers_at

NO_GENES = pl.DataFrame(schema={"gene_id": pl.String, "chrom": pl.String, "tss": pl.Int64})


def study(places, contacts, genes=NO_GENES):
    """`contacts` are two numbers of enhancers, a kind and a probability."""
    enhancers = enhancers_at(("chr1", at) for at in places)
    ids = enhancers["enhancer_id"].to_list()
    rows = [(ids[one], ids[other], *rest) for one, other, *rest in contacts]
    edges = pl.DataFrame(rows, ["enhancer1", "enhancer2", "kind", "probability"], orient="row")
    return ids, edges, network.nodes(enhancers, genes)


APART = range(10_000, 110_000, 10_000)


def test_observed_contacts_count_towards_a_hub():
    observed, predicted = [(0, n, "1v1", 1.0) for n in (2, 3, 4)], [(1, n, "mvm", 0.9) for n in (5, 6)]
    ids, edges, nodes = study(APART, [*observed, *predicted, (0, 7, "mvm", 0.6)])
    hubs = network.hubs(edges, nodes, 0.25)
    assert hubs.select("enhancer_id", "degree", "predicted_degree").rows() == [(ids[0], 4, 1), (ids[1], 2, 2)]
    assert network.degree_distribution(edges, nodes).rows() == [(1, 4), (2, 1)]
    graph = nx.read_graphml(io.BytesIO(network.graphml(edges, nodes, hubs)))
    assert [node for node, hub in graph.nodes(data="hub") if hub] == ids[:2]
    assert graph.size() == 6 and graph[ids[0]][ids[2]] == {"kind": "1v1", "probability": 1.0}


def test_hubs_break_ties_the_same_way_in_any_order():
    contacts = [(hub, 3 + 2 * hub + n, "mvm", 0.9 if hub == 1 else 0.6) for hub in range(3) for n in range(2)]
    ids, edges, nodes = study(APART, contacts)
    for rows in (edges, edges.reverse()):
        assert network.hubs(rows, nodes, 0.2)["enhancer_id"].to_list() == [ids[1], min(ids[0], ids[2])]


def test_overlapping_windows_are_one_element_with_one_contact():
    places = [10_000, 10_300, 10_600, 50_000, 50_200, 90_000]
    contacts = [(one, other, "mvm", 0.8) for one in range(3) for other in (3, 4)]
    ids, edges, nodes = study(places, [*contacts, (0, 2, "mvm", 0.9), (1, 5, "1v1", 1.0)])
    hubs = network.hubs(edges, nodes, 1.0)
    assert hubs.select("enhancer_id", "degree").rows() == [(ids[1], 2), (ids[5], 1), (ids[3], 1)]
    assert hubs.select("element", "enhancers").row(0) == ("chr1:9000-11600", ids[:3])


def test_near_duplicates_that_split_a_contacts_probability_still_give_one_contact():
    split, weak = [(0, 2, "mvm", 0.3), (1, 2, "mvm", 0.4)], [(0, 3, "mvm", 0.2), (1, 3, "mvm", 0.2)]
    known = [(0, 4, "mvm", 0.6), (1, 4, "mvm", 0.4), (0, 5, "1v1", None), (1, 5, "mvm", 0.55)]
    ids, pairs, nodes = study([10_000, 10_300, 30_000, 50_000, 70_000, 90_000], [*split, *weak, *known])
    pairs = pairs.with_columns(distance=1, predicted=pl.col("probability") > 0.5)
    found = network.contacts(pairs.drop("probability", "predicted"), pairs.filter(kind="mvm"), nodes, 0.5)
    assert found.filter(kind="element").select("enhancer1", "enhancer2", pl.col("probability").round(2)).rows() == [
        (ids[1], ids[2], 0.58)
    ]
    assert network.hubs(found, nodes, 0.1).select("degree", "predicted_degree").rows() == [(3, 2)]


def test_windows_that_tile_a_chromosome_are_not_one_element():
    assert (
        network.nodes(enhancers_at(("chr1", at) for at in range(1000, 101_000, 500)), None)["element"].n_unique() == 10
    )


def test_a_promoter_is_a_partner_but_no_hub():
    genes = pl.DataFrame({"gene_id": ["G"], "chrom": "chr1", "tss": 10_500})
    ids, edges, nodes = study(APART, [(0, n, "1v1", 1.0) for n in range(1, 6)] + [(1, 2, "1v1", 1.0)], genes)
    assert nodes["kind"].to_list() == ["promoter"] + ["distal"] * 9
    assert network.hubs(edges, nodes, 0.2).select("enhancer_id", "degree").rows() == [(ids[1], 2)]
