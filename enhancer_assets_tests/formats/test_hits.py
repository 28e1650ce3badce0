"""Hits as each tool writes them. In these fixtures, `|` stands for a tab."""

import math

import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.formats.bed import read_chrom_sizes
from enhancer_assets.genome.chromosomes import Genome

CATALOG = "DISEASE/TRAIT\tCHR_ID\tCHR_POS\tSNPS\tMERGED\tSNP_ID_CURRENT\tP-VALUE\tPVALUE_MLOG\n"
# A header, and a row for rs7 at chr2:5000, C or T, with P = 1e-9.
LAYOUTS = {
    "regenie": ("CHROM GENPOS ID ALLELE0 ALLELE1 A1FREQ TEST CHISQ LOG10P EXTRA", "2 5000 rs7 C T 0.1 ADD 37 9 NA"),
    "bolt": ("SNP CHR BP GENPOS ALLELE1 ALLELE0 P_LINREG P_BOLT_LMM_INF P_BOLT_LMM", "rs7 2 5000 0.4 T C 0.1 0.2 1E-9"),
    "gwas-ssf": (
        "chromosome base_pair_location effect_allele other_allele neg_log_10_p_value variant_id rsid",
        "2 5000 T C 9 2_5000_C_T rs7",
    ),
    "gemma": ("chr rs ps n_miss allele1 allele0 af p_wald p_lrt", "2 rs7 5000 0 T C 0.1 1.0e-09 0.5"),
    "saige": ("CHR POS MarkerID Allele1 Allele2 AC_Allele2 p.value p.value.NA", "2 5000 rs7 C T 40 1.0E-09 1E-30"),
    "metal": ("MarkerName Allele1 Allele2 Effect P-value Direction HetPVal", "rs7;2:5000 t c 0.3 1e-9 ++? 0.9"),
    "metal's log": ("Chromosome Position MarkerName Allele1 Allele2 log(P) logHetP", "2 5000 rs7 t c -9.00 -0.1"),
    "plink 2": ("#CHROM POS ID REF ALT A1 TEST OBS_CT P ERRCODE", "2 5000 rs7 C T C ADD 90 1e-09 ."),
    "plink 2's log": ("#CHROM POS ID REF ALT A1 OMITTED TEST NEG_LOG10_P", "2 5000 rs7 C T C T ADD 9"),
    "fastgwa": ("CHR SNP POS A1 A2 N AF1 P_noSPA P", "2 rs7 5000 T C 90 0.1 1e-30 1e-09"),
    "snptest": (
        "# Analysis: SNPTEST\nalternate_ids rsid chromosome position alleleA alleleB frequentist_add_pvalue comment",
        "--- rs7 02 5000 C T 1e-09 NA",
    ),
    "finngen": ("#chrom pos ref alt rsids nearest_genes pval mlogp", "2 5000 C T rs7,rs70 ABC 1e-09 9"),
    "pan-ukb": (
        "chr pos ref alt rsid neglog10_pval_heterogeneity neglog10_pval_meta neglog10_pval_EUR",
        "2 5000 C T rs7 0.1 9.000e+00 4",
    ),
    "an id beside an rsID": ("variant rsid p", "2:5000:C:T rs7 1e-9"),
}


def tabbed(*lines):
    return "".join(line.replace("|", "\t") + "\n" for line in lines)


def places(parsed):
    return parsed.table.select("snp", "chrom", "pos").rows()


@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tools_results_give_the_same_hit(read, layout, separator):
    parsed = read("hits", "\n".join(LAYOUTS[layout]).replace(" ", separator) + "\n")
    (hit,) = parsed.table.to_dicts()
    assert places(parsed) == [("rs7", "chr2", 5000)] and {hit["allele1"], hit["allele2"]} == {"C", "T"}
    assert (hit["p"], hit["neg_log10_p"]) == pytest.approx((1e-9, 9), rel=1e-9, abs=0) and not parsed.warnings


@pytest.mark.parametrize(
    ("written", "strength"),
    [
        ("3E-971", 971 - math.log10(3)),
        ("1.2 × 10−1", -math.log10(0.12)),
        ("5 x 10^-8", -math.log10(5e-8)),
        ("5×10⁻⁸*", -math.log10(5e-8)),
        ("10–12", 12),
        ("2,5E-3", -math.log10(0.0025)),
        ("0,01", 2),
        ("<2e-16", -math.log10(2e-16)),
        ("< 0.001", 3),
        ("0", math.inf),
    ],
)
def test_p_values_as_they_are_written(read, written, strength):
    table = read("hits", tabbed("SNP|P value", f"rs1|{written}", "rs2|NA")).table
    assert table["neg_log10_p"].to_list() == [pytest.approx(strength), None]
    assert table["p"].to_list() == [pytest.approx(10**-strength, rel=1e-9, abs=0), None]


def test_a_cell_that_is_no_p_value_is_reported_and_a_logarithm_is_not_taken_for_one(read):
    parsed = read("hits", tabbed("SNP|P", "rs1|1e-9", "rs2|see Table 2", "rs3|-1"))
    assert parsed.table["p"].to_list() == [1e-9, None, None] and "2 rows" in parsed.warnings[0]
    logged = tabbed("SNP|P", "rs1|22.5", "rs2|0")
    with pytest.raises(InputError, match=r'line 2: 22.5 .* log10_p = "P"'):
        read("hits", logged)
    assert read("hits", logged, columns={"log10_p": "P"}).table["neg_log10_p"].to_list() == [22.5, 0]


def test_the_study_names_any_column(read):
    content = tabbed("lead|where|at|P|P_mine|LOG10P", "rs1|2|700|0.5|1e-9|1", "rs2|2|800|0.5|NA|30")
    parsed = read("hits", content, columns={"chrom": "where", "pos": "at", "p": "P_mine"})
    assert parsed.table.select("snp", "pos", "p").rows() == [("rs1", 700, 1e-9), ("rs2", 800, None)]
    assert parsed.columns == {"variant": "lead", "chrom": "where", "pos": "at", "p": "P_mine"}


def test_a_covariates_row_is_not_the_variants(read):
    parsed = read("hits", " CHR SNP BP A1 TEST P\n 1 rs1 900 A ADD 0.7\n 1 rs1 900 A AGE 1e-40\n")
    assert parsed.table["p"].to_list() == [0.7] and parsed.counted == {"tests of a covariate": 1}


@pytest.mark.parametrize("header", ["", "variant_id\n"])
@pytest.mark.parametrize(
    "written", ["chr2_5000_C_T", "2:5000:C:T", "2:5000_C/T", "2-5000-C-T", "chr2_5000_C_T_b37", "chr2:5000:c:t"]
)
def test_an_id_gives_its_position_and_alleles(read, header, written):
    table = read("hits", f"{header}{written}\n").table
    assert table.select("snp", "chrom", "pos", "allele1", "allele2").rows() == [("chr2:5000", "chr2", 5000, "C", "T")]


@pytest.mark.parametrize(
    "content",
    [
        "SNP|Chr|Position (hg19)|P\nrs1|2|1,005,000|0.1",
        "SNP|Chr|pos_hg38|BP_GRCh37\nrs1|2|77|1005000",
        "SNP|Chr:Pos (b37)\nrs1|2:1,005,000",
        "rs1|2|1005000",
        "chr2|1004999|1005000|rs1",
        "Chr|Start|End|SNP\n2|1005000|1005000|rs1",
        "SNP|CHR|BP\nrs1|2.0E+00|1.005000E+06",
    ],
)
def test_positions_in_other_columns(read, content):
    assert places(read("hits", tabbed(content))) == [("rs1", "chr2", 1_005_000)]


@pytest.mark.parametrize("content", ["SNP|Chr|Position (GRCh38)\nrs1|1|5000", "variant_id\nchr1_5000_C_T_b38"])
def test_an_assembly_that_the_file_states_must_be_declared(read, content):
    with pytest.raises(InputError, match="says hg38, so it is not on hg19"):
        read("hits", tabbed(content))
    assert read("hits", tabbed(content), assembly="hg38").table["pos"].to_list() == [6000]


def test_lifting_turns_alleles_with_their_strand_and_reports_failures(read):
    content = tabbed("SNP", "2:10:A:C", "1:10:A:C", "2:1500000:A:C", "rs5;2:1500001")
    parsed = read("hits", content, assembly="old")
    assert parsed.table.select("pos", "allele1", "allele2").rows() == [
        (1_999_991, "T", "G"),
        (1010, "A", "C"),
        (None,) * 3,
    ]
    assert parsed.rejected.rows() == [(4, "does not lift from old")] and "first on line 5" in parsed.warnings[0]


@pytest.mark.parametrize("rounded", ["1.21E+06", "1E+06", "1.23457e+06"])
def test_a_position_that_a_spreadsheet_rounded_is_an_error(read, rounded):
    with pytest.raises(InputError, match=r"line 3: .* has lost its digits"):
        read("hits", tabbed("CHR|BP", "1|500", f"1|{rounded}"))
    assert read("hits", tabbed("CHR|BP", "1|1e+05")).table["pos"].to_list() == [100_000]


def test_positions_under_an_unknown_header_are_not_guessed(read):
    parsed = read("hits", tabbed("SNP|CHR|N", "rs1|2|5000"))
    assert places(parsed) == [("rs1", None, None)] and "pos = " in parsed.warnings[0]
    assert "chrom = " in read("hits", tabbed("SNP|LG|BP", "rs1|2|5000")).warnings[0]


@pytest.mark.parametrize(
    "content", ["chr1|100|900", "chr|begin|stop\n1|100|900", "chr|start|end|location\n1|100|900|intron"]
)
def test_intervals_to_score_are_not_taken_for_variants(read, content):
    assert read("regions_to_score", tabbed(content)).table.select("start", "end").rows() == [(100, 900)]


def test_toplds_bulk_table_is_read_once_its_columns_are_named(read):
    content = "chrom,SNP1,SNP2,Uniq_ID_1,Uniq_ID_2,R2\n2,900,1000,900:A:C,1000:A:G,0.8\n"
    table = read("ld", content, columns={"pos_a": "SNP1", "pos_b": "SNP2"}).table
    assert table.select("query_snp", "snp", "r2").rows() == [("chr2:900", "chr2:1000", 0.8)]


@pytest.mark.parametrize(
    ("name", "rows", "p_column"),
    [
        ("formats/bolt.txt.gz", 5000, "P_BOLT_LMM"),
        ("formats/regenie.txt.gz", 1000, "LOG10P"),
        ("formats/GWAS-SSF_harmonised.GCST90293086.h.tsv.gz", 999, "p_value"),
        ("formats/finngen_R9_sumstats.tsv.gz", 10, "pval"),
        ("formats/FINEMAP_v1.1.snp.gz", 15158, None),
        ("gwas/UKBB_SuSiE.hg19.tsv.gz", 39440, None),
    ],
)
def test_real_results_keep_every_row_with_its_position(read, reference, name, rows, p_column):
    genome = Genome.covering("hg19", read_chrom_sizes(reference / "data/genome/hg19.chrom.sizes"))
    parsed = read("hits", reference / "data" / name, genome)
    assert (parsed.table["pos"].count(), parsed.table["p"].count()) == (rows, rows if p_column else 0)
    assert parsed.columns.get("p", parsed.columns.get("log10_p")) == p_column


def test_several_rsids_are_aliases_only_at_one_position(read):
    assert read("hits", "rs1,rs2,rs3\n").table["snp"].to_list() == ["rs1", "rs2", "rs3"]
    table = read("hits", tabbed("ID|CHROM|POS", "rs3;rs33|1|700", "AX-12|1|800", "AX-13|NA|NA")).table
    assert table.select("snp", "aliases").rows() == [("rs3", "rs33"), ("chr1:800", "AX-12"), ("AX-13", "AX-13")]


def test_the_catalogs_hla_types_and_authors_positions_are_rejected_and_never_fatal(read):
    rows = [
        "T|1|700|rs9|1|4|2E-500|499.7",
        "T|||HLA-DQB1*02:01|0||1E-9|9",
        "T|||chr1:9000000|0||1E-9|9",
        "T|||chr1:800|0||1E-9|9",
    ]
    parsed = read("hits", CATALOG + tabbed(*rows), assembly="old")
    assert parsed.table.select("snp", "aliases", "pos").rows() == [("rs9", "rs4", 1700)]
    reasons = dict(parsed.rejected.rows())
    assert "no rsID" in reasons[3] and "authors' assembly" in reasons[4] and reasons[5] == reasons[4]
    with pytest.raises(InputError, match="unusable"):
        read("hits", CATALOG + tabbed(*rows[1:]))


def test_a_haplotypes_one_position_is_given_to_none_of_its_variants(read):
    assert places(read("hits", CATALOG + tabbed("T|1|700|rs6; rs7|0||1E-9|9"))) == [
        ("rs6", None, None),
        ("rs7", None, None),
    ]
