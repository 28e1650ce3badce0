"""The tables of the GWAS analyses."""

from typing import Any

import dataframely as dy

from enhancer_assets.storage.schemas.columns import (
    Interval,
    Snp,
    Tested,
    choice,
    enhancer_id,
    flag,
    numbers,
    real,
    share,
    text,
    whole,
)


def _seed(**rules: Any) -> Any:
    return text("The GWAS hit", **rules)


def _snp_set(description: str = "The SNP set") -> Any:
    return choice(description, "gSNP", "eSNP", "pSNP")


class Alleles(dy.Schema):
    ref = text("The FASTA's base; null without a FASTA, or unless it is one of two single-base alleles", nullable=True)
    alt = text("The other allele", nullable=True)


class Gene(dy.Schema):
    gene_id = text("The gene's id")
    gene = text("Its symbol")


class GeneEvidence(Gene):
    distance = whole("Bases from the variant to the gene's transcription start", min=0)
    correlation = real(
        "Pearson's r of DNase at the variant with the gene's expression; null if either is flat", nullable=True
    )


class GwasSeeds(dy.Schema):
    seed = _seed(primary_key=True)
    chrom = text("Chromosome; null if the hit could not be placed", nullable=True)
    pos = whole("Position, 1-based", nullable=True)
    p_value = real("Its lowest P-value", nullable=True)
    traits = text("The selected traits that it is reported for")
    source = text("The file that lists it")
    line = whole("Its line there")
    allele1 = text("One of its alleles, where its file gives both", nullable=True)
    allele2 = text("The other; they are in no particular order", nullable=True)
    aliases = text("Its other names in the hits and the LD panel, joined by `;`", nullable=True)
    panel_id = text("Its name in the LD panel; null if the panel does not hold it", nullable=True)


class LdProxies(Alleles):
    seed = _seed(primary_key=True)
    proxy = text("A variant in LD with it; every seed is its own proxy", primary_key=True)
    chrom = text("Chromosome")
    pos = whole("The proxy's position, 1-based", min=1)
    r2 = share("Squared correlation of their dosages")


class SnpScores(Snp):
    probability = share("That the 1 kb around it is an enhancer of the tissue")
    reference_signal = real("The reference track's mean over that 1 kb", nullable=True)


class SnpSet(Snp):
    rule = choice("How the set is chosen", "best_per_seed", "top_n")
    seed = _seed()
    r2 = share("LD with that hit")
    score = real("Enhancer probability; for pSNPs, the reference track's signal")


class SeedDistanceTest(Tested):
    high_scoring = whole("Proxies that reach `gwas.min_probability`")
    others = whole("The other proxies")
    loci = whole("Separate loci with both kinds, each of which counts once in `p_value`")
    high_median_distance = real("The former's median distance from their seed", nullable=True)
    other_median_distance = real("The latter's", nullable=True)
    paper_p_value = share("The paper's rank-sum test, which takes proxies to be independent", nullable=True)


class SetContrast(dy.Schema):
    snp_set = _snp_set()
    against = _snp_set("The set that it is compared with")


class MotifEnrichment(SetContrast, Tested):
    flank = whole("Bases around each SNP")
    motif_id = text("The motif", nullable=True)
    tf = text("Its transcription factor", nullable=True)
    family = text("The factor's family", nullable=True)
    sequences = whole("Separate, GC-matched flanks of each set")
    with_site = whole("Those of the first set that hold a site", nullable=True)
    background_with_site = whole("Those of the second", nullable=True)
    q_value = share("BH adjustment over the motifs", nullable=True)


class MotifFamilies(SetContrast):
    flank = whole("Bases around each SNP")
    family = text("A family of transcription factors")
    motifs = whole("Its motifs")
    enriched = whole("Those with q at most 0.05")
    best_tf = text("The factor with the lowest P-value")
    p_value = share("That P-value")
    q_value = share("Its q-value")


class GeneExpression(dy.Schema):
    key = text("The table's own id or symbol")
    gene_id = text("The gene that it names; null if there is none", nullable=True)
    expression = numbers("Its values in the cell types of `expression.dnase`, sorted by name")


class SnpDnase(dy.Schema):
    snp = text("The variant", primary_key=True)
    dnase = numbers("Its 1 kb signal over each track's mean, in the cell types of `expression.dnase`, sorted by name")


class SnpGenes(Snp, GeneEvidence):
    pass


class ExpressionTests(SetContrast, Tested):
    measure = choice("The first set is tested for a higher, or a shorter", "correlation", "promoter_distance")
    genes = whole("Genes with a value for both sets")
    median = real("The first set's median", nullable=True)
    against_median = real("The second's", nullable=True)


class UniqueGenes(Gene):
    snp_set = _snp_set("The only set with a SNP nearest to it")


class DiseaseEnrichment(Tested):
    snp_set = _snp_set()
    term = text("The gene set; those that share no gene are tested but not listed", nullable=True)
    overlap = whole("Unique genes in the term", nullable=True)
    genes = text("Their symbols", nullable=True)
    set_genes = whole("Unique genes in the background")
    term_genes = whole("The term's genes in the background", nullable=True)
    background_genes = whole("The background: the study's genes that any term lists")
    q_value = share("BH adjustment over all terms", nullable=True)


class MotifChanges(Alleles):
    motifs_gained = text("Factors with a site only over the alternative allele", nullable=True)
    motifs_lost = text("Factors with a site only over the reference allele", nullable=True)


class AlleleMotifs(Snp, MotifChanges):
    pass


class AlleleContacts(dy.Schema):
    cell_line = text("The cell line whose model is asked")
    snp = text("The variant")
    enhancer_id = enhancer_id()
    partner = text("The looped enhancer whose contact changes most")
    reference_probability = share("That contact's probability with the reference allele")
    contact_change = real("What the alternative allele adds to it")


class VariantTargets(Snp, GeneEvidence, MotifChanges):
    seed = _seed()
    rank = whole("The rank of this variant and gene at the locus", min=1)
    variant_rank = whole("The variant's rank at the locus", min=1)
    gene_rank = whole("The gene's rank at the locus, by its best row", min=1)
    score = share("The variant's share of the locus times the gene's share of the variant; not calibrated")
    r2 = share("LD with the hit")
    enhancer_probability = share("That the variant lies in an enhancer of the tissue")
    enhancer_id = enhancer_id(nullable=True)
    is_hub = flag("Whether that enhancer is a hub in one of the tissue's `cell_lines`")
    hub_in = text("Every cell line in which it is a hub", nullable=True)
    direct_loop = flag("Whether a loop of the tissue's `cell_lines` joins the variant to the promoter")
    direct_loop_in = text("Every cell line with such a loop", nullable=True)
    via_contact = flag("Whether, in those cell lines, a contact of its enhancer is at or loops to the promoter")
    via_contact_in = text("Every cell line with such a path", nullable=True)
    is_nearest = flag("Whether this is the variant's nearest promoter")
    contact_change = real(
        "The largest change that the alternative allele makes to a contact's probability", nullable=True
    )
    contact_change_in = text("The cell line of that contact", nullable=True)


class GwasChanges(dy.Schema):
    kind = choice("The finding; a target gene is one that ranks first", "seed", "esnp", "target_gene")
    item = text("Its name")
    change = choice("Since the build before", "came", "went", "kept")


class LocusSignal(Interval):
    seed = _seed()
    track = text("A track, or `enhancer probability`")
    value = real("Its value in this 1 kb window")
