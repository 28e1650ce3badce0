"""From GWAS hits, through LD, to the three SNP sets."""

from collections.abc import Callable
from typing import Annotated

import polars as pl

from enhancer_assets.assets.keys import MaybeFasta, MinProbability, NeedsReference, ReferenceName, Tables
from enhancer_assets.assets.steps import TISSUE, From, Group, Key
from enhancer_assets.assets.tissue_models import Evidence
from enhancer_assets.formats.genotypes import Panel
from enhancer_assets.formats.ld_tables import LdTable
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.report import tracks
from enhancer_assets.storage.schemas import variants as tables
from enhancer_assets.tissues.tissue_model import TissueModel
from enhancer_assets.variants import alleles, ld, seeds, snp_sets
from enhancer_assets.variants.hit_filters import HitFilter, Selection

group = Group("variants_1_snp_sets")
_LdSources = Annotated[list[Panel | LdTable], Key("gwas.ld")]
_TopN = Annotated[int, Key("gwas.top_n")]


def _population(
    samples: Annotated[Tables, Key("gwas.samples")], groups: Annotated[list[str], Key("gwas.population")]
) -> set[str] | None:
    return ld.population(samples, groups)


_Population = Annotated[set[str] | None, From(_population)]


def _selection(
    hits: Annotated[Tables, Key("gwas.catalog", needed=True)],
    traits: Annotated[list[str], Key("tissues.{tissue}.traits")],
    excluded: Annotated[list[str], Key("tissues.{tissue}.exclude_traits")],
    max_p: Annotated[float, Key("gwas.max_p")],
    tissue: str,
) -> Selection:
    return HitFilter(f"tissues.{tissue}", traits, excluded, max_p).apply(hits)


_Selection = Annotated[Selection, From(_selection)]


def _enough_seeds(table: pl.DataFrame, selection: _Selection, sources: _LdSources, genome: Genome) -> tuple[bool, str]:
    return seeds.verdict(table, selection, bool(sources), genome)


def _describe_seeds(
    gwas_seeds: pl.DataFrame,
    selection: _Selection,
    sources: _LdSources,
    samples: _Population,
    fasta: MaybeFasta,
    genome: Genome,
) -> str:
    alleles.check_panels(sources, gwas_seeds, fasta, samples)
    passed, said = _enough_seeds(gwas_seeds, selection, sources, genome)
    return said if passed else f"WARNING: {said}"


def _seed_counts(table: pl.DataFrame) -> dict[str, int]:
    return {"seeds": table.height, "seeds in the LD panel": table["panel_id"].count()}


@group.asset(tables.GwasSeeds, by=TISSUE, screen=_describe_seeds, check=_enough_seeds, headline=_seed_counts)
def gwas_seeds(selection: _Selection, sources: _LdSources, genome: Genome) -> pl.DataFrame:
    """One row per GWAS hit for the tissue's traits."""
    return seeds.distinct_seeds(seeds.locate(selection.hits, sources, genome), genome)


@group.asset(tables.LdProxies, by=TISSUE, headline=lambda table: {"seed-proxy pairs": table.height})
def ld_proxies(
    gwas_seeds: pl.DataFrame,
    sources: _LdSources,
    samples: _Population,
    window: Annotated[int, Key("gwas.window")],
    min_r2: Annotated[float, Key("gwas.min_r2")],
    fasta: MaybeFasta,
) -> pl.DataFrame:
    """One row per seed and variant in LD with it, the seed itself included."""
    return alleles.orient(ld.proxies(gwas_seeds, sources, window, min_r2, samples), fasta)


@group.asset(tables.SnpScores, by=TISSUE)
def snp_scores(
    ld_proxies: pl.DataFrame, tissue_model: ModelFile, evidence: Evidence, reference: ReferenceName
) -> pl.DataFrame:
    """One row per proxy, with the enhancer probability of the 1 kb around it."""
    return snp_sets.score_snps(ld_proxies, TissueModel.load(tissue_model), evidence, reference)


def _scored_proxies(ld_proxies: pl.DataFrame, snp_scores: pl.DataFrame) -> pl.DataFrame:
    return snp_sets.with_scores(ld_proxies, snp_scores)


ScoredProxies = Annotated[pl.DataFrame, From(_scored_proxies)]


def _snp_track(name: str) -> Callable[..., dict[str, bytes]]:
    def export(table: pl.DataFrame, tissue: str) -> dict[str, bytes]:
        return tracks.snp_tracks(table, tissue, name)

    return export


def _set_size(name: str) -> Callable[[pl.DataFrame], dict[str, int]]:
    return lambda table: {name: table.filter(rule=snp_sets.BEST_PER_SEED)["snp"].n_unique()}


@group.asset(tables.SnpSet, by=TISSUE, exports=_snp_track("gSNPs"), headline=_set_size("gSNPs"))
def gsnps(scored: ScoredProxies) -> pl.DataFrame:
    """One row per rule and GWAS hit that has a position."""
    return snp_sets.seed_set(scored)


@group.asset(tables.SnpSet, by=TISSUE, exports=_snp_track("eSNPs"), headline=_set_size("eSNPs"))
def esnps(scored: ScoredProxies, minimum: MinProbability, top_n: _TopN) -> pl.DataFrame:
    """One row per rule and proxy chosen for its enhancer probability."""
    return snp_sets.best_set(scored, "probability", minimum, top_n, floor=snp_sets.EVEN_ODDS)


@group.asset(tables.SnpSet, by=TISSUE, exports=_snp_track("pSNPs"), headline=_set_size("pSNPs"))
def psnps(
    scored: ScoredProxies, minimum: Annotated[float, Key("gwas.min_signal")], top_n: _TopN, _: NeedsReference
) -> pl.DataFrame:
    """One row per rule and proxy chosen for the reference track's signal."""
    return snp_sets.best_set(scored, "reference_signal", minimum, top_n)
