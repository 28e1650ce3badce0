import sys

import cooler
import h5py
import hictkpy
import numpy as np
import pandas as pd
import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.genome.chromosomes import Genome

SIZE, BINS = 10_000, 400
# The matrix is on the second chromosome, so that its bins do not start at 0.
GENOME = Genome.covering("hg19", {"chr1": 3 * SIZE, "chrX": SIZE * BINS})
PLANTED = {(20, 50), (60, 75), (110, 190), (300, 310), (330, 380)}
BIAS = np.random.default_rng(1).lognormal(0, 0.4, BINS)


def simulate(planted=(), bias=BIAS, gap=slice(0), domain=range(0)):
    one, other = np.triu_indices(BINS)
    visibility = bias.copy()
    visibility[gap] = 0
    mean = 600 / (other - one + 1) * visibility[one] * visibility[other]
    mean[np.isin(one, domain) & np.isin(other, domain)] *= 2
    for first, second in planted:
        mean[(one == first) & (other == second)] *= 6
    pixels = pd.DataFrame({"bin1_id": one + 3, "bin2_id": other + 3, "count": np.random.default_rng(0).poisson(mean)})
    return pixels[pixels["count"] > 0]


def write_matrix(kind, pixels, folder):
    path = folder / f"contacts.{kind}"
    if kind == "matrix":
        pixels.to_csv(path, sep="\t", header=False, index=False)
        bins = cooler.binnify(pd.Series(GENOME.lengths), SIZE)
        bins.assign(number=bins.index).to_csv(folder / "bins.bed", sep="\t", header=False, index=False)
        return path, GENOME, {"bins": folder / "bins.bed"}
    writer = (hictkpy.cooler if kind == "cool" else hictkpy.hic).FileWriter(path, GENOME.lengths, SIZE)
    writer.add_pixels(pixels)
    writer.finalize()
    return path, GENOME, {}


def called(parsed):
    return {(one // SIZE, other // SIZE) for one, other in parsed.table.select("start1", "start2").rows()}


@pytest.mark.parametrize("kind", ["cool", "hic", "matrix"])
def test_planted_loops_are_found_among_uneven_bins(read, tmp_path, kind):
    found = called(read("loops", *write_matrix(kind, simulate(PLANTED), tmp_path)))
    assert found >= PLANTED and len(found) <= len(PLANTED) + 1


@pytest.mark.parametrize(
    "unevenness", [{}, {"gap": slice(150, 270)}, {"domain": range(100, 180)}], ids=["bias", "a gap", "a domain"]
)
def test_a_matrix_without_loops_gives_about_none(read, tmp_path, unevenness):
    assert len(called(read("loops", *write_matrix("cool", simulate(**unevenness), tmp_path)))) <= 2


def test_duplicated_reads_in_a_sparse_matrix_are_not_loops(read, tmp_path):
    pixels = simulate(bias=BIAS / 8)
    assert len(called(read("loops", *write_matrix("cool", pixels.assign(count=pixels["count"] * 3), tmp_path)))) <= 2


def test_stored_weights_are_used(read, tmp_path):
    path, *rest = write_matrix("cool", simulate(PLANTED), tmp_path)
    weights = np.concatenate([np.ones(3), 1 / BIAS])
    weights[3 + 20] = np.nan  # a bin that the file marks as unusable
    weights[[3 + 200, 3 + 235]] = 1e-5  # two on which balancing ran away
    with h5py.File(path, "r+") as content:
        content["bins/weight"] = weights
    assert called(read("loops", path, *rest)) == PLANTED - {(20, 50)}


def test_min_count_alone_replaces_the_test_and_with_max_q_adds_to_it(read, tmp_path):
    pixels = simulate(PLANTED)
    matrix = write_matrix("cool", pixels, tmp_path)
    deep = pixels[(pixels["count"] >= 100) & (pixels.bin2_id - pixels.bin1_id).between(2, 200)]
    expected = set(zip(deep.bin1_id - 3, deep.bin2_id - 3, strict=True))
    assert called(read("loops", *matrix, min_count=100)) == expected
    assert called(read("loops", *matrix, min_count=100, max_q=0.05)) == expected & PLANTED != set()


def test_normalised_counts_get_a_warning(read, tmp_path):
    pixels = simulate(PLANTED)
    parsed = read("loops", *write_matrix("matrix", pixels.assign(count=pixels["count"] * 0.9), tmp_path))
    assert "not whole numbers" in parsed.warnings[0]


def test_a_matrix_too_sparse_to_balance_calls_nothing(read, tmp_path):
    pixels = pd.DataFrame({"bin1_id": [10], "bin2_id": [30], "count": [5]})
    parsed = read("loops", *write_matrix("cool", pixels, tmp_path))
    assert parsed.table.is_empty() and "coarser `resolution`" in parsed.warnings[0]


def test_variable_bins_get_a_message(read, tmp_path):
    bins = pd.DataFrame({"chrom": "chr1", "start": [0, 700, 9000], "end": [700, 9000, 3 * SIZE]})
    pixels = pd.DataFrame({"bin1_id": [0], "bin2_id": [2], "count": [5]})
    cooler.create_cooler(str(path := tmp_path / "fragments.cool"), bins, pixels)
    with pytest.raises(InputError, match="variable bins"):
        read("loops", path, GENOME)


def test_a_matrix_header_shows_an_undeclared_assembly(read, tmp_path):
    with pytest.raises(InputError, match="not on hg19"):
        read("loops", write_matrix("cool", simulate(), tmp_path)[0], Genome.covering("hg19", {"chrX": 1_500_000}))


def test_without_the_matrix_library_the_error_names_the_extra(read, tmp_path, monkeypatch):
    matrix = write_matrix("cool", simulate(), tmp_path)
    monkeypatch.setitem(sys.modules, "hictkpy", None)
    with pytest.raises(InputError, match="`matrices` extra"):
        read("loops", *matrix)
