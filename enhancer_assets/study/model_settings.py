"""The contact and tissue models' names and settings."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from enhancer_assets.study.sections import Section, Share, listed

Scheme = Literal["random_contacts", "random_enhancers", "random_pairs", "matched"]
Split = Literal["chromosome", "random"]
ContactModelName = Literal["multi_instance", "encontact", "speid", "kmer_svm", "kmer_lr", "kmer_rf"]
ControlName = Literal["distance", "density", "memory", "activity"]
TissueModelName = Literal["multiscale", "svm"]
SCHEMES: tuple[Scheme, ...] = get_args(Scheme)
CONTROLS: tuple[ControlName, ...] = get_args(ControlName)


class EnContactSettings(Section):
    """The compact default; `preset = "paper"` fills in the paper's value for every key left out."""

    preset: Literal["compact", "paper"] = "compact"
    start: Literal["jaspar", "random"] = "jaspar"  # random kernels need tens of thousands of pairs
    filters: PositiveInt = 64
    width: int = Field(16, ge=4, le=100)
    pool: int = Field(396, ge=1, le=1900)
    units: PositiveInt = 16
    dense: PositiveInt = 32
    dropout: float = Field(0.2, ge=0, lt=1)
    learning_rate: PositiveFloat = 3e-3
    batch: PositiveInt = 100
    epochs: PositiveInt = 20
    patience: PositiveInt = 4

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("preset") != "paper":
            return given
        sizes = {"filters": 1024, "width": 40, "pool": 20, "units": 100, "dense": 925, "dropout": 0.5}
        return sizes | {"start": "random", "learning_rate": 1e-5, "epochs": 50, "patience": 50} | given


class MultiInstanceSettings(Section):
    kernels: int = Field(96, ge=1, le=512)
    hidden: PositiveInt = 48
    learning_rate: PositiveFloat = 5e-3
    epochs: PositiveInt = 12
    patience: PositiveInt = 3


class KmerSettings(Section):
    k: int = Field(6, ge=1, le=7)


class LinearKmerSettings(KmerSettings):
    c: PositiveFloat = 1.0


class ForestKmerSettings(KmerSettings):
    trees: PositiveInt = 100


class Recipe(Section):
    """One model and only the settings that it reads, so that editing another's retrains nothing."""

    model: str
    inputs: tuple[str, ...] = ("sequence",)
    settings: dict[str, Any] = {}

    @classmethod
    def of_control(cls, name: str) -> Self:
        return cls(model=name, inputs=("tracks",) if name == "activity" else ())


class SvmSettings(Section):
    c: Annotated[tuple[PositiveFloat, ...], BeforeValidator(listed), Field(min_length=1)] = (1, 10, 100)
    gamma: Annotated[tuple[PositiveFloat, ...], BeforeValidator(listed), Field(min_length=1)] = (0.001, 0.01, 0.1)
    positive_weight: Annotated[tuple[PositiveFloat, ...], BeforeValidator(listed), Field(min_length=1)] = (1.2, 3, 8)
    max_gap: Share = 0.1


class MultiscaleSettings(Section):
    trees: PositiveInt = 200
