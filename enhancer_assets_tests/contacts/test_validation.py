import numpy as np
import polars as pl
import pytest
from scipy.stats import pearsonr

from enhancer_assets.contacts import co_opening, controls, evaluation, hub_activity, validation
from enhancer_assets.contacts.hub_activity import Experiment
from enhancer_assets.contacts.pairs import EnhancerIndex, annotate
from enhancer_assets.contacts.windows import Windows, measure_signal
from enhancer_assets.formats.bigwig import write_bigwig
from enhancer_assets.genome.signal import BigWigTrack, IntervalTrack
from enhancer_assets_tests.contacts.examples import enhancers_at, loops_of, random_examples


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
    strong, weak, enhancers = steps([(4900, 5000, 3.0)]), steps([(4900, 5000, 0.5)]), enhancers_at([("chr1", 5000)])
    experiments = (
        Experiment(name, peaks, None)
        for name, peaks in [("CTCF", strong), ("ctcf", strong), ("YY1", weak), ("HNF4A", strong), ("H3K27ac", strong)]
    )
    counts = hub_activity.activity_counts(enhancers, hub_activity.experiment_scores(enhancers, experiments))
    assert counts.select("assay", "experiments", "targets").rows() == [("histone", 1, 1), ("tf", 3, 2)]


def test_the_hub_test_leaves_out_the_peaks_and_signal_that_the_model_read(bump):
    read, other = steps([(4900, 5000, 3.0), (7000, 7100, 2.0)]), steps([(4900, 5001, 3.0)])
    experiments = [Experiment("A", read, None), Experiment("B", other, None), Experiment("C", other, bump)]
    scores = hub_activity.experiment_scores(enhancers_at([("chr1", 5000)]), experiments)
    tracks = [[IntervalTrack(read.reverse())], [bump]]
    assert hub_activity.unread_by_model(scores, tracks)["target"].to_list() == ["B"]
    assert hub_activity.unread_by_model(scores, []).height == 3


def test_hubs_that_share_their_peaks_count_as_one_observation():
    enhancers = enhancers_at(("chr1", place * 1_000_000 + 5000 * n) for place in range(1, 101) for n in range(1, 21))
    rng, found = np.random.default_rng(0), []
    groups = enhancers.with_columns(assay=pl.lit("tf"), group=np.repeat(["predicted_hubs", "others"], 1000))
    for lead in [0] * 100 + [8]:
        level = np.repeat(rng.integers(10, size=100) + np.repeat([lead, 0], 50), 20)
        tests = hub_activity.compare_groups(groups.with_columns(experiments=level, targets=0), enhancers, 100)
        found.append(tests.select("p_value", "paper_p_value").row(0))
    ours, papers = (np.array(found[:-1]) < 0.05).mean(axis=0)
    assert ours <= 0.1 and papers > 0.25 and found[-1][0] < 0.01


@pytest.fixture(scope="module")
def wide_loops():
    """Clusters of five enhancers, and loops that each hold 25 candidates."""
    enhancers = enhancers_at(("chr1", 100_000 * site + 2500 * n) for site in range(1, 1001) for n in range(5))
    loops = loops_of(
        ("chr1", at, at + 10_000, "chr1", at + 100_000, at + 110_000) for at in range(100_000, 10**8, 200_000)
    )
    return enhancers, loops, annotate(enhancers, loops)


def test_whole_loops_predicted_at_random_are_not_significant(wide_loops):
    (enhancers, loops, pairs), rng = wide_loops, np.random.default_rng(0)
    truth = rng.random(loops.height) < 0.3

    def against_candidates(chosen):
        predictions = pairs.with_columns(predicted=np.repeat(chosen, 25))
        found = validation.group_overlaps(predictions, enhancers, loops.filter(truth), None, 200, rng)
        return found.row(by_predicate=pl.col("group") == "candidate", named=True)

    assert np.mean([against_candidates(rng.random(loops.height) < 0.3)["p_value"] < 0.05 for _ in range(60)]) <= 0.1
    perfect = against_candidates(truth)
    assert perfect["p_value"] == 1 / 201 and perfect["supported"] == pytest.approx(25 * truth.sum() * truth.mean())


def test_knowing_only_which_loops_are_real_is_chance_within_them(wide_loops):
    enhancers, loops, pairs = wide_loops
    first_of_five = loops.head(100).with_columns(end1=pl.col("start1") + 100, end2=pl.col("start2") + 100)
    predictions = pairs.with_columns(probability=np.repeat(np.arange(loops.height) < 100, 25) * 1.0)
    found = validation.ranking_accuracy(predictions, "m", Windows.of(enhancers, None, None), loops, first_of_five)
    own = found.row(0, named=True)
    assert own["auroc"] > 0.9 and (own["loops"], own["within_auroc"]) == (100, 0.5)
    assert own["best_is_true"] == own["within_auprc"] == pytest.approx(1 / 25)
    # An enhancer at a cluster's edge has the fewest neighbours, and every true pair is of two such.
    assert own["within_control"] == "density" and own["within_gain_high"] < 0
    passed, said = validation.verdict(found.with_columns(gain_low=0.1))
    assert not passed and "WORSE" in said


def test_the_activity_control_ignores_the_tracks_units():
    examples = random_examples()
    enhancers, ends = examples.windows.index.table, examples.windows.index.ends(examples.keys)
    heights = np.random.default_rng(0).gamma(1, 3, enhancers.height)
    scores = [
        controls.activity(Windows.of(enhancers, None, measure_signal(enhancers, {"DNase": [track]})), *ends)
        for track in (IntervalTrack(enhancers.with_columns(value=heights * unit)) for unit in (1, 0.01))
    ]
    np.testing.assert_allclose(*scores, atol=1e-6)


@pytest.mark.parametrize(("skill", "beats"), [(3.0, True), (0.5, False)])
def test_a_model_must_beat_its_best_control(skill, beats):
    rng, label = np.random.default_rng(0), np.arange(1000) % 2
    skills = {"m": skill, "distance": 0, "density": 0, "activity": 1.5}
    scores = {name: lead * label + rng.normal(size=1000) for name, lead in skills.items()}
    table = evaluation.against_best_control(label, scores, np.arange(1000))
    assert set(table["control"]) == {"activity"}
    assert table["gain"][0] == pytest.approx(table["auroc"][0] - table["auroc"][3])
    passed, said = evaluation.verdict(table)
    assert passed == beats and ("NOT" in said) != beats
