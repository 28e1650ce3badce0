"""Where the two papers meet: from a GWAS hit, through enhancers and contacts, to genes."""

from typing import Annotated

import polars as pl

from enhancer_assets.assets.keys import NeededFasta
from enhancer_assets.assets.snp_sets import ScoredProxies
from enhancer_assets.assets.steps import TISSUE, From, Group, Key
from enhancer_assets.assets.tissue_models import Evidence
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.storage.schemas import variants as tables
from enhancer_assets.tissues.tissue_model import TissueModel
from enhancer_assets.variants import changes, effects, loci, targets
from enhancer_assets.variants.contact_evidence import ContactEvidence

group = Group("variants_3_targets")
_Counted = Annotated[list[str], Key("tissues.{tissue}.cell_lines")]


@group.asset(tables.AlleleMotifs, by=TISSUE)
def allele_motifs(ld_proxies: pl.DataFrame, motifs: pl.DataFrame, fasta: NeededFasta) -> pl.DataFrame:
    """One row per proxy whose reference allele is the FASTA's, with the motifs that it gains or loses."""
    return effects.motif_changes(effects.oriented_snps(ld_proxies), fasta, motifs)


@group.asset(tables.AlleleContacts, by=TISSUE)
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


def _contact_evidence(
    enhancers: pl.DataFrame | None,
    contacts: pl.DataFrame | None,
    contact_network: pl.DataFrame | None,
    hub_enhancers: pl.DataFrame | None,
    counted: _Counted,
) -> ContactEvidence | None:
    if enhancers is None or contacts is None or contact_network is None or hub_enhancers is None:
        return None
    return ContactEvidence(enhancers, contacts, contact_network, hub_enhancers, counted)


def _first_ranked(table: pl.DataFrame) -> dict[str, int]:
    first = table.filter(rank=1)
    return {
        "loci with a target": first.height,
        "targets beyond the nearest gene": first.filter(~pl.col("is_nearest")).height,
    }


@group.asset(tables.VariantTargets, by=TISSUE, headline=_first_ranked)
def variant_targets(
    scored: ScoredProxies,
    genes: pl.DataFrame,
    evidence: Annotated[ContactEvidence | None, From(_contact_evidence)],
    snp_dnase: pl.DataFrame | None,
    gene_expression: pl.DataFrame | None,
    allele_motifs: pl.DataFrame | None,
    allele_contacts: pl.DataFrame | None,
    counted: _Counted,
) -> pl.DataFrame:
    """One row per GWAS hit, candidate variant and candidate gene, ranked, with each piece of evidence."""
    ranked = targets.rank_targets(scored, genes, evidence, snp_dnase, gene_expression)
    return targets.with_allele_effects(ranked, allele_motifs, allele_contacts, counted)


@group.asset(tables.LocusSignal, by=TISSUE)
def locus_signal(
    gwas_seeds: pl.DataFrame, ld_proxies: pl.DataFrame, tissue_model: ModelFile, evidence: Evidence
) -> pl.DataFrame:
    """One row per top GWAS hit, track and 1 kb window around it, for the report's locus plots."""
    return loci.locus_signal(gwas_seeds, ld_proxies, TissueModel.load(tissue_model), evidence)


def _change_counts(table: pl.DataFrame) -> dict[str, int]:
    return {
        f"findings that {change}": count for change in ("came", "went") if (count := table.filter(change=change).height)
    }


@group.asset(tables.GwasChanges, by=TISSUE, headline=_change_counts)
def gwas_changes(
    gwas_seeds: pl.DataFrame, esnps: pl.DataFrame, variant_targets: pl.DataFrame | None, previous: pl.DataFrame | None
) -> pl.DataFrame:
    """One row per seed, eSNP and first-ranked gene: whether it came, went or stayed when they last changed."""
    return changes.since(changes.findings(gwas_seeds, esnps, variant_targets), previous)
