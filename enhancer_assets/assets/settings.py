"""The study's settings as resources. Each is small, so that an edit stales only the results that read it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from enhancer_assets.assets.resources import Scope, StudyResource
from enhancer_assets.stats import generator
from enhancer_assets.study import Comparison, Recipe


@dataclass(frozen=True)
class Seed(StudyResource):
    seed: int

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.seed)

    def stream(self, asset: str, scheme: str = "") -> np.random.Generator:
        """Not by the name of the cell line or tissue, so that renaming one changes nothing."""
        return generator(self.seed, asset, scheme)


@dataclass(frozen=True)
class Training(StudyResource):
    """A name for the log, and a place from which an asset's interrupted training resumes."""

    name: str = ""
    checkpoints: Callable[[str], Path | None] = lambda asset: None

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(f"{scope.owner} {scope.scheme}".strip(), scope.checkpoints)

    @classmethod
    def made_from(cls, scope: Scope) -> dict[str, Any]:
        return {}


@dataclass(frozen=True)
class Owner(StudyResource):
    """The cell line or tissue, for the names of exported files."""

    name: str

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.owner)


@dataclass(frozen=True)
class Scheme(StudyResource):
    scheme: str

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.scheme)


@dataclass(frozen=True)
class ContactRecipe(StudyResource):
    model: Recipe

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.contacts.recipe)


@dataclass(frozen=True)
class ContactModelName(StudyResource):
    model: str

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.contacts.model)


@dataclass(frozen=True)
class ModelInputs(StudyResource):
    """What the chosen model could learn from in this cell line."""

    fasta: bool
    tracks: bool

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(bool(scope.study.genome.fasta), bool(scope.study.cell_lines[scope.owner].tracks))


@dataclass(frozen=True)
class HoldoutSettings(StudyResource):
    folds: int
    scheme: str

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.contacts.folds, scope.study.contacts.scheme)


@dataclass(frozen=True)
class PredictionSettings(StudyResource):
    threshold: float

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.contacts.threshold)


@dataclass(frozen=True)
class HubSettings(StudyResource):
    hub_fraction: float

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.contacts.hub_fraction)


@dataclass(frozen=True)
class ResamplingSettings(StudyResource):
    resamples: int

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.contacts.resamples)


@dataclass(frozen=True)
class ComparisonSettings(StudyResource):
    comparison: Comparison
    models: tuple[Recipe, ...]
    folds: int

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.comparison, scope.study.compared, scope.study.contacts.folds)


@dataclass(frozen=True)
class TissueLabel(StudyResource):
    label: str | None

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.tissues[scope.owner].label)


@dataclass(frozen=True)
class TissueFolds(StudyResource):
    folds: int

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.tissues[scope.owner].folds)


@dataclass(frozen=True)
class TissueRecipe(StudyResource):
    model: Recipe

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.tissues[scope.owner].recipe)


@dataclass(frozen=True)
class PaperRecipe(StudyResource):
    svm: Recipe

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.tissues[scope.owner].paper_recipe)


@dataclass(frozen=True)
class TissueRecipes(StudyResource):
    """The chosen model, then the paper's."""

    models: tuple[Recipe, ...]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.tissues[scope.owner].recipes)


@dataclass(frozen=True)
class ReferenceName(StudyResource):
    reference_track: str

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.tissues[scope.owner].reference_track)


@dataclass(frozen=True)
class CountedCellLines(StudyResource):
    cell_lines: tuple[str, ...]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.tissues[scope.owner].cell_lines)


@dataclass(frozen=True)
class HitSettings(StudyResource):
    traits: tuple[str, ...]
    exclude_traits: tuple[str, ...]
    max_p: float

    @classmethod
    def of(cls, scope: Scope) -> Self:
        tissue = scope.study.tissues[scope.owner]
        return cls(tissue.traits, tissue.exclude_traits, scope.study.gwas.max_p)


@dataclass(frozen=True)
class Population(StudyResource):
    population: tuple[str, ...]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.gwas.population)


@dataclass(frozen=True)
class LdSettings(StudyResource):
    window: int
    min_r2: float

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.gwas.window, scope.study.gwas.min_r2)


@dataclass(frozen=True)
class EnhancerCutoff(StudyResource):
    min_probability: float

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.gwas.min_probability)


@dataclass(frozen=True)
class SignalCutoff(StudyResource):
    min_signal: float

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.gwas.min_signal)


@dataclass(frozen=True)
class SetSize(StudyResource):
    top_n: int

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.gwas.top_n)


@dataclass(frozen=True)
class CellTypes(StudyResource):
    cell_types: tuple[str, ...]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(scope.study.expression.cell_types)
