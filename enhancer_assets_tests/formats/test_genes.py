import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.genes import distinct_genes

GTF = (
    '##format: gtf\n1\tx\t{0}\t101\t900\t.\t+\t.\tgene_id "ENSG01.4"; gene_name "ONE";\n'
    '1\tx\t{0}\t2001\t3000\t.\t-\t.\tgene_id "ENSG02.1"; gene_name "TWO";\n'
)


def tabbed(*lines):
    return "".join(line.replace(" ", "\t").replace("~", " ") + "\n" for line in lines)


GENE_PREDICTIONS = ("chr1 + 100 900 150 800 1 100, 900,", "chr1 - 2000 3000 2100 2900 1 2000, 3000,")
TWO_GENES = {
    "GTF": GTF.format("gene"),
    "GTF of exons": GTF.format("exon"),
    "BED": tabbed("chr1 100 900 ONE 0 +", "chr1 2000 3000 TWO 0 -"),
    "points": tabbed("chr1 101 101 ONE . +", "chr1 3000 3000 TWO . -"),
    "a TSS column alone": tabbed("gene chrom tss strand", "ONE 1 101 +", "TWO 1 3000 -"),
    "the name last": tabbed(
        "ENSGID CHR START END TSS STRAND NAME", "E1 1 101 900 101 + ONE", "E2 1 2001 3000 3000 - TWO"
    ),
    "the strand first": tabbed("chrom start end strand name", "chr1 100 900 + ONE", "chr1 2000 3000 - TWO"),
    "the strand first, no header": tabbed("chr1 100 900 + ONE", "chr1 2000 3000 - TWO"),
    "GRanges": tabbed("seqnames start end width strand gene_id", "chr1 101 900 800 + ONE", "chr1 2001 3000 1000 - TWO"),
    "strands as numbers": tabbed("symbol chr start end strand", "ONE 1 101 900 1", "TWO 1 2001 3000 -1"),
    "strands as floats": tabbed("symbol chr start end strand", "ONE 1 101 900 1.0", "TWO 1 2001 3000 −1.0"),
    "BioMart": tabbed(
        "Gene~stable~ID Gene~start~(bp) Gene~end~(bp) Chromosome/scaffold~name Strand Gene~name",
        "ENSG01 101 900 1 1 ONE",
        "ENSG02 2001 3000 1 -1 TWO",
    ),
    "SAF": tabbed("GeneID Chr Start End Strand", "ONE chr1 101 900 +", "TWO chr1 2001 3000 -"),
    "UCSC's table browser": tabbed(
        "#bin name chrom strand txStart txEnd cdsStart cdsEnd exonCount exonStarts exonEnds score name2",
        f"585 NM_1 {GENE_PREDICTIONS[0]} 0 ONE",
        f"585 NM_2 {GENE_PREDICTIONS[1]} 0 TWO",
    ),
    "refGene": tabbed(
        f"585 NM_1 {GENE_PREDICTIONS[0]} 0 ONE cmpl cmpl 0,", f"585 NM_2 {GENE_PREDICTIONS[1]} 0 TWO cmpl cmpl 0,"
    ),
    "refFlat": tabbed(f"ONE NM_1 {GENE_PREDICTIONS[0]}", f"TWO NM_2 {GENE_PREDICTIONS[1]}"),
    "genePred": tabbed(f"ONE {GENE_PREDICTIONS[0]}", f"TWO {GENE_PREDICTIONS[1]}"),
    "NCBI's GTF": tabbed(
        '1 x gene 101 900 . + . gene_id~"ONE";~description~"a~gene~family";~gbkey~"Gene";~gene~"ONE";',
        '1 x gene 2001 3000 . - . gene_id~"TWO";~description~"Name~of~it";~gene~"TWO";',
    ),
    "RefSeq's GFF3": tabbed(
        "##gff-version~3",
        "NC_000001.10 x gene 101 900 . + . ID=gene-ONE;Name=ONE;gene_biotype=protein_coding",
        "NC_000001.10 x gene 2001 3000 . - . ID=gene-TWO;Name=TWO;gene_biotype=protein_coding",
    ),
}


@pytest.mark.parametrize("content", TWO_GENES.values(), ids=TWO_GENES)
def test_genes_in_any_form_have_the_same_names_and_promoters(read, content):
    assert distinct_genes([read("genes", content).table]).select("gene", "tss").rows() == [("ONE", 101), ("TWO", 3000)]


@pytest.mark.parametrize("header", [["#chr start end name score strand Ensembl_ID gene_type"], []])
def test_abcs_bed_gives_its_coding_genes_with_their_ids(read, header):
    content = tabbed(
        *header,
        "chr1 100 900 ONE 0 + ENSG01 protein_coding",
        "chr1 2000 3000 LINC 0 - ENSG02 lincRNA",
        "chr2 100 900 THREE 0 + ENSG03 protein_coding",
    )
    genes = distinct_genes([read("genes", content).table])
    assert genes.select("gene", "gene_id").rows() == [("ONE", "ENSG01"), ("THREE", "ENSG03")]


def test_names_that_became_dates_stay_apart_and_get_a_warning(read):
    parsed = read("genes", tabbed("chr1 100 900 1-Mar 0 +", "chr2 100 900 1-Mar 0 -", "chr2 5000 6000 2-Sep 0 +"))
    assert distinct_genes([parsed.table])["gene_id"].n_unique() == 3
    assert "3 gene names have become dates" in parsed.warnings[0]
    assert not read("genes", tabbed("chr1 100 900 MARCH1 0 +", "chr1 1 9 SEPT2 0 +", "chr1 1 9 DEC1 0 +")).warnings


@pytest.mark.parametrize("second_id", ["ENSG01.4_PAR_Y", "ENSGR1.4", "ENSG09.1"])
def test_a_gene_on_both_x_and_y_is_one(read, second_id):
    line = '{} x gene 101 900 . + . gene_id~"{}";~gene_name~"PAR";'
    genome = Genome.covering("hg19", {"chrX": 9000, "chrY": 9000})
    table = read("genes", tabbed(line.format("chrX", "ENSG01.4"), line.format("chrY", second_id)), genome).table
    assert distinct_genes([table]).select("gene_id", "chrom").rows() == [("ENSG01", "chrX")]


def test_a_gtf_and_a_bed_give_the_genes_of_both(read):
    gtf = GTF.format("gene").replace('"ONE";', '"ONE"; gene_type "protein_coding";')
    bed = tabbed("chr1 100 900 ONE 0 +", "chr2 100 900 MINE 0 +")
    genes = distinct_genes([read("genes", gtf).table, read("genes", bed).table])
    assert genes["gene_id"].to_list() == ["ENSG01", "MINE"]


def test_a_gene_needs_a_strand(read):
    with pytest.raises(InputError, match="no strand"):
        read("genes", tabbed("chr1 100 900 ONE"))
    parsed = read("genes", TWO_GENES["BED"] + tabbed("chr1 5000 6000 THREE 0 ."))
    assert parsed.rejected["line"].to_list() == [3]


def test_a_gene_that_lifts_to_the_other_strand_keeps_its_promoter(read):
    lifted = read("genes", "chr2\t100\t900\tONE\t0\t+\n", assembly="old").table
    assert distinct_genes([lifted]).select("strand", "tss").rows() == [("-", 1_999_900)]
