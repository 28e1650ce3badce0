import io

import networkx as nx
import numpy as np
import polars as pl
import pytest
from scipy.stats import pearsonr

from enhancer_assets.contacts import co_opening, evaluation, hub_activity, network, validation
from enhancer_assets.contacts.hub_activity import Experiment
from enhancer_assets.contacts.pairs import EnhancerIndex, annotate
from enhancer_assets.formats.bigwig import write_bigwig
from enhancer_assets.genome.signal import BigWigTrack
from enhancer_assets_tests.contacts.examples import enhancers_at, random_study


def steps(rows):
    return pl.DataFrame([("chr1", *row) for row in rows], ["chrom", "start", "end", "value"], orient="row")


@pytest.fixture
def bump(tmp_path):
    """1 everywhere, but 11 over 100 bases."""
    write_bigwig(
        tmp_path / "a.bw",
        {"chr1": 3_000_000},
        steps([(0, 1_000_000, 1.0), (1_000_000, 1_000_100, 11.0), (1_000_100, 3_000_000, 1.0)]),
    )
    return BigWigTrack(tmp_path / "a.bw")


def test_correlations_and_their_p_values_equal_scipys():
    vectors = np.random.default_rng(0).random((5, 2000)).astype(np.float32)
    vectors[4] = 0.1
    r = co_opening.correlations(vectors, np.array([0, 1, 2]), np.array([3, 2, 4]))
    expected = pearsonr(vectors[[0, 1]], vectors[[3, 2]], axis=1)
    np.testing.assert_allclose(
        [r[:2], co_opening.pearson_p(r[:2], 2000)], [expected.statistic, expected.pvalue], atol=1e-4
    )
    assert np.isnan(r[2])


def test_openness_is_signal_over_its_megabase(bump):
    profile = co_opening.openness([bump, bump], enhancers_at([("chr1", 1_000_000)]))[0]
    assert profile[[0, 1000]] == pytest.approx([1 / 1.001, 11 / 1.001])


def test_an_enhancer_scores_as_its_best_peak(bump):
    index = EnhancerIndex(enhancers_at([("chr1", 1_000_000), ("chr1", 2_000_000)]))
    peaks = steps([(999_500, 999_600, 3.0), (1_000_000, 1_000_200, 2.0)])
    assert hub_activity.enhancer_scores(index, Experiment("A", peaks, None)).tolist() == [3, 0]
    assert hub_activity.enhancer_scores(index, Experiment("A", peaks, bump)) == pytest.approx([6 / 1.001, 0])


def test_activity_counts_experiments_and_distinct_targets():
    strong, weak = steps([(4900, 5000, 3.0)]), steps([(4900, 5000, 0.5)])
    experiments = (
        Experiment(name, peaks, None)
        for name, peaks in [("CTCF", strong), ("ctcf", strong), ("YY1", weak), ("HNF4A", strong), ("H3K27ac", strong)]
    )
    counts = hub_activity.activity_counts(enhancers_at([("chr1", 5000)]), experiments)
    assert counts.select("assay", "experiments", "targets").rows() == [("histone", 1, 1), ("tf", 3, 2)]


def test_hubs_break_ties_the_same_way_in_any_order():
    pairs = pl.DataFrame(
        {"enhancer1": list("aabbcc"), "enhancer2": list("uvwxyz"), "probability": [0.6, 0.6, 0.9, 0.9, 0.6, 0.6]}
    )
    for rows in (pairs, pairs.reverse()):
        assert network.hubs(network.from_pairs(rows), 0.2)["enhancer_id"].to_list() == ["b", "a"]
    graph = nx.read_graphml(io.BytesIO(network.graphml(network.from_pairs(pairs), pl.Series(["b"]))))
    assert [node for node, hub in graph.nodes(data="hub") if hub] == ["b"] and graph["b"]["w"]["probability"] == 0.9


def test_random_groups_hold_the_expected_number_of_supported_pairs():
    enhancers, loops = random_study(0)
    pairs, held = annotate(enhancers, loops), annotate(enhancers, loops.head(100))
    predictions = pairs.join(
        held.select("enhancer1", "enhancer2", predicted=True), ["enhancer1", "enhancer2"], "left"
    ).fill_null(False)
    found = validation.group_overlaps(predictions, enhancers, loops.head(100), None, 1000, np.random.default_rng(0))
    predicted, candidate, matched = found["supported"]
    assert predicted == held.height and matched < candidate
    assert candidate == pytest.approx(held.height**2 / pairs.height, rel=0.05)
    assert found["p_value"][1] == pytest.approx(1 / 1001)


@pytest.mark.parametrize(("gain_low", "beats"), [(0.01, True), (-0.01, False)])
def test_a_model_beats_its_controls_only_if_the_interval_says_so(gain_low, beats):
    table = pl.DataFrame(
        {"model": ["m", "density"], "auroc": [0.6, 0.55], "auroc_low": 0.5, "auroc_high": 0.7, "gain_low": gain_low}
    )
    passed, said = evaluation.verdict(table, "m")
    assert passed == beats and ("NOT" in said) != beats
