"""Where the two papers meet: from a GWAS hit, through enhancers and contacts, to genes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from enhancer_assets.assets.declaration import table_asset, tissues
from enhancer_assets.assets.files import CellTypeTracks, FastaFiles, TissueTracks
from enhancer_assets.assets.resources import Scope, StudyResource
from enhancer_assets.assets.settings import CountedCellLines
from enhancer_assets.assets.tissue_models import read_evidence
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.storage.schemas import variants as tables
from enhancer_assets.tissues.tissue_model import TissueModel
from enhancer_assets.variants import changes, effects, loci, snp_sets, targets
from enhancer_assets.variants.contact_evidence import ContactEvidence


@table_asset(tables.AlleleMotifs, partitions_def=tissues, needs=[FastaFiles])
def allele_motifs(ld_proxies: pl.DataFrame, motifs: pl.DataFrame, fasta: FastaFiles) -> pl.DataFrame:
    """One row per proxy whose reference allele is the FASTA's, with the motifs that it gains or loses."""
    return effects.motif_changes(effects.oriented_snps(ld_proxies), fasta.read(), motifs)


@table_asset(tables.AlleleContacts, partitions_def=tissues)
def allele_contacts(
    ld_proxies: pl.DataFrame,
    contact_model: dict[str, ModelFile],
    enhancers: pl.DataFrame,
    enhancer_sequences: pl.DataFrame,
    enhancer_signal: pl.DataFrame | None,
    enhancer_pairs: pl.DataFrame,
) -> pl.DataFrame:
    """One row per cell line and proxy in a looped enhancer: the contact that its other allele changes most."""
    snps = effects.oriented_snps(ld_proxies)
    return effects.contact_changes_by_cell_line(
        snps, contact_model, enhancers, enhancer_sequences, enhancer_signal, enhancer_pairs
    )


@table_asset(tables.VariantTargets, partitions_def=tissues)
def variant_targets(
    ld_proxies: pl.DataFrame,
    snp_scores: pl.DataFrame,
    genes: pl.DataFrame,
    enhancers: pl.DataFrame | None,
    contacts: pl.DataFrame | None,
    contact_network: pl.DataFrame | None,
    hub_enhancers: pl.DataFrame | None,
    snp_dnase: pl.DataFrame | None,
    gene_expression: pl.DataFrame | None,
    allele_motifs: pl.DataFrame | None,
    allele_contacts: pl.DataFrame | None,
    counted: CountedCellLines,
) -> pl.DataFrame:
    """One row per GWAS hit, candidate variant and candidate gene, ranked, with each piece of evidence."""
    evidence = None
    if enhancers is not None and contacts is not None and contact_network is not None and hub_enhancers is not None:
        evidence = ContactEvidence(enhancers, contacts, contact_network, hub_enhancers, counted.cell_lines)
    scored = snp_sets.with_scores(ld_proxies, snp_scores)
    ranked = targets.rank_targets(scored, genes, evidence, snp_dnase, gene_expression)
    return targets.with_allele_effects(ranked, allele_motifs, allele_contacts, counted.cell_lines)


@table_asset(tables.LocusSignal, partitions_def=tissues)
def locus_signal(
    gwas_seeds: pl.DataFrame,
    ld_proxies: pl.DataFrame,
    tissue_model: ModelFile,
    tissue_tracks: TissueTracks,
    cell_type_tracks: CellTypeTracks,
    fasta: FastaFiles,
) -> pl.DataFrame:
    """One row per top GWAS hit, track and 1 kb window around it, for the report's locus plots."""
    evidence = read_evidence(tissue_tracks, cell_type_tracks, fasta)
    return loci.locus_signal(gwas_seeds, ld_proxies, TissueModel.load(tissue_model), evidence)


@dataclass(frozen=True)
class LastChanges(StudyResource):
    """The table that `gwas_changes` last gave, if it is still there."""

    read: Callable[[], pl.DataFrame | None]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        records, task = scope.records, f"gwas_changes/{scope.owner}"
        return cls(lambda: records.load(task) if (record := records.get(task)) and records.is_intact(record) else None)

    @classmethod
    def made_from(cls, scope: Scope) -> dict[str, Any]:
        return {}


@table_asset(tables.GwasChanges, partitions_def=tissues)
def gwas_changes(
    gwas_seeds: pl.DataFrame, esnps: pl.DataFrame, variant_targets: pl.DataFrame | None, previous: LastChanges
) -> pl.DataFrame:
    """One row per seed, eSNP and first-ranked gene: whether it came, went or stayed when they last changed."""
    return changes.since(changes.findings(gwas_seeds, esnps, variant_targets), previous.read())
