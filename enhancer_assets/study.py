"""The study file as a typed, validated model."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from enhancer_assets.errors import InputError

Scheme = Literal["random_contacts", "random_enhancers", "random_pairs", "matched"]
Split = Literal["chromosome", "random"]
ContactModelName = Literal["multi_instance", "encontact", "speid", "kmer_svm", "kmer_lr", "kmer_rf"]
ControlName = Literal["distance", "density", "memory", "activity"]
TissueModelName = Literal["multiscale", "svm"]
SCHEMES: tuple[Scheme, ...] = get_args(Scheme)
CONTROLS: tuple[ControlName, ...] = get_args(ControlName)

DEMO = "demo"  # the name of the study that is used when none is given

Share = Annotated[float, Field(ge=0, le=1)]


def _safe_name(name: str) -> str:
    # Names become file names and partition keys.
    if not re.fullmatch(r"\w[\w.+ -]{0,63}", name) or name != name.strip():
        raise ValueError(
            f"{name!r} cannot be a name: use up to 64 letters, digits, spaces and . _ + -, "
            "starting with a letter or digit"
        )
    return name


def _distinct_names(named: dict[str, Any]) -> dict[str, Any]:
    if len({name.casefold() for name in named}) < len(named):
        raise ValueError("two names differ only in letter case, which many disks ignore: rename one")
    return named


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Name = Annotated[str, AfterValidator(_safe_name)]
Words = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(_listed)]
Chromosomes = Annotated[tuple[str, ...], BeforeValidator(lambda names: [str(n) for n in _listed(names)])]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [name for name, field in cls.model_fields.items() if not field.exclude]
        unknown = [key for key in given if key not in cls.model_fields] if isinstance(given, dict) else []
        hints = []
        for key in unknown:
            close = difflib.get_close_matches(key, known, n=1)
            remedy = f"did you mean `{close[0]}`?" if close else f"the keys here are {', '.join(known)}"
            hints.append(f"unknown key `{key}`: {remedy}")
        if hints:
            raise ValueError("; ".join(hints))
        return given


class Source(Section):
    """One input file. `path` is as the user wrote it; `location` is where it is."""

    path: str = Field(min_length=1)
    assembly: str | None = None
    format: str | None = None
    sha256: str | None = Field(None, pattern=r"^[0-9a-fA-F]{64}$")
    md5: str | None = Field(None, pattern=r"^[0-9a-fA-F]{32}$")
    min_count: float | None = Field(None, ge=0)
    max_q: Share | None = None
    min_score: float | None = None
    sheet: str | None = None
    resolution: PositiveInt | None = None
    bins: str | None = None
    # Pairs of a role and a column's name or number, since a Source must be hashable.
    columns: Annotated[
        tuple[tuple[str, PositiveInt | str], ...],
        BeforeValidator(lambda given: sorted(given.items()) if isinstance(given, dict) else given),
    ] = ()
    kind: str = Field("", exclude=True)
    base: str = Field("", exclude=True)

    @property
    def location(self) -> str:
        if is_url(self.path):
            return self.path
        if is_url(self.base):
            return f"{self.base}/{self.path}"
        return str(Path(self.base, Path(self.path).expanduser()))

    @property
    def label(self) -> str:
        """The name for messages and reports, without any password or token that a URL carries."""
        shown = without_secrets(self.path) if is_url(self.path) else self.path
        return f"{shown} [{self.sheet}]" if self.sheet else shown

    def companion(self, path: str) -> "Source":
        """A file that belongs with this one, such as a PLINK panel's .bim."""
        return Source(path=path, base=self.base, kind=self.kind)


def is_url(path: str) -> bool:
    return bool(re.match(r"\s*[a-zA-Z][\w+.-]+://", path))


def without_secrets(url: str) -> str:
    """A URL without its user, password, query, parameters and fragment."""
    scheme, _, rest = url.partition("://")
    # A colon that no port follows starts a password, even one with a / ? or # left unescaped.
    rest = re.sub(r"^([^/?#]*@|[^/?#:\[]*:(?!\d+/).*@)", "", rest)
    return f"{scheme}://{re.split('[?#;]', rest)[0]}"


def _files(kind: str) -> BeforeValidator:
    def as_sources(value: Any, info: ValidationInfo) -> Any:
        placed = {"kind": kind, "base": (info.context or {}).get("base", "")}
        tables = [entry if isinstance(entry, dict) else {"path": entry} for entry in _listed(value)]
        return [table | placed for table in tables]

    return BeforeValidator(as_sources)


Sources = tuple[Source, ...]
Tracks = dict[Name, Annotated[Sources, _files("track"), Field(min_length=1)]]


class GenomeSection(Section):
    assembly: str = Field(min_length=1)
    fasta: Annotated[Sources, _files("fasta")] = ()
    chrom_sizes: Annotated[Sources, _files("chrom_sizes")] = ()
    chromosomes: Chromosomes = ()
    genes: Annotated[Sources, _files("genes")] = ()
    no_background: Annotated[Sources, _files("regions")] = ()
    chains: dict[str, Annotated[Sources, _files("chain"), Field(min_length=1, max_length=1)]] = {}

    @model_validator(mode="after")
    def _knows_its_lengths(self) -> Self:
        if not self.fasta and not self.chrom_sizes:
            raise ValueError("give `fasta` or `chrom_sizes`, so that chromosome lengths are known")
        return self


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


class Contacts(Section):
    model: ContactModelName = "multi_instance"
    inputs: Annotated[tuple[Literal["sequence", "tracks"], ...], Field(min_length=1)] = ("sequence", "tracks")
    multi_instance: MultiInstanceSettings = MultiInstanceSettings()
    encontact: EnContactSettings = EnContactSettings()
    speid: EnContactSettings = EnContactSettings()
    kmer_svm: LinearKmerSettings = LinearKmerSettings()
    kmer_lr: LinearKmerSettings = LinearKmerSettings()
    kmer_rf: ForestKmerSettings = ForestKmerSettings()
    enhancers: Annotated[Sources, _files("enhancers")] = ()
    experiments: Annotated[Sources, _files("experiments")] = ()
    scheme: Scheme = "matched"
    folds: int = Field(3, ge=2, le=20)
    threshold: Share = 0.5
    hub_fraction: float = Field(0.1, gt=0, le=1)
    resamples: int = Field(1000, ge=20, le=100_000)

    def recipe_for(self, model: str) -> Recipe:
        if model in CONTROLS:
            return Recipe.of_control(model)
        inputs = self.inputs if model == "multi_instance" else ("sequence",)
        return Recipe(model=model, inputs=inputs, settings=getattr(self, model).model_dump())

    @property
    def recipe(self) -> Recipe:
        return self.recipe_for(self.model)


class Comparison(Section):
    models: tuple[ContactModelName | ControlName, ...] = (*get_args(ContactModelName), *CONTROLS)
    schemes: Annotated[tuple[Scheme, ...], Field(min_length=1)] = SCHEMES
    splits: Annotated[tuple[Split, ...], Field(min_length=1)] = get_args(Split)
    train_chromosomes: Chromosomes = ()


class CellLine(Section):
    loops: Annotated[Sources, _files("loops"), Field(min_length=1)]
    validation: Annotated[Sources, _files("loops")] = ()
    tracks: Tracks = {}

    @property
    def dnase_bigwigs(self) -> Sources:
        """Co-opening needs a value at every base. The graph is laid out before any file is read, so names decide."""
        files = (file for name, files in self.tracks.items() if name.lower() == "dnase" for file in files)
        return tuple(
            file for file in files if (file.format or file.label.rsplit(".", 1)[-1]).lower() in ("bw", "bigwig")
        )


class SvmSettings(Section):
    c: Annotated[tuple[PositiveFloat, ...], BeforeValidator(_listed), Field(min_length=1)] = (1, 10, 100)
    gamma: Annotated[tuple[PositiveFloat, ...], BeforeValidator(_listed), Field(min_length=1)] = (0.001, 0.01, 0.1)
    positive_weight: Annotated[tuple[PositiveFloat, ...], BeforeValidator(_listed), Field(min_length=1)] = (1.2, 3, 8)
    max_gap: Share = 0.1


class MultiscaleSettings(Section):
    trees: PositiveInt = 200


class Tissue(Section):
    validated: Annotated[Sources, _files("validated"), Field(min_length=1)]
    tracks: Annotated[Tracks, Field(min_length=1)]
    label: str | None = None
    model: TissueModelName = "multiscale"
    svm: SvmSettings = SvmSettings()
    multiscale: MultiscaleSettings = MultiscaleSettings()
    folds: int = Field(5, ge=2, le=20)
    reference_track: str = "P300"
    compare_with: dict[Name, Annotated[Sources, _files("regions")]] = {}
    traits: Words = ()
    exclude_traits: Words = ()
    cell_lines: Words = ()

    @property
    def recipe(self) -> Recipe:
        return self.recipes[0]

    @property
    def recipes(self) -> tuple[Recipe, ...]:
        """The chosen model, then the paper's."""
        names = dict.fromkeys([self.model, "svm"])
        return tuple(Recipe(model=name, inputs=(), settings=getattr(self, name).model_dump()) for name in names)

    @property
    def paper_recipe(self) -> Recipe:
        return self.recipes[-1]

    @property
    def reference(self) -> Sources:
        return self.tracks.get(self.reference_track, ())

    @model_validator(mode="after")
    def _reference_is_a_track(self) -> Self:
        if "reference_track" in self.model_fields_set and not self.reference:
            raise ValueError(f"`reference_track` must be one of the tracks: {', '.join(self.tracks)}")
        return self


class Gwas(Section):
    catalog: Annotated[Sources, _files("hits")] = ()
    ld: Annotated[Sources, _files("ld")] = ()
    samples: Annotated[Sources, _files("samples")] = ()
    population: Words = ()
    gene_sets: Annotated[Sources, _files("gene_sets")] = ()
    motifs: Annotated[Sources, _files("motifs")] = ()
    max_p: Share = 1.0
    window: int = Field(500_000, ge=1, le=5_000_000)
    min_r2: float = Field(0.3, gt=0, le=1)
    min_probability: Share = 0.8
    min_signal: float = 1.0
    top_n: PositiveInt = 500

    @model_validator(mode="after")
    def _population_has_samples(self) -> Self:
        if self.population and not self.samples:
            raise ValueError("`population` needs `samples`, a table of sample ids and their populations")
        return self


class Expression(Section):
    table: Annotated[Sources, _files("expression"), Field(max_length=1)] = ()
    dnase: Tracks = {}

    @property
    def cell_types(self) -> tuple[str, ...]:
        return tuple(sorted(self.dnase))


class Refresh(Section):
    cron: str = Field("0 3 * * 1", pattern=r"^(@[a-z]+|(\S+\s+){4}\S+)$")
    timezone: str = "UTC"


class Execution(Section):
    workers: PositiveInt | None = None
    broker: str | None = None


class Study(Section):
    name: str = Field(min_length=1)
    seed: NonNegativeInt = Field(0, lt=2**31)
    simulated: bool = False
    genome: GenomeSection
    contacts: Contacts = Contacts()
    comparison: Comparison = Comparison()
    cell_lines: Annotated[dict[Name, CellLine], AfterValidator(_distinct_names)] = {}
    tissues: Annotated[dict[Name, Tissue], AfterValidator(_distinct_names)] = {}
    gwas: Gwas = Gwas()
    expression: Expression = Expression()
    refresh: Refresh = Refresh()
    execution: Execution = Execution()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.cell_lines and not self.tissues:
            raise ValueError("nothing to analyse: add a `[cell_lines.<name>]` or `[tissues.<name>]` section")
        if self.cell_lines and not self.contacts.enhancers:
            raise ValueError("`cell_lines` needs `contacts.enhancers`, a BED file of enhancers")
        for name, tissue in self.tissues.items():
            if unknown := sorted(set(tissue.cell_lines) - set(self.cell_lines)):
                raise ValueError(f"tissues.{name}.cell_lines names {unknown[0]!r}, which is not in `cell_lines`")
        return self

    @property
    def schemes(self) -> tuple[Scheme, ...]:
        """The schemes that have negatives: the comparison's, and the one used for training."""
        return tuple(s for s in SCHEMES if s in self.comparison.schemes or s == self.contacts.scheme)

    @property
    def compared(self) -> tuple[Recipe, ...]:
        """The controls always take part, so that no gain is measured over a weak one."""
        return tuple(self.contacts.recipe_for(model) for model in dict.fromkeys([*self.comparison.models, *CONTROLS]))

    @property
    def sources(self) -> Sources:
        return tuple(dict.fromkeys(sources_in(self)))


def sources_in(value: Any) -> Iterator[Source]:
    """Every file named anywhere within a part of the study."""
    if isinstance(value, Source):
        yield value
    elif isinstance(value, BaseModel):
        yield from sources_in(dict(value))
    elif isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from sources_in(item)


def load_study(path: Path) -> Study:
    try:
        given = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Study.model_validate({"name": path.stem} | given, context={"base": str(path.resolve().parent)})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. `enhancer-assets init` writes a study file.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Save it as UTF-8, and write Windows paths in 'single quotes'."
        ) from None
    except ValidationError as error:
        faults = (
            f"  {'.'.join(str(part) for part in fault['loc'] if part != '[key]') or 'top level'}: "
            f"{fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()
            # A list whose only entry is faulty is also reported as too short.
            if not (fault["type"] == "too_short" and fault["input"])
        )
        raise InputError("\n".join([f"{path} has faults:", *faults])) from None


def results_path(study_name: str) -> Path:
    """The default results folder, which no name can lead out of `results/`."""
    return Path("results", re.sub(r"[^\w.+ -]|^\.", "_", study_name))
