"""From a pair's prior odds and the loops that hold it, to the probability that it is a real contact."""

import numpy as np
from scipy.special import expit, logsumexp


def posterior_log_odds(prior: np.ndarray, bag: np.ndarray, member: np.ndarray, other_causes: float = 0.0) -> np.ndarray:
    """Bayes's rule for bags that each hold a real pair: a loop counts for more the weaker a pair's rivals are.

    `prior` is each pair's log-odds; `bag` and `member` list the memberships. `other_causes` is a further
    rival in every bag, as an expected number of contacts.
    """
    hazard = np.logaddexp(0, prior)[member]
    rivals = (np.bincount(bag, hazard)[bag] - hazard).clip(1e-12) + other_causes
    return prior - np.bincount(member, np.log(-np.expm1(-rivals)), len(prior))


def fine_map(
    prior: np.ndarray, rule: np.ndarray, bag: np.ndarray, member: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """The probability of each wanted pair.

    Wide anchors teach the prior little about which enhancer within them is at work, so the ranking adds
    `rule`, the window's own activity over distance, and allows that something other than an enhancer pair
    made the loop. That counts activity twice, so the ranking only deals out the plain posterior's values.
    """
    if not len(wanted):
        return np.zeros(0)
    sharpened = prior + rule - logsumexp(prior + rule) + logsumexp(prior)
    typical_bag = float(np.median(np.bincount(bag, np.logaddexp(0, prior)[member])[np.unique(bag)]))
    ranking = posterior_log_odds(sharpened, bag, member, typical_bag)[wanted]
    ordered = np.sort(ranking)
    return np.sort(expit(posterior_log_odds(prior, bag, member)[wanted]))[np.searchsorted(ordered, ranking)]
