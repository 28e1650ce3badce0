import gzip

import numpy as np
import polars as pl
import pytest
from Bio import bgzf

from enhancer_assets.contacts.pairs import distinct_enhancers
from enhancer_assets.errors import InputError
from enhancer_assets.formats.bigwig import write_bigwig
from enhancer_assets.formats.fasta import index_fasta
from enhancer_assets.formats.motifs import write_meme
from enhancer_assets.formats.tsv import as_tsv
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.genes import distinct_genes
from enhancer_assets.genome.sequence import Fasta, decode, one_hot
from enhancer_assets.tissues.regions import elements_for
from enhancer_assets.variants.expression import join_expression
from enhancer_assets_tests.formats.conftest import GENOME

MOUSE = Genome.covering("GRCm38", {f"chr{name}": 3_000_000 for name in (1, 19, "X")})


@pytest.mark.parametrize("names", [("", ""), ("\tsame", "\tsame"), ("\t.", "\tb")])
def test_enhancers_get_ids_from_their_coordinates(read, names):
    table = read("enhancers", f"2\t5000\t5101{names[0]}\n1\t3000\t3200{names[1]}\n").table
    assert distinct_enhancers([table, table]).select("enhancer_id", "start", "end").rows() == [
        ("chr1:3000-3200", 2100, 4100),
        ("chr2:5000-5101", 4050, 6050),
    ]


@pytest.mark.parametrize(
    ("rest", "value"),
    [
        ("", 1),
        ("\t2.5", 2.5),
        ("\tpeak1\t900\t+", 1),
        ("\t.\t0\t.\t7.5\t-1\t-1\t50", 7.5),
        ("\t.\t0\t.\t7.5\t3\t-1", 7.5),
        ("\t.\t0\t.\t-1\t3\t-1\t5", 1),
        ("\ta\t0\t+\t100\t200\t0,0,0", 1),
    ],
)
def test_a_peak_takes_its_signal_or_its_fourth_column_or_one(read, rest, value):
    assert read("track", f"chr1\t100\t200{rest}\n").table["value"].to_list() == [value]


def test_a_bigwig_is_checked_and_lifted(read, tmp_path):
    interval = pl.DataFrame({"chrom": ["chr1"], "start": [10], "end": [20], "value": [2.0]})
    write_bigwig(path := tmp_path / "old.bw", {"chr1": 2_000_000}, interval)
    with pytest.raises(InputError, match="chr1 has 2,000,000 bases"):
        read("track", path)
    assert read("track", path, assembly="old").table.drop("line").rows() == [("chr1", 1010, 1020, 2.0)]
    with pytest.raises(InputError, match="truncated"):
        read("track", path.read_bytes()[:-30])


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


@pytest.mark.parametrize("content", [VISTA_FASTA, VISTA_TABLE], ids=["FASTA", "table, lifted from hg38"])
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


GTF = (
    '##format: gtf\n1\tx\t{0}\t101\t900\t.\t+\t.\tgene_id "ENSG01.4"; gene_name "ONE";\n'
    '1\tx\t{0}\t2001\t3000\t.\t-\t.\tgene_id "ENSG02.1"; gene_name "TWO";\n'
)


@pytest.mark.parametrize(
    "content", [GTF.format("gene"), GTF.format("exon"), "chr1\t100\t900\tONE\t0\t+\nchr1\t2000\t3000\tTWO\t0\t-\n"]
)
def test_genes_from_gtf_or_bed_have_the_same_promoters(read, content):
    assert distinct_genes([read("genes", content).table]).select("gene", "tss").rows() == [("ONE", 101), ("TWO", 3000)]


def test_a_gene_that_lifts_to_the_other_strand_keeps_its_promoter(read):
    lifted = read("genes", "chr2\t100\t900\tONE\t0\t+\n", assembly="old").table
    assert distinct_genes([lifted]).select("strand", "tss").rows() == [("-", 1_999_900)]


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
