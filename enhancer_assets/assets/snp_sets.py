"""From GWAS hits, through LD, to the three SNP sets."""

import polars as pl

from enhancer_assets.assets.declaration import file_asset, table_asset, tissues
from enhancer_assets.assets.files import (
    CellTypeTracks,
    FastaFiles,
    GenomeFiles,
    HitFiles,
    LdFiles,
    ReferenceTrack,
    SampleFiles,
    TissueTracks,
)
from enhancer_assets.assets.settings import (
    EnhancerCutoff,
    HitSettings,
    LdSettings,
    Owner,
    Population,
    ReferenceName,
    SetSize,
    SignalCutoff,
)
from enhancer_assets.assets.tissue_models import read_evidence
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.report import tracks
from enhancer_assets.storage.schemas import variants as tables
from enhancer_assets.storage.schemas.columns import Finding
from enhancer_assets.tissues.tissue_model import TissueModel
from enhancer_assets.variants import alleles, ld, seeds, snp_sets
from enhancer_assets.variants.hit_filters import HitFilter, Selection


def _select(files: HitFiles, wanted: HitSettings, owner: Owner) -> Selection:
    return HitFilter(f"tissues.{owner.name}", wanted.traits, wanted.exclude_traits, wanted.max_p).apply(files.read())


@table_asset(tables.GwasSeeds, partitions_def=tissues, needs=[HitFiles])
def gwas_seeds(
    hit_files: HitFiles, ld_files: LdFiles, genome: GenomeFiles, wanted: HitSettings, owner: Owner
) -> pl.DataFrame:
    """One row per GWAS hit for the tissue's traits."""
    located = seeds.locate(_select(hit_files, wanted, owner).hits, ld_files.read(), genome.read())
    return seeds.distinct_seeds(located, genome.read())


def enough_seeds(summary: pl.DataFrame) -> tuple[bool, str]:
    return summary["passed"].item(), summary["finding"].item()


@table_asset(Finding, partitions_def=tissues, follows=gwas_seeds, check=enough_seeds, screen=Finding.sentence)
def seed_summary(
    gwas_seeds: pl.DataFrame,
    hit_files: HitFiles,
    ld_files: LdFiles,
    sample_files: SampleFiles,
    fasta: FastaFiles,
    genome: GenomeFiles,
    wanted: HitSettings,
    groups: Population,
    owner: Owner,
) -> pl.DataFrame:
    """One row: how many hits became seeds, and how many the LD panel holds. It fails if their alleles are wrong."""
    panels, samples = ld_files.read(), ld.population(sample_files.read(), groups.population)
    alleles.check_panels(panels, gwas_seeds, fasta.read_if_given(), samples)
    return Finding.of(*seeds.verdict(gwas_seeds, _select(hit_files, wanted, owner), bool(panels), genome.read()))


@table_asset(tables.LdProxies, partitions_def=tissues)
def ld_proxies(
    gwas_seeds: pl.DataFrame,
    ld_files: LdFiles,
    sample_files: SampleFiles,
    fasta: FastaFiles,
    groups: Population,
    linkage: LdSettings,
) -> pl.DataFrame:
    """One row per seed and variant in LD with it, the seed itself included."""
    samples = ld.population(sample_files.read(), groups.population)
    proxies = ld.proxies(gwas_seeds, ld_files.read(), linkage.window, linkage.min_r2, samples)
    return alleles.orient(proxies, fasta.read_if_given())


@table_asset(tables.SnpScores, partitions_def=tissues)
def snp_scores(
    ld_proxies: pl.DataFrame,
    tissue_model: ModelFile,
    tissue_tracks: TissueTracks,
    cell_type_tracks: CellTypeTracks,
    fasta: FastaFiles,
    reference: ReferenceName,
) -> pl.DataFrame:
    """One row per proxy, with the enhancer probability of the 1 kb around it."""
    evidence = read_evidence(tissue_tracks, cell_type_tracks, fasta)
    return snp_sets.score_snps(ld_proxies, TissueModel.load(tissue_model), evidence, reference.reference_track)


@table_asset(tables.SnpSet, partitions_def=tissues)
def gsnps(ld_proxies: pl.DataFrame, snp_scores: pl.DataFrame) -> pl.DataFrame:
    """One row per rule and GWAS hit that has a position."""
    return snp_sets.seed_set(snp_sets.with_scores(ld_proxies, snp_scores))


@table_asset(tables.SnpSet, partitions_def=tissues)
def esnps(ld_proxies: pl.DataFrame, snp_scores: pl.DataFrame, cutoff: EnhancerCutoff, size: SetSize) -> pl.DataFrame:
    """One row per rule and proxy chosen for its enhancer probability."""
    scored = snp_sets.with_scores(ld_proxies, snp_scores)
    return snp_sets.best_set(scored, "probability", cutoff.min_probability, size.top_n, floor=snp_sets.EVEN_ODDS)


@table_asset(tables.SnpSet, partitions_def=tissues, needs=[ReferenceTrack])
def psnps(ld_proxies: pl.DataFrame, snp_scores: pl.DataFrame, signal: SignalCutoff, size: SetSize) -> pl.DataFrame:
    """One row per rule and proxy chosen for the reference track's signal."""
    scored = snp_sets.with_scores(ld_proxies, snp_scores)
    return snp_sets.best_set(scored, "reference_signal", signal.min_signal, size.top_n)


@file_asset(partitions_def=tissues, follows=esnps)
def snp_exports(gsnps: pl.DataFrame, esnps: pl.DataFrame, psnps: pl.DataFrame | None, owner: Owner) -> dict[str, bytes]:
    """Each SNP set as BED, under both rules."""
    sets = {"gSNPs": gsnps, "eSNPs": esnps, "pSNPs": psnps}
    files = (tracks.snp_tracks(snps, owner.name, name) for name, snps in sets.items() if snps is not None)
    return {path: content for part in files for path, content in part.items()}
