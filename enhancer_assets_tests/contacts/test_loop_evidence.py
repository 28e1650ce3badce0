import numpy as np
import pytest
from hypothesis import given

from enhancer_assets.contacts.multi_instance.loop_evidence import Anchoring, LoopRates
from enhancer_assets.contacts.pairs import EnhancerIndex
from enhancer_assets_tests.contacts.examples import enhancers_at, loops_of, seeds


@pytest.mark.parametrize("other_cause", [0, 0.2])
def test_the_probability_within_a_loop_is_bayess_rule(other_cause):
    prior = np.array([0.1, 0.3, 0.02])
    rates = LoopRates(other_causes=-np.log1p(-other_cause))
    found = rates.probability(np.log(-np.log1p(-prior)), np.zeros(3, int), np.arange(3))
    np.testing.assert_allclose(found, prior / (1 - np.prod(1 - prior) * (1 - other_cause)))


@given(seeds)
def test_where_only_enhancers_make_loops_each_loop_sums_to_one_or_more(seed):
    rng = np.random.default_rng(seed)
    bag, member = np.nonzero(rng.random((10, 30)) < 0.2)
    probability = LoopRates().probability(rng.normal(-4, 3, 30), bag, member)
    assert probability.min() >= 0 and probability.max() <= 1
    assert np.bincount(bag, probability[member])[np.unique(bag)].min() > 1 - 1e-6


def test_the_fit_recovers_the_rates_that_made_the_loops():
    rng = np.random.default_rng(0)
    score = rng.normal(0, 2, (40_000, 3))
    looped = rng.poisson(np.exp(0.6 * score - 4)).any(axis=1)
    members, unlooped = score[looped].ravel(), score[~looped].ravel()
    fitted = LoopRates.fit(members, np.arange(len(members)) // 3, unlooped, np.ones(len(unlooped)), 0.0)
    assert (fitted.slope, fitted.intercept, fitted.other_causes) == pytest.approx((0.6, -4, 0), abs=0.06)


def test_narrow_loops_single_out_an_enhancer_in_a_wide_anchor():
    index = EnhancerIndex(enhancers_at(("chr1", at) for at in (10_000, 15_000, 100_000)))
    loops = loops_of(
        [("chr1", 9000, 16_000, "chr1", 99_000, 101_000), ("chr1", 14_000, 16_000, "chr1", 500_000, 501_000)]
    )
    anchoring = Anchoring.of(index, loops, index.bags(loops))
    np.testing.assert_allclose(np.exp(anchoring.of_candidate), [0.1 * 0.1, 0.6 * 0.1])
