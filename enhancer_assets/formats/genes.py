"""Genes from GTF, GFF3, BED, UCSC's tables, or any table with a header."""

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import roles
from enhancer_assets.formats.bed import STRANDS, coordinate_id, find_interval
from enhancer_assets.formats.columns import Table, read_table
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import place
from enhancer_assets.genome.intervals import INTERVAL

_STRAND_FORMS = {"+": r"^(\+|\+?1(\.0+)?)$", "-": r"^[-−](1(\.0+)?)?$"}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = rf"(?i)^(\d\d?[-. ]{_MONTH}([-. ]\d+)?|{_MONTH}[- ]\d\d|\d{{4}}-\d\d-\d\d.*|\d\d?/\d\d?/\d+)$"


def without_version(gene_id: pl.Expr) -> pl.Expr:
    return gene_id.str.replace(r"^(ENS[A-Z]*\d+)(\.\d+)?(_\d+)?(_PAR_Y)?$", "${1}")


def warn_of_dates(parsed: Parsed, column: str) -> Parsed:
    """Spreadsheets turn MARCH1 and SEPT2 into dates, and there is no telling which gene a date was."""
    dates = parsed.table.filter(pl.col(column).str.contains(_DATE))
    if dates.is_empty():
        return parsed
    return parsed.warn(
        f"{dates.height:,} gene names have become dates, as {dates[column][0]} on line {dates['line'][0]}, and will "
        "match no other file's. Export it again without a spreadsheet, or use Ensembl ids"
    )


def read_genes(file: InputFile) -> Parsed:
    """Genes, or their transcripts: `gene_id`, `gene` (its symbol), `gene_type`, `strand` and a span."""
    file.format("gtf", "gff", "gff3", "bed")
    table = read_table(file, roles.GENES, keep=_without_parts_of_transcripts)
    is_gtf = (
        table.width >= 9
        and not table.has("gene")
        and not table.has("gene_id")
        and all(map(table.is_numeric, (3, 4)))
        and table.mostly(table.text(6).is_in(STRANDS))
        and not table.is_numeric(2)
    )
    parsed = warn_of_dates(_from_gtf(table) if is_gtf else _from_table(table), "gene")
    parsed = place(parsed.reject(pl.col("gene_id").is_null(), "it has no gene_id"), file, points=True)
    unoriented = ~pl.col("strand").is_in(["+", "-"]).fill_null(False) & (pl.col("end") - pl.col("start") > 1)
    return parsed.reject(unoriented, "it has no strand, so its promoter is unknown")


def _without_parts_of_transcripts(cells: pl.DataFrame) -> pl.DataFrame:
    """Full annotations are mostly exons, which are needed only where there are no gene or transcript lines."""
    if cells.width < 10 or not (cells["2"].is_in(["gene", "transcript"]).any()):
        return cells
    parts = r"(?i)^(exon|CDS|.*UTR|.*codon|Selenocysteine|intron)$"
    return cells.filter(~pl.col("2").str.contains(parts).fill_null(False))


def _from_gtf(rows: Table) -> Parsed:
    # Saved with spaces or semicolons, the attributes spread over the remaining columns.
    attributes = pl.concat_str(
        [rows.text(at) for at in range(8, rows.width)],
        separator=";" if rows.separator == ";" else " ",
        ignore_nulls=True,
    )

    def attribute(*names: str) -> pl.Expr:
        return pl.coalesce(attributes.str.extract(rf'(?:^|;)[ "]*{name}[ =]"*([^";\s]+)') for name in names)

    cells = rows.cells.filter(pl.col("2") == "gene") if (rows.cells["2"] == "gene").any() else rows.cells
    table = cells.select(
        "line",
        chrom=rows.text(0),
        start=rows.coordinate(3) - 1,
        end=rows.coordinate(4),
        strand=rows.text(6),
        gene_id=without_version(attribute("gene_id", "ID").str.replace(r"^gene[-:]", "")),
        gene=attribute("gene_name", "gene", "Name", "gene_id"),
        gene_type=attribute("gene_type", "gene_biotype", "biotype"),
    )
    return Parsed("GTF", table)


def _from_table(table: Table) -> Parsed:
    places = {} if table.has("chrom") else _gene_prediction_places(table)
    kind = "a UCSC gene table" if places else "a table of genes" if table.header else "BED"
    for role, at in places.items():
        table.named.setdefault(role, at)
    if table.has("chrom", "tss") and not table.has(*INTERVAL):
        tss = table.coordinate(table.needed("tss"))
        interval, after = [table.text(table.needed("chrom")).alias("chrom"), tss.alias("start"), tss.alias("end")], 0
    else:
        interval, after = find_interval(table, _counts_from_one(table))

    def first(condition: pl.Expr) -> int | None:
        """The first unclaimed column whose cells mostly meet a condition on `cell`."""
        free = (at for at in range(table.width) if at not in {*table.named.values(), *table.taken.values()})
        sample = table.cells.head(200)
        meets = (at for at in free if 2 * sample.select(cell=str(at)).filter(condition).height > sample.height)
        return next(meets, None)

    cell = pl.col("cell")
    strand = table.column("strand", first(cell.is_in(["+", "-"])))
    gene_id = table.column("gene_id", first(cell.str.contains(r"^ENS[A-Z]*G\d+")))
    gene_type = table.column("gene_type", first(cell.is_in(["protein_coding"])))
    # BED's own place for a name holds whatever is there, even a number, unless a header says otherwise.
    in_place = not table.header and after not in (strand, gene_id, gene_type) and strand in (None, after + 2)
    name = table.column(
        "gene", after if in_place else first(cell.str.contains("[A-Za-z]")) if gene_id is None else None
    )
    genes = table.cells.select(
        "line",
        *interval,
        strand=pl.coalesce(
            pl.when(table.text(strand).str.contains(form)).then(pl.lit(sign)) for sign, form in _STRAND_FORMS.items()
        ),
        gene=table.text(name).replace(".", None),
        gene_id=without_version(table.text(gene_id).replace([".", "NA"], None)),
        gene_type=table.text(gene_type),
    )
    if strand is None and (genes["end"] - genes["start"] > 1).any():
        raise InputError(f"the genes have no strand, so their promoters are unknown. {table.how_to_name('strand')}")
    gene = pl.coalesce("gene", "gene_id", coordinate_id())
    return table.parsed(kind, genes.with_columns(gene=gene, gene_id=pl.coalesce("gene_id", without_version(gene))))


def _gene_prediction_places(table: Table) -> dict[str, int]:
    """genePred and refFlat: one or two names, the chromosome and strand, then the transcript and its coding part."""
    for strand in (2, 3):
        if table.mostly(table.text(strand).is_in(["+", "-"])) and all(
            table.is_numeric(strand + n) for n in range(1, 5)
        ):
            symbol = strand + 9 if table.width >= strand + 13 else strand - 2 if table.is_numeric(0) else 0
            return {"gene": symbol, "chrom": strand - 1, "strand": strand, "start": strand + 1, "end": strand + 2}
    return {}


def _counts_from_one(table: Table) -> bool:
    """Ensembl, which writes strands as 1 and -1, counts from 1. So does a table whose TSS is a gene's start or end."""
    strand, start, end, tss = (table.named.get(role) for role in ("strand", "start", "end", "tss"))
    if table.mostly(table.text(strand).str.contains("1")):
        return True
    at_an_end = (table.coordinate(tss) == table.coordinate(start)) | (table.coordinate(tss) == table.coordinate(end))
    return tss is not None and table.column("tss") is not None and table.mostly(at_an_end)
