import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.formats.loops import ANCHORS
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets_tests.formats.conftest import GENOME

STRONG, WEAK = "chr1 1000 2000 chr1 9000 9500", "chr1 3000 4000 chr1 7000 7500"
STRONG_LOOP = ("chr1", 1000, 2000, "chr1", 9000, 9500)
WITH_Q = {
    "FitHiChIP": f"chr1 s1 e1 chr2 s2 e2 cc P-Value_Bias Q-Value_Bias\n{STRONG} 9 1e-9 1e-7\n{WEAK} 2 0.01 0.2\n",
    "old HiCCUPS": f"chr1 x1 x2 chr2 y1 y2 color o fdr_bl fdr_donut\n"
    f"{STRONG} 0,255,255 9 0.01 0.01\n{WEAK} 0,255,255 2 0.01 0.09\n",
    "new HiCCUPS": f"#chr1 x1 x2 chr2 y1 y2 name observed fdrDonut\n# juicer_tools version 1\n"
    f"{STRONG} . 9.0 1E-6\n{WEAK} . 2.0 0.09\n",
    "ChIA-PET2": "chr start end chr start end peakA peakB cA cB cAB -log10(1-PostProb) fdr\n"
    f"{STRONG} p1 p2 30 40 9 5.1 0.001\n{WEAK} p3 p4 30 40 2 0.1 0.4\n",
    "MAPS": "chr1 start1 end1 chr2 start2 end2 count expected fdr ClusterNegLog10P\n"
    f"{STRONG} 9 1.1 1e-5 7\n{WEAK} 2 1.1 0.3 7\n",
    "HiC-DC+": f"chrI startI endI chrJ startJ endJ D counts pvalue qvalue\n{STRONG} 8000 9 0 0\n{WEAK} 4000 2 0 0.3\n",
    "cooltools": "chrom1 start1 end1 chrom2 start2 end2 count la_exp.lowleft.qval la_exp.donut.qval\n"
    f"{STRONG} 9 0.01 0.01\n{WEAK} 2 0.01 0.08\n",
    "cLoops2": f"loopId chrA startA endA chrB startB endB PETs FDR\nl1 {STRONG} 9 0.0\nl2 {WEAK} 2 0.1\n",
    "cLoops": "loopId ES FDR iva ivb rab\n"
    "l1 4.5 0.0 chr1:1000-2000 chr1:9000-9500 9\nl2 4.5 0.1 chr1:3000-4000 chr1:7000-7500 2\n",
    "HOMER": "InteractionID PeakID(1) chr(1) start(1) end(1) strand(1) PeakID(2) chr(2) start(2) end(2) "
    "Interaction_Reads LogP FDR(Benjamini,_based_on_1e+06_total_tests)\n"
    "i1 chr1-1000 chr1 1000 2000 + chr1-9000 chr1 9000 9500 9 -40 0.00001\n"
    "i2 chr1-3000 chr1 3000 4000 + chr1-7000 chr1 7000 7500 2 -7 0.6\n",
    "GInteractions": "seqnames1 start1 end1 width1 strand1 seqnames2 start2 end2 width2 strand2 counts fdr\n"
    "chr1 1001 2000 1000 * chr1 9001 9500 500 * 9 0.01\nchr1 3001 4000 1000 * chr1 7001 7500 500 * 2 0.5\n",
    "an unknown caller": f"a b c d e f count -log10(qvalue)\n{STRONG} 9 8\n{WEAK} 2 0.5\n",
}
WITHOUT_COUNTS = {
    "Mustache": "BIN1_CHR BIN1_START BIN1_END BIN2_CHROMOSOME BIN2_START BIN2_END FDR DETECTION_SCALE\n"
    f"{STRONG} 0.001 2.1\n{WEAK} 0.09 3.2\n",
    "Chromosight": "chrom1 start1 end1 chrom2 start2 end2 bin1 bin2 kernel_id iteration score pvalue qvalue\n"
    f"{STRONG} 1 9 0 0 0.6 0.0001 0.001\n{WEAK} 3 7 0 0 0.4 0.01 0.2\n",
}
WITH_COUNTS = {
    "a count and a score": f"{STRONG} 9 0.9\n{WEAK} 2 0.8\n",
    "ChIA-PET2, untested": f"{STRONG} p1 p2 30 40 9\n{WEAK} p3 p4 30 40 2\n",
    "hichipper": f"{STRONG} . 9\n{WEAK} . 2\n",
    "ChIA-PET clusters": f"{STRONG} 9\n{WEAK} 2\n",
    "WashU pairwise": "chr1:1000-2000 chr1:9000-9500 9\nchr1:3000-4000 chr1:7000-7500 2\n",
    "WashU with commas": "chr1,1000,2000 chr1,9000,9500 9\nchr1,3000,4000 chr1,7000,7500 2\n",
    "WashU longrange": "chr1 1000 2000 chr1:9000-9500,9 1 .\nchr1 3000 4000 chr1:7000-7500,2 2 .\n",
    "UCSC interact": "".join(
        f"chr1 1000 9500 . 0 {n} . 0 {' '.join(a.split()[:3])} . . {' '.join(a.split()[3:])} . .\n"
        for a, n in ((STRONG, 9), (WEAK, 2))
    ),
}


@pytest.mark.parametrize("content", (WITH_Q | WITHOUT_COUNTS).values(), ids=WITH_Q | WITHOUT_COUNTS)
def test_a_q_value_is_cut_at_five_percent_unless_told(read, content):
    parsed = read("loops", content.replace(" ", "\t"))
    assert parsed.table.select(ANCHORS).rows() == [STRONG_LOOP]
    assert parsed.counted == {"q above 0.05": 1} and parsed.rejected.is_empty()
    assert read("loops", content, max_q=1).table.height == 2


@pytest.mark.parametrize("content", (WITH_Q | WITH_COUNTS).values(), ids=WITH_Q | WITH_COUNTS)
def test_min_count_finds_each_callers_counts(read, content):
    assert read("loops", content.replace(" ", "\t"), min_count=3, max_q=1).table.select(ANCHORS).rows() == [STRONG_LOOP]


def test_sip_has_no_q_value_to_cut_on(read):
    header = "chromosome1 x1 x2 chromosome2 y1 y2 color APScoreAvg ProbabilityofEnrichment"
    parsed = read("loops", f"{header}\n{STRONG} 0,0,0 3.2 0.98\n")
    assert parsed.table.select(ANCHORS).rows() == [STRONG_LOOP] and not parsed.warnings


@pytest.mark.parametrize("option", [{"min_count": 2}, {"max_q": 0.01}, {"min_score": 5}])
def test_a_cut_with_no_column_to_apply_to_is_an_error(read, option):
    with pytest.raises(InputError, match="is set, but"):
        read("loops", STRONG + "\n", **option)


def test_unusable_rows_are_listed_and_other_chromosomes_only_counted(read):
    faulty = {
        "chr1 1 9 chr2 1 9": "joins two chromosomes",
        "chrUn_1 1 9 chrUn_1 20 29": "on an unplaced contig or the mitochondrion",
        "chr1 9 1 chr1 20 29": "start is after end",
        "chr1 1 9 chr1 2999990 3000010": "overhangs the chromosome's end",
        "chr1 NA 9 chr1 20 29": "a coordinate is missing or not a whole number",
    }
    content = "\n".join([*[STRONG] * 5, *faulty, "chrX 1 9 chrX 20 29"]) + "\n"
    parsed = read("loops", content, Genome.covering("hg19", GENOME.lengths, ("1", "2")))
    assert sorted(parsed.rejected.rows()) == list(enumerate(faulty.values(), 6))
    assert list(parsed.counted.values()) == [1]


def test_a_file_that_loses_most_rows_is_an_error(read):
    with pytest.raises(InputError, match=r"2 of its 3 rows .* joins two chromosomes"):
        read("loops", STRONG + "\nchr1 1 9 chr2 1 9" * 2 + "\n")


def test_a_declared_assembly_is_lifted_and_failures_listed(read):
    parsed = read("loops", f"{STRONG}\nchr2 100 200 chr2 900 1000\nchr1 1 9 chr1 2500000 2500100\n", assembly="old")
    assert parsed.table.select(ANCHORS).rows() == [
        ("chr1", 2000, 3000, "chr1", 10000, 10500),
        ("chr2", 1999000, 1999100, "chr2", 1999800, 1999900),
    ]
    assert parsed.rejected.rows() == [(3, "does not lift from old")]


def test_an_assembly_with_no_chain_names_the_key(read):
    with pytest.raises(InputError, match=r"genome\.chains\.hg18"):
        read("loops", STRONG, assembly="hg18")
    assert read("loops", STRONG, assembly="GRCh37").table.height == 1


def test_a_start_beyond_a_chromosome_shows_an_undeclared_assembly(read):
    with pytest.raises(InputError, match=r"line 2 starts at chr2:2,000,001.* not on hg19"):
        read("loops", f"{STRONG}\nchr2 1 9 chr2 2000001 2000009\n")


@pytest.mark.parametrize("rest", [("2 0.9", "20 0.01"), ("0.99 0.11", "0.97 0.02"), ("p1 p2 3 4 2 0.1 0.4",) * 2])
def test_an_unnamed_column_between_0_and_1_cuts_nothing_until_it_is_declared(read, rest):
    content = f"{WEAK} {rest[0]}\n{STRONG} {rest[1]}\n"
    parsed, last = read("loops", content), 6 + len(rest[0].split())
    assert parsed.table.height == 2 and f"columns = {{ q = {last} }}" in parsed.warnings[0]
    assert read("loops", content, columns={"q": last}).counted["q above 0.05"] >= 1
    assert not read("loops", content, format="bedpe").warnings
    with pytest.raises(InputError, match="`max_q` is set, but it has no `q` column"):
        read("loops", content, max_q=0.05)


@pytest.mark.parametrize(
    ("rest", "options"),
    [
        ("{} {}", {"name": "a.interactions.all.mango"}),
        ("{} {}", {"name": "a.interactions.all.mango", "format": "hichipper"}),
        ("{} {}", {"format": "mango"}),
        ("p1 p2 30 40 {} 5.1 {}", {"name": "a.MICC"}),
        ("p1 p2 30 40 {} 5.1 {}", {"format": "chiapet2"}),
        ("0,255,255 {} 1 1 1 1 1 {} 1 1 1 5 5 0", {"format": "hiccups"}),
        ("{} 1e-9 {} 1 1 1 1 9 0.8", {"format": "fithichip"}),
    ],
)
def test_a_caller_that_writes_no_header_is_known_by_format_or_file_name(read, rest, options):
    content = f"{STRONG} {rest.format(20, 1e-6)}\n{WEAK} {rest.format(3, 0.9)}\n"
    for cuts in ({}, {"min_count": 4, "max_q": 1}):
        assert read("loops", content, **options, **cuts).table.select(ANCHORS).rows() == [STRONG_LOOP]


@pytest.mark.parametrize("content", [f"{STRONG} 1 9\n{WEAK} 2 4\n", f"{STRONG} 0.99 0.5\n{WEAK} 0.9 0.1\n"])
def test_min_count_does_not_guess_between_columns(read, content):
    with pytest.raises(InputError, match="no `count` column"):
        read("loops", content, min_count=3)


def test_the_result_names_the_columns_that_were_read(read):
    parsed = read("loops", f"a b c d e f reads mine\n{STRONG} 9 0.01\n", columns={"q": "mine"})
    assert (parsed.columns["start2"], parsed.columns["q"]) == ("e", "mine")


def test_only_loops_take_a_cut(read):
    with pytest.raises(InputError, match="`max_q` is set, but only loops"):
        read("track", "chr1 1 9\n", max_q=0.01)


@pytest.mark.parametrize("form", ["{}_{}_{}", "{}:{}-{}", "{}-{}-{}"])
def test_cicero_links_need_co_accessibility_above_0(read, form):
    one, two, three = (form.format("chr1", start, start + 500) for start in (1000, 9000, 20000))
    rows = [(one, two, 0.6), (two, one, 0.6), (one, three, -0.3), (two, three, 0), (three, two, "NA")]
    content = "Peak1\tPeak2\tcoaccess\n" + "".join("{}\t{}\t{}\n".format(*row) for row in rows)
    parsed = read("loops", content)
    assert set(parsed.table.select(ANCHORS).rows()) == {("chr1", 1000, 1500, "chr1", 9000, 9500)}
    assert parsed.rejected.is_empty() and parsed.rows == 5
    assert read("loops", content, min_score=0.7).table.is_empty()


def test_chicago_counts_from_1(read):
    parsed = read(
        "loops",
        "bait_chr bait_start bait_end bait_name otherEnd_chr otherEnd_start otherEnd_end otherEnd_name N_reads score\n"
        "1 1001 2000 A 1 9001 9500 . 20 6.5\n1 9001 9500 B 1 1001 2000 A 9 5\n1 1001 2000 A 2 1 500 . 7 5.2\n",
    )
    assert parsed.table.select(ANCHORS).rows() == [STRONG_LOOP] * 2
    assert parsed.rejected.rows() == [(4, "joins two chromosomes")]


def test_a_peak_matrix_is_cut_at_5_in_the_chosen_cell_type(read):
    content = (
        "baitChr baitStart baitEnd baitID baitName oeChr oeStart oeEnd oeID oeName dist liver blood\n"
        "1 1001 2000 7 A 1 9001 9500 8 . 7750 6.5 1.2\n1 3001 4000 9 B 1 7001 7500 3 . 3750 4.9 7.7\n"
    )
    assert read("loops", content, columns={"score": "liver"}).table.select(ANCHORS).rows() == [STRONG_LOOP]
    assert read("loops", content, columns={"score": "blood"}).table["start1"].to_list() == [3000]
    with pytest.raises(InputError, match="scores for liver, blood"):
        read("loops", content)


@pytest.mark.parametrize(
    "content",
    [
        "chr1 fragmentMid1 chr2 fragmentMid2 contactCount p-value q-value\n"
        "chr1 25000 chr1 115000 40 1e-9 1e-6\nchr1 35000 chr1 205000 3 0.4 1\n",
        "chr1 24999 25001 chr1:114999-115001,6.4 1 .\nchr1 34999 35001 chr1:204999-205001,0.5 2 .\n",
        "chr1,24999,25001 chr1,114999,115001 6.4\nchr1,34999,35001 chr1,204999,205001 0.5\n",
    ],
    ids=["Fit-Hi-C", "FitHiChIP's longrange", "FitHiChIP's pairwise"],
)
def test_the_middles_of_bins_become_the_bins(read, content):
    parsed = read("loops", content.replace(" ", "\t"))
    assert parsed.table.select(ANCHORS).rows() == [("chr1", 20000, 30000, "chr1", 110000, 120000)]
    assert parsed.counted == {"q above 0.05": 1}
    assert read("loops", content.replace(" ", "\t"), resolution=2000).table["start1"].to_list() == [24000]


def test_middles_of_restriction_fragments_get_a_warning(read):
    parsed = read("loops", "chr1 fragmentMid1 chr2 fragmentMid2 q-value\nchr1 25013 chr1 115777 1e-6\n")
    assert "`resolution`" in parsed.warnings[0] and parsed.table.height == 1


@pytest.mark.parametrize(
    "content",
    [
        "chr1 1000 1000 chr1 9000 9000 A|e1 12 . .\n",
        "seqnames start end width strand value\nchr1 1000 9000 8001 * 0.7\n",
    ],
    ids=["BEDPE", "ArchR"],
)
def test_an_anchor_may_be_a_point(read, content):
    assert read("loops", content).table.select(ANCHORS).rows() == [("chr1", 999, 1000, "chr1", 8999, 9000)]


@pytest.mark.parametrize("separator", ["\t", " "])
def test_thousands_marks_within_a_name_are_not_its_end(read, separator):
    parsed = read("loops", f"chr1:1,234,567-1,236,000{separator}chr1:2,345,678-2,347,000\n")
    assert parsed.table.select(ANCHORS).rows() == [("chr1", 1234567, 1236000, "chr1", 2345678, 2347000)]


def test_a_number_with_two_thousands_marks_is_not_an_interval(read):
    parsed = read("loops", "chr1\t1,000,000\t1,002,000\tchr1\t1,100,000\t1,102,000\n")
    assert parsed.table.select(ANCHORS).rows() == [("chr1", 1000000, 1002000, "chr1", 1100000, 1102000)]


def test_a_longrange_score_of_three_digits_is_not_a_thousands_group(read):
    assert read("loops", "chr1\t1\t9\tchr1:100-950,123\n", min_count=123).table["end2"].to_list() == [950]
