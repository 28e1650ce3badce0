import polars as pl
import pytest

from enhancer_assets.errors import InputError
from enhancer_assets.formats.bed import read_chrom_sizes
from enhancer_assets.formats.loops import ANCHORS
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.intervals import INTERVAL
from enhancer_assets.genome.liftover import Chain

HG38_LOOPS = "formats/K562_specific.H3K27ac_HiChIP.cLoops2.hg38.legacyWashU.txt.gz"
HG38_PEAKS = "formats/ENCFF769TKN.H3K4me1.LV.hg38.narrowPeak.gz"


@pytest.fixture(scope="module")
def sample(read, reference):
    data = reference / "data"
    genome, chain = (
        Genome.covering("hg19", read_chrom_sizes(data / "genome/hg19.chrom.sizes")),
        Chain(data / "genome/hg38ToHg19.over.chain.gz"),
    )
    bins = {"bins": data / "formats/hicpro_human_1Mb_abs.bed.gz"}
    return lambda kind, name, **options: read(kind, data / name, genome, bins, chain, **options)


@pytest.mark.parametrize(
    ("kind", "name", "assembly", "rows"),
    [
        ("loops", "GM12878.HiCCUPS.Rao2014.hg19.txt.gz", None, 9448),
        ("loops", "hiccups_juicer1.22_merged_loops.bedpe.gz", None, 291),
        ("loops", "hichipper.intra.loop_counts.bedpe.gz", None, 2461),
        ("loops", "Tang2015_GM12878_ChIAPET.chr22_1-30Mb.clusters.txt.gz", None, 675),
        ("loops", "ucsc_interact.bed", None, 101),
        ("loops", "fithichip_MergeNearContacts.bed.gz", "hg38", 28292),
        ("loops", "fithichip_WashU_longrange.bed.gz", "hg38", 28292),
        ("motifs", "JASPAR_CORE_2014_vertebrates.meme.gz", None, 205),
        ("ld", "ldproxy_batch_grch37.schizophrenia.txt.gz", None, 8468),
        ("ld", "LCT.1000G.vcf.gz", None, 503),
    ],
)
def test_every_row_is_accounted_for_and_most_are_kept(sample, kind, name, assembly, rows):
    parsed = sample(kind, f"formats/{name}", assembly=assembly)
    assert parsed.rows == rows
    assert parsed.table.height > 0.8 * rows


@pytest.mark.parametrize(
    ("kind", "original", "lifted", "columns"),
    [
        ("loops", HG38_LOOPS, "loops/K562_specific.H3K27ac_HiChIP.cLoops2.lifted_hg19.bedpe.gz", ANCHORS),
        ("track", HG38_PEAKS, "heart/H3K4me1.LV.hg19.narrowPeak.gz", [*INTERVAL, "value"]),
    ],
)
def test_lifting_agrees_with_the_lifted_copies(sample, kind, original, lifted, columns):
    ours, theirs = (
        set(table.select(columns).rows())
        for table in (sample(kind, original, assembly="hg38").table, sample(kind, lifted).table)
    )
    assert len(ours & theirs) >= 0.99 * len(ours | theirs)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("loops", HG38_LOOPS),
        ("track", HG38_PEAKS),
        ("loops", "formats/K562_H3K27ac_HiChIP.chr21.hg38.hic"),
        ("hits", "formats/gwas_catalog_v1.0.1_2015-07-08.tsv.gz"),
    ],
)
def test_hg38_files_are_refused_until_declared(sample, kind, name):
    with pytest.raises(InputError, match="not on hg19"):
        sample(kind, name)
    assert sample(kind, name, assembly="GRCh38").table.height > (10 if name.endswith(".hic") else 10_000)


@pytest.mark.parametrize(
    "name", ["GM12878_MboI.2000kb.hg19.cool", "hicpro_human_1Mb.matrix.gz", "liver_18_10M.nonhuman.mcool"]
)
def test_a_coarse_matrix_gets_a_message(sample, name):
    with pytest.raises(InputError, match="too coarse"):
        sample("loops", f"formats/{name}")


def test_fithichips_washu_export_gives_the_loops_of_its_table(sample):
    washu, table = (
        set(sample("loops", f"formats/fithichip_{name}.bed.gz", assembly="hg38").table.select(ANCHORS).rows())
        for name in ("WashU_longrange", "MergeNearContacts")
    )
    assert washu == table and len(table) > 14_000


def test_the_two_catalogs_place_their_shared_hits_alike(sample):
    old, new = (
        sample("hits", "gwas/gwascatalog_2012-04.txt.gz").table,
        sample("hits", "formats/gwas_catalog_v1.0.1_2015-07-08.tsv.gz", assembly="hg38").table,
    )
    both = old.drop_nulls("pos").join(new.drop_nulls("pos"), on="snp")
    assert both.height > 5000
    assert both.select((pl.col("pos") == pl.col("pos_right")).mean()).item() > 0.99
