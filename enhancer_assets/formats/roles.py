"""What a column can stand for, and the names that headers give it. `docs/columns.md` is written from this table."""

from typing import NamedTuple


class Role(NamedTuple):
    name: str  # as `columns` spells it in a study
    meaning: str
    # Separated by spaces, the most trusted first. Case and punctuation do not count, and a final * is any ending.
    headers: str


CHROM = Role(
    "chrom",
    "The chromosome",
    "chrom chr chromosome seqnames seqname CHR_ID chromosome_name Chromosome/scaffold_name contig",
)
START = Role("start", "The interval's start", "chromStart start txStart Gene_start_(bp) start_position gene_start")
END = Role("end", "The interval's end", "chromEnd end stop txEnd Gene_end_(bp) end_position gene_end")
INTERVAL = (
    CHROM,
    START,
    END,
    Role("locus", "The whole interval, as `chr1:100-200`", "locus region coordinates"),
    Role("width", "Its length, which shows whether starts count from 0 or 1", "width length"),
)
NAME = Role("name", "The region's name", "name id PeakID*")

REGIONS = (*INTERVAL, NAME)
PEAKS = (
    *REGIONS,
    Role(
        "value",
        "The height of the signal",
        "signalValue signal fold_enrichment value dataValue Normalized_Tag_Count Peak_Score max_signal",
    ),
    Role("area", "The signal summed over the peak, which is divided by its width", "total_signal AUC"),
)
LOOPS = (
    Role(
        "chrom1",
        "The first anchor's chromosome",
        "chrom1 chr1 chromosome1 seqnames1 chrA chromA chrI BIN1_CHR bait_chr",
    ),
    Role("start1", "Its start", "start1 x1 s1 startA startI BIN1_START bait_start"),
    Role("end1", "Its end", "end1 x2 e1 stop1 endA endI BIN1_END bait_end"),
    Role(
        "chrom2",
        "The second anchor's chromosome",
        "chrom2 chr2 chromosome2 seqnames2 chrB chromB chrJ BIN2_CHROMOSOME BIN2_CHR otherEnd_chr oeChr",
    ),
    Role("start2", "Its start", "start2 y1 s2 startB startJ BIN2_START otherEnd_start oeStart"),
    Role("end2", "Its end", "end2 y2 e2 stop2 endB endJ BIN2_END otherEnd_end oeEnd"),
    Role("anchor1", "The whole first anchor, as `chr1:100-200` or `chr1_100_200`", "anchor1 Peak1 iva"),
    Role("anchor2", "The whole second anchor", "anchor2 Peak2 ivb"),
    Role("middle1", "The middle of the first anchor's bin", "fragmentMid1 mid1"),
    Role("middle2", "The middle of the second anchor's bin", "fragmentMid2 mid2"),
    Role(
        "count",
        "The reads that support the loop, for `min_count`",
        "cc cAB count counts PETs PET_count PET observed o contactCount IAB rab N_reads Interaction_Reads ipet*",
    ),
    Role(
        "q",
        "Its q-value, for `max_q`. Under a name with `log10` in it, -log10 q",
        # Of HiCCUPS's four local FDRs, the donut's is the one that defines a loop.
        "fdrDonut la_exp.donut.qval Q-Value_Bias qvalue qvalues qval q FDR FDR(Benjamini* padj p.adjust p.adjusted "
        "adj.P adj.P.Val adj_pvalue -log10(qvalue) -log10(qval) -log10(q) -log10(FDR) neg_log10_qvalue neg_log10_q "
        "neg_log10_FDR minus_log10_qvalue minus_log10_q minus_log10_FDR",
    ),
    Role("score", "Its strength, for `min_score`", "coaccess score"),
)
GENES = (
    *INTERVAL,
    Role("strand", "`+` or `-`; or 1 or -1", "strand gene_strand"),
    Role("tss", "The transcription start, 1-based, where there is no interval", "TSS Transcription_start_site*"),
    Role(
        "gene",
        "The gene's symbol",
        "gene_name gene_symbol symbol hgnc_symbol mgi_symbol external_gene_name name2 gene name",
    ),
    Role("gene_id", "Its id", "gene_id Gene_stable_ID ensembl_gene_id Ensembl_ID ENSGID ensg"),
    Role("gene_type", "Its kind, such as `protein_coding`", "gene_type gene_biotype biotype type"),
)
EXPRESSION = (Role("gene", "An Ensembl id or a symbol", "gene_id gene symbol name"),)
VISTA = (
    Role("element", "VISTA's id, such as `hs1`", "vista_id"),
    Role("locus", "The element, 1-based. `coordinate_<assembly>` comes first, for the study's assembly", "coord"),
    Role("assembly", "The assembly of `coord`", "assembly"),
    Role("verdict", "`positive` or `negative`", "curation_status"),
    Role("tissues", "Where it is active, separated by `;`", "tissue"),
)
EXPERIMENTS = (
    Role("peaks", "The peak file", "peaks File_download_URL"),
    Role("target", "The factor or mark", "target Experiment_target"),
    Role("cell_type", "The cell type", "cell_type cell_line Biosample_term_name"),
    Role("signal", "A bigWig", "signal"),
    Role("assembly", "The files' assembly", "File_assembly assembly"),
    Role("md5", "The peak file's checksum", "md5sum"),
    Role("experiment", "ENCODE's experiment", "Experiment_accession File_accession"),
    Role("file_format", "ENCODE's file format", "File_format"),
    Role("output_type", "ENCODE's kind of peaks", "Output_type"),
    Role("status", "Whether ENCODE has released the file", "File_Status"),
)

TABLE: dict[str, tuple[Role, ...]] = {
    "Loops": LOOPS,
    "Enhancers and other regions": REGIONS,
    "Peaks and bedGraphs": PEAKS,
    "Genes": GENES,
    "Expression": EXPRESSION,
    "VISTA's table": VISTA,
    "Experiments": EXPERIMENTS,
}
