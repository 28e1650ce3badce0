import gzip

import numpy as np
import polars as pl
import pytest
from Bio import bgzf

from enhancer_assets.contacts.pairs import distinct_enhancers
from enhancer_assets.errors import InputError
from enhancer_assets.formats.fasta import index_fasta
from enhancer_assets.formats.motifs import write_meme
from enhancer_assets.formats.tsv import as_tsv
from enhancer_assets.genome.chromosomes import Genome, chromosome_name
from enhancer_assets.genome.genes import distinct_genes
from enhancer_assets.genome.liftover import Chain
from enhancer_assets.genome.sequence import Fasta, decode, one_hot
from enhancer_assets.tissues.regions import elements_for
from enhancer_assets.variants.expression import join_expression
from enhancer_assets_tests.formats.conftest import GENOME
from enhancer_assets_tests.formats.test_genes import GTF

MOUSE = Genome.covering("GRCm38", {f"chr{name}": 3_000_000 for name in (1, 19, "X")})


@pytest.mark.parametrize("names", [("", ""), ("\tsame", "\tsame"), ("\t.", "\tb")])
def test_enhancers_get_ids_from_their_coordinates(read, names):
    table = read("enhancers", f"2\t5000\t5101{names[0]}\n1\t3000\t3200{names[1]}\n").table
    assert distinct_enhancers([table, table]).select("enhancer_id", "start", "end").rows() == [
        ("chr1:3000-3200", 2100, 4100),
        ("chr2:5000-5101", 4050, 6050),
    ]


@pytest.mark.parametrize("opener", [open, gzip.open, bgzf.open])
def test_any_fasta_is_read_without_writing_beside_it(tmp_path, opener):
    (folder := tmp_path / "read_only").mkdir()
    with opener(folder / "genome.fa", "wb") as file:
        file.write(b">20 a description\nacgtNR\nyACG\n")
    folder.chmod(0o555)
    codes = Fasta([index_fasta(folder / "genome.fa", tmp_path / "cache" / "x")]).codes(
        pl.DataFrame({"chrom": ["chr20"], "start": [-1], "end": [11]})
    )
    assert decode(codes) == ["NACGTNNNACGN"]
    assert one_hot(codes)[0].sum(axis=1).tolist() == [0, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0]
    assert [path.name for path in folder.iterdir()] == ["genome.fa"]


VISTA_FASTA = (
    ">Human|chr1:1001-2000 | element 1 | positive  | heart[5/7] | midbrain (mesencephalon)[3/7]\nACGT\n"
    ">Mouse|chr1:5001-6000 | element 1 | positive | heart[4/4]\nACGT\n"
    ">Human|chr1:7001-8000 | element 2 | negative \nAC\n"
)
VISTA_TABLE = (
    "vista_id\tassembly\tcoord\tcoordinate_hg38\tcuration_status\ttissue\n"
    "hs1\thg38\tchr1:1-1000\tchr1:1-1000\tpositive\tht;mb\nmm1\tmm10\tchr1:5001-6000\tchr2:1-9\tpositive\tht\n"
    "hs2\thg38\tchr1:6001-7000\tchr1:6001-7000\tnegative\t\n"
)


@pytest.mark.parametrize(
    "content",
    [VISTA_FASTA, f"<pre>{VISTA_FASTA}</pre>\n", VISTA_TABLE],
    ids=["FASTA", "FASTA saved from a browser", "table, lifted from hg38"],
)
def test_vista_gives_the_elements_of_the_studys_species(read, content):
    columns = ["element", "start", "end", "verdict", "tissues"]
    assert read("validated", content).table.select(columns).rows() == [
        ("hs1", 1000, 2000, "positive", ["heart", "midbrain"]),
        ("hs2", 7000, 8000, "negative", []),
    ]
    assert read("validated", content, MOUSE).table.select(columns).rows() == [
        ("mm1", 5000, 6000, "positive", ["heart"])
    ]


def test_a_bed_is_all_positives_and_an_unknown_label_lists_the_known(read):
    bed = read("validated", "".join(f"chr1\t{n}000\t{n}900\n" for n in range(1, 13))).table
    assert elements_for([bed], "anything", None)["status"].to_list() == ["positive"] * 12
    with pytest.raises(InputError, match="label to one of: heart, midbrain"):
        elements_for([read("validated", VISTA_FASTA).table], "hart", None)


@pytest.mark.parametrize("key", ["ENSG02", "ENSG02.7", "two"])
def test_expression_joins_by_id_or_symbol_and_keeps_the_unmatched(read, key):
    table = read("expression", f"gene\td\tc\tb\ta\n{key}\t4\t3\t2\t1\t\nELSE\t0\t0\t0\t0\t\n").table
    joined = join_expression(table, distinct_genes([read("genes", GTF.format("gene")).table]), list("abcd"))
    assert joined.select("gene_id", "expression").rows() == [("ENSG02", [1, 2, 3, 4]), (None, [0, 0, 0, 0])]


MATRIX = [[0.7, 0.1, 0.1, 0.1], [0.0, 0.0, 1.0, 0.0]]
MOTIFS = {
    "JASPAR": ">M1 Foo\nA [ 7 0 ]\nC [ 1 0 ]\nG [ 1 10 ]\nT [ 1 0 ]\n",
    "MEME": write_meme([("M1 Foo", 10, MATRIX)]),
    "TRANSFAC": "AC  M1\nXX\nID  Foo\nXX\nP0      A      C      G      T\n"
    "01      7      1      1      1      A\n02      0      0     10      0      G\nXX\n//\n",
}


@pytest.mark.parametrize("content", MOTIFS.values(), ids=MOTIFS)
def test_motif_formats_give_the_same_matrix(read, content):
    ((motif_id, tf, _, matrix),) = read("motifs", content).table.rows()
    assert (motif_id, tf) == ("M1", "Foo")
    np.testing.assert_allclose(matrix, MATRIX)


EIGHT = np.eye(4, dtype=int)[[0, 3, 2, 0, 1, 3, 1, 0]] * 96 + 1


def as_rows(numbers):
    return "".join("\t".join(map(str, row)) + "\n" for row in numbers)


@pytest.mark.parametrize("width", [8, 4])
@pytest.mark.parametrize(
    ("heading", "arrange", "tf"),
    [
        ("ATGACTCA\tAP-1(bZIP)/ThioMac/Homer\t6.05", lambda counts: counts / 100, "AP-1"),
        ("ATGACTCA\t1-ATGACTCA,BestGuess:Fra1(bZIP)/Homer(0.99)\t6.05\t-90", lambda counts: counts / 100, "Fra1"),
        ("JUN_HUMAN.H11MO.0.A", lambda counts: counts, "JUN"),
        ("JUN.H12CORE.0.P.B", lambda counts: counts, "JUN"),
        ("MA0001.1 JUN", np.transpose, "JUN"),
    ],
)
def test_a_row_of_bare_numbers_is_a_position_unless_it_is_a_base(read, heading, arrange, tf, width):
    ((_, found, _, matrix),) = read("motifs", f">{heading}\n{as_rows(arrange(EIGHT[:width]))}").table.rows()
    assert found == tf
    np.testing.assert_allclose(matrix, EIGHT[:width] / 100)


@pytest.mark.parametrize(
    "content", ["MEME version 4\n\nMOTIF m\nlog-odds matrix: alength= 4 w= 1\n1 -1 -1 -1\n", ">m\n1.3 -2 -2 -2\n"]
)
def test_log_odds_motifs_are_refused_with_the_reason(read, content):
    with pytest.raises(InputError, match="Log-odds scores cannot"):
        read("motifs", content)


ENCODE_HEADER = (
    "File accession,File format,Output type,File assembly,Experiment accession,Experiment target,File download URL"
)


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        ("pseudoreplicated peaks,hg19", "replicated peaks,hg19"),
        ("peaks and background as input for IDR,hg19", "IDR thresholded peaks,GRCh38"),
        ("peaks,hg19", "pseudo-replicated peaks,GRCh38"),
        ("optimal IDR thresholded peaks,GRCh38", "IDR thresholded peaks,hg19"),
    ],
)
def test_encodes_best_peaks_stand_for_an_experiment(read, worse, better):
    content = f"{ENCODE_HEADER}\nF1,bed narrowPeak,{worse},E1,CTCF,a.bed\nF2,bed narrowPeak,{better},E1,CTCF,b.bed\n"
    assert read("experiments", content).table["peaks"].to_list() == ["b.bed"]


def test_an_experiment_that_cannot_be_lifted_is_named_in_a_warning(read):
    parsed = read("experiments", f"{ENCODE_HEADER}\nF1,bed narrowPeak,peaks,hg18,E1,CTCF,a.bed\n")
    assert "only on hg18" in parsed.warnings[0]


def test_a_scaffold_keeps_its_name(read):
    genome = Genome.covering("mine", {chromosome_name("scaffold_1"): 90_000, "chrA1": 9000}, ("scaffold_1", "chrA1"))
    table = read("enhancers", "scaffold_1\t5000\t5100\nA1\t5000\t5100\n", genome).table
    assert table["enhancer_id"].to_list() == ["scaffold_1:5000-5100", "chrA1:5000-5100"]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_chains_the_higher_score_wins(read, tmp_path, order):
    chains = [
        "chain 1 chr1 2000 + 0 1000 chr2 3000 + 0 1000 2\n1000\n\n",
        "chain 999 chr1 2000 + 0 1000 chr1 3000 + 50 1250 1\n400\t100\t300\n500\n\n",
    ]
    (path := tmp_path / "two.chain").write_text("".join(chains[::order]))
    content = "chr1\t10\t20\nchr1\t410\t420\nchr1\t600\t610\n"
    lifted = read("regions", content, chain=Chain(path), assembly="old").table
    assert lifted.select("chrom", "start", "end").rows() == [("chr1", 60, 70), ("chr2", 410, 420), ("chr1", 850, 860)]


@pytest.mark.parametrize("content", ["", "chr1\t1\t2\n", "chain 9 chr1 2000 + 0 1000 chr1 3000 + 0 1000 1\n400 1 1\n"])
def test_a_file_that_is_no_whole_chain_is_refused(tmp_path, content):
    (path := tmp_path / "bad.chain").write_text(content)
    with pytest.raises(ValueError):
        Chain(path)


def test_encode_metadata_gives_one_released_peak_file_an_experiment(read):
    rows = [
        "File accession,File format,Output type,File assembly,Experiment accession,"
        "Experiment target,File download URL,File Status",
        "F1,bed narrowPeak,peaks,hg19,E1,CTCF-human,a.bed,released",
        "F2,bed narrowPeak,optimal IDR thresholded peaks,hg19,E1,CTCF-human,b.bed,released",
        "F3,bigWig,signal p-value,hg19,E2,YY1-human,c.bw,released",
        "F4,bed narrowPeak,peaks,hg19,E3,YY1-human,d.bed,revoked",
        "F5,bed narrowPeak,replicated peaks,GRCh38,E4,H3K27ac-human,e.bed,released",
    ]
    table = read("experiments", "\n".join(rows).replace(",", "\t")).table
    assert table.select("peaks", "target", "assembly").rows() == [
        ("b.bed", "CTCF", "hg19"),
        ("e.bed", "H3K27ac", "GRCh38"),
    ]


def test_chromosome_numbers_for_x_follow_the_species():
    assert [GENOME.numbered_name(name) for name in ("23", "20", "x")] == ["chrX", "chr20", "chrX"]
    assert [MOUSE.numbered_name(name) for name in ("20", "19")] == ["chrX", "chr19"]


def test_exported_text_is_never_a_formula():
    table = pl.DataFrame({"name": ["=1+1", "@SUM(A1)", "-", "a\tb"], "value": [-1, 2, 3, 4]})
    assert as_tsv(table, header=False) == "'=1+1\t-1\n'@SUM(A1)\t2\n-\t3\na b\t4\n"
