import sys

import hictkpy
import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, poisson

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
    "Mango": f"{STRONG} 9 0.001\n{WEAK} 2 1\n",
    "ChIA-PET2": f"{STRONG} p1 p2 30 40 9 5.1 0.001\n{WEAK} p3 p4 30 40 2 0.1 0.4\n",
    "an unknown caller": f"a b c d e f count -log10(qvalue)\n{STRONG} 9 8\n{WEAK} 2 0.5\n",
}
WITH_COUNTS = {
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


@pytest.mark.parametrize("content", WITH_Q.values(), ids=WITH_Q)
def test_a_q_value_is_cut_at_five_percent_unless_told(read, content):
    parsed = read("loops", content.replace(" ", "\t"))
    assert parsed.table.select(ANCHORS).rows() == [STRONG_LOOP]
    assert parsed.counted == {"q above 0.05": 1} and parsed.rejected.is_empty()
    assert read("loops", content, max_q=1).table.height == 2


@pytest.mark.parametrize("content", (WITH_Q | WITH_COUNTS).values(), ids=WITH_Q | WITH_COUNTS)
def test_min_count_finds_each_callers_counts(read, content):
    assert read("loops", content.replace(" ", "\t"), min_count=3, max_q=1).table.select(ANCHORS).rows() == [STRONG_LOOP]


def test_a_numeric_name_and_a_small_score_are_not_taken_for_mango(read):
    assert read("loops", f"{STRONG} 1 0.9\n{WEAK} 2 0.8\n{WEAK} 3 0.7\n").table.height == 3


@pytest.mark.parametrize("option", [{"min_count": 2}, {"max_q": 0.01}])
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


SIZE, BINS = 20_000, 50
ONE = Genome.covering("hg19", {"chrX": SIZE * BINS})


@pytest.fixture
def pixels():
    one, other = np.triu_indices(BINS)
    count = np.random.default_rng(0).poisson(30 / (other - one + 1))
    count[(one == 5) & (other == 20)] = count[(one == 30) & (other == 33)] = 60
    return pd.DataFrame({"bin1_id": one, "bin2_id": other, "count": count})


def write_matrix(kind, pixels, folder):
    path, filled = folder / f"contacts.{kind}", pixels[pixels["count"] > 0]
    if kind == "matrix":
        (filled + np.array([1, 1, 0])).to_csv(path, sep="\t", header=False, index=False)
        (folder / "bins.bed").write_text("".join(f"chrX\t{n * SIZE}\t{(n + 1) * SIZE}\t{n + 1}\n" for n in range(BINS)))
        return path, {"bins": folder / "bins.bed"}
    writer = (hictkpy.cooler if kind == "cool" else hictkpy.hic).FileWriter(path, ONE.lengths, SIZE)
    writer.add_pixels(filled)
    writer.finalize()
    return path, {}


@pytest.mark.parametrize("kind", ["cool", "hic", "matrix"])
def test_a_matrix_gives_the_pixels_that_a_poisson_test_calls(read, pixels, tmp_path, kind):
    band = pixels[pixels.bin2_id > pixels.bin1_id]
    mean = band.groupby(band.bin2_id - band.bin1_id)["count"].transform("mean")
    called = band[(false_discovery_control(poisson.sf(band["count"] - 1, mean)) <= 0.05) & (band["count"] > mean)]
    path, companions = write_matrix(kind, pixels, tmp_path)
    found = read("loops", path, ONE, companions).table.select("start1", "start2").rows()
    assert (5 * SIZE, 20 * SIZE) in found
    assert sorted(found) == list(zip(called.bin1_id * SIZE, called.bin2_id * SIZE, strict=True))
    assert read("loops", path, ONE, companions, min_count=50).table.height == 2


def test_a_matrix_header_shows_an_undeclared_assembly(read, pixels, tmp_path):
    with pytest.raises(InputError, match="not on hg19"):
        read("loops", write_matrix("cool", pixels, tmp_path)[0], Genome.covering("hg19", {"chrX": 1_500_000}))


def test_without_the_matrix_library_the_error_names_the_extra(read, pixels, tmp_path, monkeypatch):
    path, _ = write_matrix("cool", pixels, tmp_path)
    monkeypatch.setitem(sys.modules, "hictkpy", None)
    with pytest.raises(InputError, match="`matrices` extra"):
        read("loops", path, ONE)
