"""What a column can stand for, and the names that headers give it. `docs/columns.md` is written from this table."""

from typing import NamedTuple


class Role(NamedTuple):
    name: str  # as `columns` spells it in a study
    meaning: str
    # Separated by spaces, the most trusted first. Case and punctuation do not count, and a final * is any ending.
    headers: str


CHROM = Role(
    "chrom",
    "The chromosome",
    "chrom chr chromosome seqnames seqname CHR_ID chromosome_name Chromosome/scaffold_name contig",
)
START = Role("start", "The interval's start", "chromStart start txStart Gene_start_(bp) start_position gene_start")
END = Role("end", "The interval's end", "chromEnd end stop txEnd Gene_end_(bp) end_position gene_end")
INTERVAL = (
    CHROM,
    START,
    END,
    Role("locus", "The whole interval, as `chr1:100-200`", "locus region coordinates"),
    Role("width", "Its length, which shows whether starts count from 0 or 1", "width length"),
)
NAME = Role("name", "The region's name", "name id PeakID*")

REGIONS = (*INTERVAL, NAME)
PEAKS = (
    *REGIONS,
    Role(
        "value",
        "The height of the signal",
        "signalValue signal fold_enrichment value dataValue Normalized_Tag_Count Peak_Score max_signal",
    ),
    Role("area", "The signal summed over the peak, which is divided by its width", "total_signal AUC"),
)
LOOPS = (
    Role(
        "chrom1",
        "The first anchor's chromosome",
        "chrom1 chr1 chromosome1 seqnames1 chrA chromA chrI BIN1_CHR bait_chr",
    ),
    Role("start1", "Its start", "start1 x1 s1 startA startI BIN1_START bait_start"),
    Role("end1", "Its end", "end1 x2 e1 stop1 endA endI BIN1_END bait_end"),
    Role(
        "chrom2",
        "The second anchor's chromosome",
        "chrom2 chr2 chromosome2 seqnames2 chrB chromB chrJ BIN2_CHROMOSOME BIN2_CHR otherEnd_chr oeChr",
    ),
    Role("start2", "Its start", "start2 y1 s2 startB startJ BIN2_START otherEnd_start oeStart"),
    Role("end2", "Its end", "end2 y2 e2 stop2 endB endJ BIN2_END otherEnd_end oeEnd"),
    Role("anchor1", "The whole first anchor, as `chr1:100-200` or `chr1_100_200`", "anchor1 Peak1 iva"),
    Role("anchor2", "The whole second anchor", "anchor2 Peak2 ivb"),
    Role("middle1", "The middle of the first anchor's bin", "fragmentMid1 mid1"),
    Role("middle2", "The middle of the second anchor's bin", "fragmentMid2 mid2"),
    Role(
        "count",
        "The reads that support the loop, for `min_count`",
        "cc cAB count counts PETs PET_count PET observed o contactCount IAB rab N_reads Interaction_Reads ipet*",
    ),
    Role(
        "q",
        "Its q-value, for `max_q`. Under a name with `log10` in it, -log10 q",
        # Of HiCCUPS's four local FDRs, the donut's is the one that defines a loop.
        "fdrDonut la_exp.donut.qval Q-Value_Bias qvalue qvalues qval q FDR FDR(Benjamini* padj p.adjust p.adjusted "
        "adj.P adj.P.Val adj_pvalue -log10(qvalue) -log10(qval) -log10(q) -log10(FDR) neg_log10_qvalue neg_log10_q "
        "neg_log10_FDR minus_log10_qvalue minus_log10_q minus_log10_FDR",
    ),
    Role("score", "Its strength, for `min_score`", "coaccess score"),
)
GENES = (
    *INTERVAL,
    Role("strand", "`+` or `-`; or 1 or -1", "strand gene_strand"),
    Role("tss", "The transcription start, 1-based, where there is no interval", "TSS Transcription_start_site*"),
    Role(
        "gene",
        "The gene's symbol",
        "gene_name gene_symbol symbol hgnc_symbol mgi_symbol external_gene_name name2 gene name",
    ),
    Role("gene_id", "Its id", "gene_id Gene_stable_ID ensembl_gene_id Ensembl_ID ENSGID ensg"),
    Role("gene_type", "Its kind, such as `protein_coding`", "gene_type gene_biotype biotype type"),
)
EXPRESSION = (Role("gene", "An Ensembl id or a symbol", "gene_id gene symbol name"),)
VISTA = (
    Role("element", "VISTA's id, such as `hs1`", "vista_id"),
    Role("locus", "The element, 1-based. `coordinate_<assembly>` comes first, for the study's assembly", "coord"),
    Role("assembly", "The assembly of `coord`", "assembly"),
    Role("verdict", "`positive` or `negative`", "curation_status"),
    Role("tissues", "Where it is active, separated by `;`", "tissue"),
)
EXPERIMENTS = (
    Role("peaks", "The peak file", "peaks File_download_URL"),
    Role("target", "The factor or mark", "target Experiment_target"),
    Role("cell_type", "The cell type", "cell_type cell_line Biosample_term_name"),
    Role("signal", "A bigWig", "signal"),
    Role("assembly", "The files' assembly", "File_assembly assembly"),
    Role("md5", "The peak file's checksum", "md5sum"),
    Role("experiment", "ENCODE's experiment", "Experiment_accession File_accession"),
    Role("file_format", "ENCODE's file format", "File_format"),
    Role("output_type", "ENCODE's kind of peaks", "Output_type"),
    Role("status", "Whether ENCODE has released the file", "File_Status"),
)

POSITION = Role(
    "pos", "The position, 1-based", "pos BP position base_pair_location CHR_POS ps coordinate location GENPOS"
)
POSITION_A = Role("pos_a", "Its position, 1-based", "BP_A POS_A POS1 BP1")
POSITION_B = Role("pos_b", "Its position, alone or as `chr1:1000`", "BP_B POS_B POS2 BP2 Coord coordinate pos position")

HITS = (
    Role("rsid", "The variant's rsID", "rsid rsids SNPS rs RS_Number dbSNP hm_rsid lead_rsid"),
    Role(
        "variant",
        "Any name of the variant: an rsID, an id such as `1:1000:G:A`, or an array's own",
        "SNP variant_id variant MarkerName MarkerID marker SNPID hm_variant_id lead_SNP lead_variant index_SNP ID",
    ),
    Role("current_rsid", "The rsID that an older one was merged into", "SNP_ID_CURRENT"),
    CHROM,
    POSITION,
    START,
    END,
    Role(
        "ref",
        "One allele; their order is not trusted",
        "REF other_allele NEA non_effect_allele ALLELE0 Allele2 A2 alleleA",
    ),
    Role("alt", "The other allele", "ALT effect_allele EA Allele1 A1 alleleB"),
    Role(
        "p",
        "The P-value",
        "P-value P pval P_BOLT_LMM P_BOLT_LMM_INF P_LINREG p_wald p_lrt p_score frequentist_add_pvalue pval_meta "
        "all_inv_var_meta_p P_meta meta_P P_combined",
    ),
    Role(
        "log10_p",
        "The P-value's logarithm to base 10, of either sign",
        "neg_log_10_p_value LOG10P NEG_LOG10_P mlogp MLOG10P PVALUE_MLOG log(P) LP minus_log10_p neglog10_pval "
        "neglog10_pval_meta_hq neglog10_pval_meta",
    ),
    Role("trait", "The trait", "DISEASE/TRAIT trait phenotype disease MAPPED_TRAIT trait_name pheno outcome"),
    Role("test", "The term that the row tests, in PLINK's and REGENIE's results", "TEST"),
)

LD_PAIRS = (
    Role(
        "id_a",
        "The name of the first variant, or of the query",
        "SNP_A ID_A rsID1 query_snp query_snp_rsid SNP1 SNP seed",
    ),
    Role("chrom_a", "Its chromosome", "CHR_A CHROM_A CHR1 CHROM1"),
    POSITION_A,
    Role("ref_a", "One of its alleles", "REF_A REF1 MAJ_A"),
    Role("alt_a", "The other", "ALT_A ALT1_A ALT1 NONMAJ_A"),
    Role("id_b", "The name of the second variant, or of the proxy", "SNP_B ID_B rsID2 Proxy RS_Number rsID SNP2"),
    Role("chrom_b", "Its chromosome", f"CHR_B CHROM_B CHR2 CHROM2 {CHROM.headers}"),
    POSITION_B,
    Role("ref_b", "One of its alleles", "REF_B REF2 MAJ_B ref"),
    Role("alt_b", "The other", "ALT_B ALT1_B ALT2 NONMAJ_B alt"),
    Role("alleles_b", "Both of its alleles, as `(G/A)`", "Alleles"),
    Role("distance", "Its position minus the query's, in LDproxy's tables", "Distance"),
    Role("r2", "The squared correlation", "R2 RSquared UNPHASED_R2 PHASED_R2"),
    Role("r", "The correlation, which is squared", "R UNPHASED_R PHASED_R"),
)

SAMPLES = (Role("sample", "The sample's id in the genotypes", "sample sample_id sample_name individual_id IID"),)

TABLE: dict[str, tuple[Role, ...]] = {
    "Loops": LOOPS,
    "Enhancers and other regions": REGIONS,
    "Peaks and bedGraphs": PEAKS,
    "Genes": GENES,
    "Expression": EXPRESSION,
    "VISTA's table": VISTA,
    "Experiments": EXPERIMENTS,
    "GWAS hits": HITS,
    "LD tables": LD_PAIRS,
    "Samples": SAMPLES,
}
