"""The paper's baselines on the joined k-mer counts of both enhancers: SVM, logistic regression and forest."""

from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from enhancer_assets.contacts.interface import ContactModel, Examples, Fitting
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.sequence import UNKNOWN
from enhancer_assets.stats import Calibration, generator
from enhancer_assets.study import Recipe

_PAIRS_IN_MEMORY = 20_000
_KMERS_ON_CARD = 10


def kmer_counts(codes: np.ndarray, k: int) -> np.ndarray:
    """`(sequences, 4 ** k)` counts; a k-mer with an unknown base is not counted."""
    counts = np.zeros((len(codes), 4**k), np.float32)
    places = 4 ** np.arange(k)
    for row, sequence in enumerate(codes):
        known = np.convolve(sequence == UNKNOWN, np.ones(k, int), "valid") == 0
        counts[row] = np.bincount(np.convolve(sequence, places, "valid")[known], minlength=4**k)
    return counts


def _counted(windows: Windows, first: np.ndarray, second: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The counts of each enhancer involved, once, and the `(2, pairs)` rows of them."""
    used, rows = np.unique([first, second], return_inverse=True)
    return kmer_counts(windows.sequence[used], k), rows


def _margins(counts: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # A linear score of joined counts is one term an enhancer, so no pair's counts are ever built.
    terms = counts @ weights[:-1].reshape(2, -1).T.astype(np.float32)
    return terms[rows[0], 0] + terms[rows[1], 1] + weights[-1]


def fit_linear(counts: np.ndarray, rows: np.ndarray, label: np.ndarray, c: float, hinge: bool) -> np.ndarray:
    """The weights for both enhancers, then the intercept, under scikit-learn's L2-penalised objectives."""
    sign, centre = 2.0 * label - 1, np.tile(counts.mean(axis=0), 2)

    def uncentred(weights: np.ndarray) -> np.ndarray:
        return np.append(weights[:-1], weights[-1] - centre @ weights[:-1])

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margin = sign * _margins(counts, rows, uncentred(weights))
        short = (1 - margin).clip(0)
        loss, slope = (short**2, -2 * short) if hinge else (np.logaddexp(0, -margin), -expit(-margin))
        by_enhancer = np.stack([np.bincount(end, c * sign * slope, len(counts)) for end in rows])
        total = by_enhancer[0].sum()
        gradient = (by_enhancer.astype(np.float32) @ counts).ravel() - total * centre + weights[:-1]
        return c * loss.sum() + weights[:-1] @ weights[:-1] / 2, np.append(gradient, total)

    return uncentred(
        minimize(objective, np.zeros(len(centre) + 1), jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    )


def _fit_forest(counts: np.ndarray, rows: np.ndarray, label: np.ndarray, trees: int, rng: np.random.Generator) -> Any:
    """Past 20,000 pairs, each share of the trees sees one share of the pairs."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(warm_start=True, random_state=int(rng.integers(2**31)))
    parts = np.array_split(rng.permutation(len(label)), min(trees, -(-len(label) // _PAIRS_IN_MEMORY)))
    for number, part in enumerate(parts, 1):
        forest.set_params(n_estimators=trees * number // len(parts))
        forest.fit(np.hstack([counts[end[part]] for end in rows]), label[part])
    return forest


@dataclass(frozen=True)
class KmerModel(ContactModel):
    k: int
    fitted: Any  # a forest, or linear weights
    calibration: Calibration

    @classmethod
    def fit(cls, recipe: Recipe, examples: Examples, fitting: Fitting) -> Self:
        settings, label, rng = recipe.settings, examples.label, generator(fitting.seed, "kmers")
        counts, rows = _counted(examples.windows, *examples.windows.index.ends(examples.keys), settings["k"])
        calibration = Calibration(1.0, 0.0)
        if recipe.model == "kmer_rf":
            return cls(settings["k"], _fit_forest(counts, rows, label, settings["trees"], rng), calibration)
        if hinge := recipe.model == "kmer_svm":
            held = rng.permutation(len(label)) % 5 == 0
            trial = fit_linear(counts, rows[:, ~held], label[~held], settings["c"], hinge)
            calibration = Calibration.fit(label[held], _margins(counts, rows[:, held], trial))
        return cls(settings["k"], fit_linear(counts, rows, label, settings["c"], hinge), calibration)

    def predict(self, windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        counts, rows = _counted(windows, first, second, self.k)
        if isinstance(self.fitted, np.ndarray):
            return self.calibration(_margins(counts, rows, self.fitted))
        parts = (rows[:, at : at + _PAIRS_IN_MEMORY] for at in range(0, len(first), _PAIRS_IN_MEMORY))
        return np.concatenate([[], *(self.fitted.predict_proba(np.hstack(counts[part]))[:, 1] for part in parts)])

    def strongest_kmers(self) -> dict[str, float]:
        """The k-mers that most favour a contact (for the forest, that it uses most), summed over both enhancers."""
        weights = self.fitted[:-1] if isinstance(self.fitted, np.ndarray) else self.fitted.feature_importances_
        summed, words = weights.reshape(2, -1).sum(axis=0), list(map("".join, product("ACGT", repeat=self.k)))
        return {words[at]: float(summed[at]) for at in np.argsort(-summed, kind="stable")[:_KMERS_ON_CARD]}

    def dump(self, card: dict[str, Any]) -> ModelFile:
        learned = {"calibration": self.calibration.as_dict(), "kmers": self.strongest_kmers()}
        return ModelFile.of_estimator(self.fitted, card | learned)

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        return cls(file.card["settings"]["k"], file.estimator(), Calibration(**file.card["calibration"]))
