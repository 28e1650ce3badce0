"""The sections of a study file, and the whole study."""

from typing import Annotated, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from enhancer_assets.study.model_settings import (
    CONTROLS,
    SCHEMES,
    ContactModelName,
    ControlName,
    EnContactSettings,
    ForestKmerSettings,
    LinearKmerSettings,
    MultiInstanceSettings,
    MultiscaleSettings,
    Recipe,
    Scheme,
    Split,
    SvmSettings,
    TissueModelName,
)
from enhancer_assets.study.sections import Chromosomes, Name, Section, Share, Words, distinct_names
from enhancer_assets.study.sources import Sources, Tracks, files_of, sources_in


class GenomeSection(Section):
    assembly: str = Field(min_length=1)
    fasta: Annotated[Sources, files_of("fasta")] = ()
    chrom_sizes: Annotated[Sources, files_of("chrom_sizes")] = ()
    chromosomes: Chromosomes = ()
    genes: Annotated[Sources, files_of("genes")] = ()
    no_background: Annotated[Sources, files_of("regions")] = ()
    chains: dict[str, Annotated[Sources, files_of("chain"), Field(min_length=1, max_length=1)]] = {}

    @model_validator(mode="after")
    def _knows_its_lengths(self) -> Self:
        if not self.fasta and not self.chrom_sizes:
            raise ValueError("give `fasta` or `chrom_sizes`, so that chromosome lengths are known")
        return self


class Contacts(Section):
    model: ContactModelName = "multi_instance"
    inputs: Annotated[tuple[Literal["sequence", "tracks"], ...], Field(min_length=1)] = ("sequence", "tracks")
    multi_instance: MultiInstanceSettings = MultiInstanceSettings()
    encontact: EnContactSettings = EnContactSettings()
    speid: EnContactSettings = EnContactSettings()
    kmer_svm: LinearKmerSettings = LinearKmerSettings()
    kmer_lr: LinearKmerSettings = LinearKmerSettings()
    kmer_rf: ForestKmerSettings = ForestKmerSettings()
    enhancers: Annotated[Sources, files_of("enhancers")] = ()
    experiments: Annotated[Sources, files_of("experiments")] = ()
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
    loops: Annotated[Sources, files_of("loops"), Field(min_length=1)]
    validation: Annotated[Sources, files_of("loops")] = ()
    tracks: Tracks = {}

    @property
    def dnase_bigwigs(self) -> Sources:
        """Co-opening needs a value at every base. The graph is laid out before any file is read, so names decide."""
        files = (file for name, files in self.tracks.items() if name.lower() == "dnase" for file in files)
        return tuple(
            file for file in files if (file.format or file.label.rsplit(".", 1)[-1]).lower() in ("bw", "bigwig")
        )


class Tissue(Section):
    validated: Annotated[Sources, files_of("validated"), Field(min_length=1)]
    tracks: Annotated[Tracks, Field(min_length=1)]
    label: str | None = None
    model: TissueModelName = "multiscale"
    svm: SvmSettings = SvmSettings()
    multiscale: MultiscaleSettings = MultiscaleSettings()
    folds: int = Field(5, ge=2, le=20)
    reference_track: str = "P300"
    compare_with: dict[Name, Annotated[Sources, files_of("regions")]] = {}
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
    catalog: Annotated[Sources, files_of("hits")] = ()
    ld: Annotated[Sources, files_of("ld")] = ()
    samples: Annotated[Sources, files_of("samples")] = ()
    population: Words = ()
    gene_sets: Annotated[Sources, files_of("gene_sets")] = ()
    motifs: Annotated[Sources, files_of("motifs")] = ()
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
    table: Annotated[Sources, files_of("expression"), Field(max_length=1)] = ()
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
    cell_lines: Annotated[dict[Name, CellLine], AfterValidator(distinct_names)] = {}
    tissues: Annotated[dict[Name, Tissue], AfterValidator(distinct_names)] = {}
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
