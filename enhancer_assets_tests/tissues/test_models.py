import numpy as np
import polars as pl
import pytest

from enhancer_assets import stats
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.intervals import overlaps
from enhancer_assets.genome.signal import IntervalTrack
from enhancer_assets.study import Recipe
from enhancer_assets.tissues import evaluation, regions, scan, svm
from enhancer_assets.tissues.features import Evidence, track_scales
from enhancer_assets.tissues.tissue_model import TissueModel

RECIPES = [Recipe(model="multiscale", settings={"trees": 20}), Recipe(model="svm", settings={"c": 1, "gamma": 0.01})]


class Tissue:
    """One track, with peaks at most positives and at as many random places."""

    def __init__(self, chromosomes=6, shuffled=False):
        rng = np.random.default_rng(0)
        self.genome = Genome.covering("test", {f"chr{n + 1}": 30_000_000 // chromosomes for n in range(chromosomes)})
        places = regions.background(self.genome, 180, [], rng).with_columns(end=pl.col("start") + 2200)
        status = np.resize(["positive", "negative", "other_tissue"], 180)
        marked = places.filter((status == "positive") & (rng.random(180) < 0.9))
        peaks = pl.concat([marked, regions.background(self.genome, 300, [], rng)])
        self.evidence = Evidence({"DNase": [IntervalTrack(peaks.with_columns(value=rng.gamma(4, 1, peaks.height)))]})
        if shuffled:
            places = regions.background(self.genome, 180, [], rng).with_columns(end=pl.col("start") + 2200)
        self.elements = places.with_columns(status=status, element=pl.int_range(180).cast(pl.String))
        self.measured = self.evidence.measure(regions.study_regions(self.elements, self.genome, None, [], 3, rng))
        self.scales = track_scales(self.evidence.tracks, regions.background(self.genome, 5000, [], rng))


@pytest.fixture(scope="module")
def tissue():
    return Tissue()


@pytest.mark.parametrize("chromosomes", [1, 6])
def test_no_window_overlaps_one_in_another_fold(chromosomes):
    measured = Tissue(chromosomes).measured.filter(pl.col("fold") >= 0)
    one, other = overlaps(measured, measured)
    assert measured["fold"][one].equals(measured["fold"][other]) and measured["fold"].n_unique() == 3
    assert measured.filter(status="positive").height == 3 * 60


@pytest.mark.parametrize(("shuffled", "low", "high"), [(False, 0.88, 1), (True, 0.38, 0.62)])
def test_a_single_track_suffices_and_unrelated_labels_score_at_chance(shuffled, low, high):
    tissue = Tissue(shuffled=shuffled)
    accuracy = evaluation.accuracy(evaluation.held_out(tissue.measured, tissue.scales, RECIPES, 0))
    assert accuracy.filter(against="random")["auroc"].is_between(low, high).all()
    # With one clean track the untrained rule is as good as can be, so whether a model trails it is a toss-up.
    level, behind = (evaluation.verdict(accuracy.with_columns(gain_high=gain), "multiscale")[0] for gain in (0, -0.01))
    assert level != shuffled and not behind


def test_held_out_probabilities_are_calibrated_for_equal_classes(tissue):
    scores = evaluation.held_out(tissue.measured, tissue.scales, RECIPES[:1], 0).filter(
        pl.col("status").is_in(["positive", "random"]), model="multiscale"
    )
    weighed = scores.with_columns(weight=1 / pl.len().over("status"))
    for _, half in weighed.group_by(pl.col("score") > 0.5):
        assert np.average(half["score"], weights=half["weight"]) == pytest.approx(
            np.average(regions.labels(half), weights=half["weight"]), abs=0.06
        )


def test_the_grid_prefers_a_bounded_gap_to_a_higher_f_score():
    label = np.arange(100) < 20
    lopsided, even = np.arange(100) < 14, (np.arange(100) < 17) | (np.arange(100) >= 90)
    assert svm.merit(label, lopsided, 1)[1] == pytest.approx(28 / 34)
    assert svm.merit(label, lopsided, 1) > svm.merit(label, even, 1) and svm.merit(label, lopsided, 0.1) < svm.merit(
        label, even, 0.1
    )


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.model)
def test_a_stored_model_scores_a_region_as_its_best_window(tissue, recipe):
    model = TissueModel.fit(recipe, tissue.measured, tissue.scales, 0)
    file = model.dump("test")
    loaded = TissueModel.load(ModelFile.from_bytes(file.suffix, file.to_bytes()))
    windows = (
        tissue.measured.with_columns(score=model.score(tissue.measured))
        .group_by("element", maintain_order=True)
        .agg(pl.col("score").max())
    )
    found = scan.score_regions(loaded, tissue.evidence, tissue.elements)
    np.testing.assert_allclose(found, windows["score"].head(180), atol=1e-9)
    assert stats.auroc(regions.labels(tissue.elements), found) > 0.85


def test_a_models_card_says_how_it_uses_the_track(tissue):
    trees, machine = (
        TissueModel.fit(recipe, tissue.measured, tissue.scales, 0).dump("test").card for recipe in RECIPES
    )
    assert trees["importance"] == {"DNase": pytest.approx(1)}
    probability = machine["responses"]["DNase"]["probability"]
    assert probability[0] < 0.5 < max(probability)


def test_neighbouring_windows_make_one_predicted_enhancer():
    start = np.arange(5) * 1000
    windows = pl.DataFrame({"chrom": "chr1", "start": start, "end": start + 1000, "score": [0.9, 0.95, 0.1, 0.85, 0.2]})
    assert scan.predicted_enhancers(windows, 0.8).rows() == [("chr1", 0, 2000, 0.95), ("chr1", 3000, 4000, 0.85)]
