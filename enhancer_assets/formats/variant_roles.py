"""The roles of columns in hits, LD tables and lists of samples, and the names that headers give them."""

from enhancer_assets.formats.roles import CHROM, END, START, Role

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

TABLE: dict[str, tuple[Role, ...]] = {"GWAS hits": HITS, "LD tables": LD_PAIRS, "Samples": SAMPLES}
