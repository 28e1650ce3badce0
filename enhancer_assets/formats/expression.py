"""Expression tables and gene sets."""

import csv

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import roles, text
from enhancer_assets.formats.columns import read_table
from enhancer_assets.formats.genes import warn_of_dates, without_version
from enhancer_assets.formats.parsed import InputFile, Parsed


def read_expression(file: InputFile) -> Parsed:
    """`key`, an Ensembl id without its version or a symbol, then one column a cell type."""
    rows = read_table(file, roles.EXPRESSION, header_has=["gene"])
    key = rows.needed("gene", 0)
    samples = [(name, at) for at, name in enumerate(rows.header) if at != key and name and rows.is_numeric(at)]
    if not samples:
        raise InputError("it should have a header, genes in its first column, and a numeric column a cell type.")
    if len(dict(samples)) < len(samples):
        raise InputError("two of its columns have the same name. Rename one.")
    values = (rows.number(at).alias(f"value:{name}") for name, at in samples)
    table = rows.cells.select("line", *values, key=without_version(rows.text(key)))
    parsed = warn_of_dates(rows.parsed("an expression table", table), "key")
    no_values = pl.all_horizontal(pl.col("^value:.*$").is_null())
    return parsed.reject(pl.col("key").is_null() | no_values, "it names no gene, or has no number")


def read_gene_sets(file: InputFile) -> Parsed:
    """GMT: a term, a description, then its genes."""
    file.format("gmt")
    entries = []
    for number, line in text.lines(file.path):
        if line.strip(" \t,;") and not line.startswith("#"):
            fields = next(csv.reader([line], delimiter="\t" if "\t" in line else ","))
            entries.append((number, fields[0].strip(), [gene.strip() for gene in fields[2:] if gene.strip()]))
    table = pl.DataFrame(entries, {"line": pl.Int64, "term": pl.String, "genes": pl.List(pl.String)}, orient="row")
    return Parsed("GMT", table).reject(
        pl.col("genes").list.len() == 0, "it lists no genes after two tab-separated fields"
    )
