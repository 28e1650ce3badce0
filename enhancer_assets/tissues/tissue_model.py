"""Training, storing and applying a tissue model or its control."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.stats import Calibration
from enhancer_assets.study import MultiscaleSettings, Recipe, SvmSettings
from enhancer_assets.tissues import multiscale, svm
from enhancer_assets.tissues.features import feature_names, z_scores

CONTROL = Recipe(model="track_sum", inputs=())
_RESPONSE_POINTS = 25


@dataclass(frozen=True)
class TissueModel:
    recipe: Recipe
    scales: pl.DataFrame
    fitted: Any
    calibration: Calibration

    @classmethod
    def fit(
        cls, recipe: Recipe, measured: pl.DataFrame, scales: pl.DataFrame, seed: int, calibrate: bool = True
    ) -> Self:
        """`calibrate` may be turned off where only the ranking matters."""
        if recipe.model == "svm":
            return cls(recipe, scales, *svm.fit_svm(measured, scales, SvmSettings(**recipe.settings)))
        if recipe.model == "multiscale":
            settings = MultiscaleSettings(**recipe.settings)
            return cls(
                recipe, scales, *multiscale.fit_multiscale(measured, feature_names(measured), settings, seed, calibrate)
            )
        return cls(recipe, scales, None, Calibration(1.0, 0.0))

    def score(self, measured: pl.DataFrame) -> np.ndarray:
        """A probability, for equal numbers of enhancers and background; for `track_sum`, the sum of z-scores."""
        if measured.is_empty():
            return np.zeros(0)
        if self.recipe.model == "multiscale":
            return self.calibration(multiscale.decide(self.fitted, measured))
        z = z_scores(measured, self.scales)
        if self.recipe.model == "svm":
            signals = pl.DataFrame(z).select(pl.struct(pl.all()).rank("dense") - 1).to_series().to_numpy()
            distinct = np.zeros((signals.max() + 1, z.shape[1]))
            distinct[signals] = z  # most of a genome has no signal, and one answer serves it all
            return self.calibration(self.fitted.decision_function(distinct))[signals]
        return z.sum(axis=1)

    def _responses(self) -> dict[str, dict[str, list[float]]]:
        """The SVM's probability as one track rises to its highest support vector, and the rest stay at their means."""
        responses = {}
        for track, highest in zip(self.scales["track"], np.diag(self.fitted.support_vectors_.max(axis=0)), strict=True):
            z = np.linspace(0, highest, _RESPONSE_POINTS)
            probability = self.calibration(self.fitted.decision_function(z))
            responses[track] = {"z": z.sum(axis=1).tolist(), "probability": probability.tolist()}
        return responses

    def dump(self, assembly: str) -> ModelFile:
        card: dict[str, Any] = {
            "assembly": assembly,
            "scales": self.scales.to_dicts(),
            "calibration": self.calibration.as_dict(),
        }
        if self.recipe.model == "svm":
            card["responses"] = self._responses()
        elif self.recipe.model == "multiscale":
            card["importance"] = multiscale.importance(self.fitted)
        return ModelFile.of_estimator(self.fitted, self.recipe.model_dump() | card)

    @classmethod
    def load(cls, file: ModelFile) -> Self:
        recipe = Recipe(model=file.card["model"], inputs=(), settings=file.card["settings"])
        return cls(recipe, pl.DataFrame(file.card["scales"]), file.estimator(), Calibration(**file.card["calibration"]))
