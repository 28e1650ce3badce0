"""What every contact model and control is trained on, and what it can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from enhancer_assets.contacts.pairs import Bags, among
from enhancer_assets.contacts.windows import Windows
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.study import Recipe


@dataclass(frozen=True)
class Examples:
    windows: Windows
    keys: np.ndarray  # the 1v1 pairs and their negatives
    label: np.ndarray
    bags: Bags  # every loop's candidates
    usable: np.ndarray  # the enhancers that training may see
    hidden: np.ndarray  # sorted keys of the pairs held out among those enhancers

    def allows(self, keys: np.ndarray) -> np.ndarray:
        first, second = self.windows.index.ends(keys)
        return self.usable[first] & self.usable[second] & ~among(keys, self.hidden)

    def holding_out(self, usable: np.ndarray, hidden: np.ndarray) -> "Examples":
        narrowed = replace(self, usable=usable, hidden=np.sort(hidden))
        kept = narrowed.allows(self.keys)
        return replace(narrowed, keys=self.keys[kept], label=self.label[kept])


@dataclass(frozen=True)
class Fitting:
    name: str  # for the log
    seed: int
    checkpoints: Path | None = None


class Scorer(ABC):
    @classmethod
    @abstractmethod
    def fit(cls, recipe: Recipe, examples: Examples, fitting: Fitting) -> Self: ...

    @abstractmethod
    def predict(self, windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The probability that each pair is a contact, were contacts and negatives equally common."""

    def predict_with_prior(self, windows: Windows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """`(2, pairs)`: `predict`, and the score from which candidates' probabilities, and so the hubs, start."""
        return np.tile(self.predict(windows, first, second), (2, 1))


class ContactModel(Scorer):
    @abstractmethod
    def dump(self, card: dict[str, Any]) -> ModelFile: ...

    @classmethod
    @abstractmethod
    def load(cls, file: ModelFile) -> Self: ...

    def fitted_to_loops(self, examples: Examples, loops: pl.DataFrame, seed: int) -> Self:
        """The model, ready to judge the loops' candidates."""
        return self

    def candidate_probabilities(
        self, windows: Windows, loops: pl.DataFrame, bags: Bags, keys: np.ndarray
    ) -> np.ndarray:
        """The probability that each of the loops' candidates is real."""
        return self.predict(windows, *windows.index.ends(keys))

    def kernels(self) -> np.ndarray | None:
        """The `(width, 4, filters)` first layer, if the model has one."""
        return None

    def kernel_effects(self, windows: Windows, keys: np.ndarray) -> np.ndarray:
        """How much the pairs' log-odds rise with one standard deviation of each kernel's response."""
        raise NotImplementedError
