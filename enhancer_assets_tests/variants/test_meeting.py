"""Hits meet panels and LD tables on position and alleles, whatever each calls the variant."""

import numpy as np
import pgenlib
import pyarrow
import pytest

from enhancer_assets.errors import InputError
from enhancer_assets_tests.variants.studies import HitsStudy

CALLS = "0|0 0|1 1|1 1|0 0|0 1|1 0|0"
UNLINKED = "0|0 0|0 0|0 0|1 0|1 0|0 0|0"
# The site at 1200 has three alleles. Its commonest, the last, follows the other sites, and neither other allele does.
SITES = [
    ("1 1000 rs1 A G", CALLS),
    ("1 1200 rs2 A C,T", "2|2 2|1 0|1 0|2 2|2 1|1 2|2"),
    ("1 1400 rs3;rs33 A T", CALLS),
]


def write_vcf(folder, sites, kind="GT"):
    header = (
        "##fileformat=VCFv4.2\n##contig=<ID=1>\n"
        f'##FORMAT=<ID={kind},Number={"1,Type=String" if kind == "GT" else "A,Type=Float"},Description="">\n'
    )
    lines = ["#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b c d e f g"]
    lines += [f"{site} . . . {kind} {calls}" for site, calls in sites]
    (folder / "p.vcf").write_text(header + "\n".join(lines).replace(" ", "\t") + "\n")
    return "p.vcf"


def write_pgen(folder, sites, ending=""):
    with pgenlib.PgenWriter(bytes(folder / "p.pgen"), 7, len(sites), False, 3, hardcall_phase_present=True) as writer:
        for site, calls in sites:
            alleles = np.array(calls.replace("|", " ").split(), np.int32)
            writer.append_alleles(alleles, all_phased=True, allele_ct=2 + site.count(","))
    listed = "".join(f"{site}\n" for site in ["#CHROM POS ID REF ALT", *dict(sites)]).replace(" ", "\t").encode()
    (folder / f"p.pvar{ending}").write_bytes(pyarrow.compress(listed, "zstd", asbytes=True) if ending else listed)
    (folder / "p.psam").write_text("#IID\n" + "\n".join("abcdefg") + "\n")
    return "p.pgen"


def write_table(folder, *lines):
    (folder / "table").write_text("\n".join(lines).replace(" ", "\t") + "\n")
    return "table"


PANELS = pytest.mark.parametrize("write", [write_vcf, write_pgen, lambda *given: write_pgen(*given, ".zst")])


@PANELS
def test_a_site_with_several_alleles_counts_its_commonest(tmp_path, write):
    links = HitsStudy(tmp_path, "rs1\n", write(tmp_path, SITES)).links()
    assert links == pytest.approx({("rs1", "rs2"): 1, ("rs1", "rs3"): 1})


@PANELS
@pytest.mark.parametrize(("hit", "seed"), [("rs3", "rs3"), ("rs33", "rs33"), ("rs33\nrs3\n1:1400:T:A", "rs33")])
def test_a_variant_answers_to_each_of_its_names(tmp_path, write, hit, seed):
    study = HitsStudy(tmp_path, f"{hit}\n", write(tmp_path, SITES))
    assert set(study.links()) == {(seed, "rs1"), (seed, "rs2")} and study.seeds()["panel_id"].to_list() == ["rs3"]


@PANELS
@pytest.mark.parametrize(
    ("hit", "proxies"),
    [("rs1", ["rs2"]), ("1:1000:G:A", ["rs2"]), ("1:1000:T:C", ["rs2"]), ("1:1000:A:C", ["rs4"]), ("1:1000:A:T", [])],
)
def test_alleles_choose_among_the_records_of_one_site(tmp_path, write, hit, proxies):
    sites = [("1 1000 rs1 A C", UNLINKED), SITES[0], ("1 1200 rs2 A T", CALLS), ("1 1300 rs4 A T", UNLINKED)]
    study = HitsStudy(tmp_path, f"{hit}\n", write(tmp_path, sites))
    assert [proxy for _, proxy in study.links()] == proxies and study.seeds()["panel_id"].count() == len(proxies)


def test_a_merged_rsid_is_found_by_its_current_one(tmp_path):
    hits = "DISEASE/TRAIT\tCHR_ID\tCHR_POS\tSNPS\tMERGED\tSNP_ID_CURRENT\nT\t\t\trs800\t1\t1\nT\t\t\trs3\t0\t3\n"
    study = HitsStudy(tmp_path, hits, write_vcf(tmp_path, SITES))
    assert study.seeds().select("seed", "pos", "aliases", "panel_id").row(0) == ("rs800", 1000, "rs1", "rs1")
    assert set(study.links()) == {("rs800", "rs2"), ("rs800", "rs3"), ("rs3", "rs2"), ("rs3", "rs800")}


def test_imputed_dosages_give_their_own_correlation(tmp_path):
    one, other = [0.1, 0.9, 1.6, 1.2, 0.4, 2, 0.3], [0.4, 0.6, 1.9, 1.4, 0, 1.4]
    sites = [("1 1000 rs1 A G", " ".join(map(str, one))), ("1 1200 rs2 A G", " ".join(map(str, [*other, "."])))]
    links = HitsStudy(tmp_path, "rs1\n", write_vcf(tmp_path, sites, "DS")).links()
    assert links == pytest.approx({("rs1", "rs2"): np.corrcoef(one[:6], other)[0, 1] ** 2})
    with pytest.raises(InputError, match=r"^p\.vcf: .* neither genotypes"):
        HitsStudy(tmp_path, "rs1\n", write_vcf(tmp_path, sites, "XY")).links()


def test_the_ends_of_x_are_on_x(tmp_path):
    panel = write_pgen(tmp_path, [("PAR1 1000 rs1 A G", CALLS), ("X 1200 rs2 A G", CALLS)])
    assert HitsStudy(tmp_path, "rs1\n", panel).proxies().select("proxy", "chrom").rows() == [
        ("rs1", "chrX"),
        ("rs2", "chrX"),
    ]


def test_a_truncated_zstandard_file_is_an_error(tmp_path):
    panel, listed = write_pgen(tmp_path, SITES, ".zst"), tmp_path / "p.pvar.zst"
    listed.write_bytes(listed.read_bytes()[:-9])
    with pytest.raises(InputError, match="truncated"):
        HitsStudy(tmp_path, "rs1\n", panel)


# Each gives the variant at 1000 two proxies: at 900 with r² of 0.81, and at 1500 with 0.49.
TABLES = {
    "plink": [
        "CHR_A BP_A SNP_A CHR_B BP_B SNP_B R2",
        "1 900 1:900:A:C 1 1000 1:1000:A:G 0.81",
        "1 1000 1:1000:A:G 1 1500 1:1500:A:T 0.49",
        "1 1000 1:1000:A:C 1 1700 1:1700:A:T 0.9",
    ],
    "plink 2": [
        "#CHROM_A POS_A ID_A CHROM_B POS_B ID_B UNPHASED_R2",
        "1 900 . 1 1000 . 0.81",
        "1 1000 . 1 1500 . 0.49",
    ],
    "plink's r": ["CHR_A BP_A SNP_A CHR_B BP_B SNP_B R", "1 900 rs2 1 1000 rs1 -0.9", "1 1000 rs1 1 1500 rs3 0.7"],
    "vcftools": ["CHR POS1 POS2 N_INDV R^2", "1 900 1000 50 0.81", "1 1000 1500 50 0.49"],
    "topld": [
        "CHROM POS1(gb38) POS2(gb38) R2 rsID1 rsID2 REF1 REF2 ALT1 ALT2",
        "1 1000 900 0.81 rs1 rs2 A A G C",
        "1 1000 1500 0.49 rs1 rs3 A A G T",
    ],
    "haploreg": [
        "chr pos_hg38 r2 D' is_query_snp rsID ref alt query_snp_rsid",
        "1 900 0.81 1 0 rs2 A C rs1",
        "1 1000 1 1 1 rs1 A G rs1",
        "1 1500 0.49 1 0 rs3 A T rs1",
    ],
    "ldproxy, joined": [
        "RS_Number Coord Alleles Distance R2",
        "rs8 chr1:2000 (A/C) 0 1.0",
        "rs9 chr1:2100 (-/C) 100 0.9",
        "RS_Number Coord Alleles Distance R2",
        "rs1 chr1:1000 (A/G) 0 1.0",
        "rs2 chr1:900 (A/C) -100 0.81",
        ". chr1:1500 (A/T) 500 0.49",
    ],
}


@pytest.mark.parametrize("hit", ["1:1000:G:A", "rs1 1 1000 G A"])
@pytest.mark.parametrize("table", TABLES)
def test_every_table_gives_the_hit_its_own_proxies(tmp_path, table, hit):
    hits = "SNP CHR BP A1 A2\n" * (" " in hit) + f"{hit}\n"
    study = HitsStudy(tmp_path, hits, write_table(tmp_path, *TABLES[table]), assembly="hg38")
    assert dict(study.proxies().select("pos", "r2").rows()) == pytest.approx({900: 0.81, 1000: 1, 1500: 0.49})
    assert study.verdict() == (True, "1 seeds, 0 of them with no position; the LD panel holds 1")


def test_a_hit_that_is_only_anothers_proxy_is_placed_but_not_held(tmp_path):
    study = HitsStudy(tmp_path, "rs1\nrs2\nrs8\n", write_table(tmp_path, *TABLES["ldproxy, joined"]))
    assert study.seeds().select("pos", "panel_id").rows() == [(900, None), (1000, "rs1"), (2000, "rs8")]
    assert set(study.links()) == {("rs1", "rs2"), ("rs1", "chr1:1500"), ("rs8", "rs9")}


def test_a_query_with_no_row_of_its_own_is_found_by_name(tmp_path):
    table = write_table(tmp_path, "SNP Proxy Distance RSquared Chromosome Coordinate", "rs1 rs2 100 0.8 chr1 900")
    assert HitsStudy(tmp_path, "rs1 1 1000\n", table).links() == {("rs1", "rs2"): 0.8}


def test_two_sources_give_a_variant_one_row(tmp_path):
    sources = [write_table(tmp_path, TABLES["plink"][0], "1 1000 . 1 1400 1:1400:T:A 0.5"), write_vcf(tmp_path, SITES)]
    assert HitsStudy(tmp_path, "rs1\n", sources).links() == pytest.approx({("rs1", "rs2"): 1, ("rs1", "rs3"): 1})


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (TABLES["topld"], r"`POS2\(gb38\)` says hg38"),
        (["SNP1,SNP2,Uniq_ID_1,Uniq_ID_2,R2", "900,1000,900:A:C,1000:A:G,0.8"], "does not say where the proxies lie"),
        (["rsID chr pos r2", "rs2 1 900 0.8"], "which variant each row is a proxy of"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(tmp_path, lines, said):
    with pytest.raises(InputError, match=said):
        HitsStudy(tmp_path, "rs1\n", write_table(tmp_path, *lines))
