import numpy as np
import pytest
from scipy import stats as scipy_stats
from sklearn.metrics import average_precision_score, roc_auc_score

from enhancer_assets import stats

rng = np.random.default_rng(0)
LABEL = rng.random(400) < 0.3
SCORE = (LABEL + rng.normal(size=400)).round(1)


def test_areas_agree_with_scikit_learn_with_ties_and_weights():
    weight = np.arange(400) % 3
    expected = [measure(LABEL, SCORE, sample_weight=weight) for measure in (roc_auc_score, average_precision_score)]
    assert stats.Ranking(LABEL, SCORE).areas(weight) == pytest.approx(expected)


def test_copies_within_a_cluster_do_not_narrow_the_interval():
    once = stats.accuracy(LABEL, SCORE, np.arange(400))
    copied = stats.accuracy(*(np.repeat(values, 10) for values in (LABEL, SCORE, np.arange(400))))
    assert once["auroc_low"] < once["auroc"] < once["auroc_high"]
    assert copied["auroc_low"] == pytest.approx(once["auroc_low"])


def test_a_gain_is_paired():
    assert stats.accuracy(LABEL, SCORE, np.arange(400), SCORE)["gain_high"] == 0
    assert stats.accuracy(LABEL, SCORE, np.arange(400), -SCORE)["gain_low"] > 0.3


def test_figures_within_groups_agree_with_scikit_learn():
    group = np.arange(400) // 50
    found = stats.within_groups(LABEL & (group > 0), SCORE, group)
    assert found["group"].to_list() == list(range(1, 8))
    for number, auroc, auprc, _ in found.rows():
        label, score = LABEL[group == number], SCORE[group == number]
        assert (auroc, auprc) == pytest.approx((roc_auc_score(label, score), average_precision_score(label, score)))


def test_fisher_agrees_with_scipy():
    assert stats.fisher_greater(12, 30, 4, 40) == pytest.approx(
        scipy_stats.fisher_exact([[12, 18], [4, 36]], "greater").pvalue
    )


def test_rank_tests_match_worked_examples():
    assert stats.signed_rank_test(np.arange(0.0, 7))["p_value"] == pytest.approx(1 / 2**6)
    assert stats.rank_sum_test(np.arange(6, 12), np.arange(6))["p_value"] == pytest.approx(1 / 924)


def test_too_small_a_set_says_so():
    for outcome in (stats.signed_rank_test(np.ones(3)), stats.rank_sum_test(np.ones(3), np.zeros(50))):
        assert outcome["p_value"] is None and "too few" in outcome["note"]


def test_calibration_refers_to_equal_classes():
    label = np.arange(20_000) < 1000
    calibration = stats.Calibration.fit(label, 2 * label + np.random.default_rng(1).normal(size=len(label)))
    assert calibration(np.array([1.0, 2.0])) == pytest.approx([0.5, 0.88], abs=0.03)
