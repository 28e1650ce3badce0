"""LD that another tool has computed: tables from PLINK, VCFtools, TopLD, LDproxy, HaploReg and SNAP."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import variant_fields as fields
from enhancer_assets.formats.columns import Table, read_table
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.roles import LD_PAIRS, POSITION_A, POSITION_B
from enhancer_assets.formats.variant_fields import VARIANT

QUERY = {f"query_{name}": name for name in VARIANT}  # the columns of a pair's first variant
_WRITERS = {
    "snpa": "a PLINK LD table",
    "ida": "a PLINK LD table",
    "rsnumber": "an LDproxy table",
    "proxy": "a SNAP table",
}


@dataclass(frozen=True)
class LdTable:
    label: str
    rows: pl.DataFrame

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """Each query beside a variant in LD with it. PLINK lists a pair once, so either variant may be the query."""
        swapped = self.rows.filter("both_ways").rename(QUERY | {new: old for old, new in QUERY.items()})
        return pl.concat([self.rows, swapped], how="diagonal")

    @cached_property
    def queries(self) -> pl.DataFrame:
        return self.pairs.select(*QUERY).unique(maintain_order=True).rename(QUERY)


def read_ld_table(file: InputFile) -> Parsed:
    """One row a pair: `r2`, and the columns of `VARIANT` for the proxy and, after `query_`, for the other variant."""
    table = read_table(file, LD_PAIRS, header_has=("r2", "r"))
    if not table.has("r2") and not table.has("r"):
        raise InputError(
            "it is not genotypes (PLINK .bed or .pgen, or VCF), nor a table of LD with an R2 column. "
            + table.how_to_name("r2")
        )
    squared = table.has("r2") and "r" not in dict(file.source.columns)
    r2 = table.number(table.column("r2")) if squared else table.number(table.column("r")) ** 2
    proxy = _variant(table, "b", fields.position_column(table, file, POSITION_B))
    query = _variant(table, "a", fields.position_column(table, file, POSITION_A))
    for role, column in (("pos_b", "pos"), ("chrom_b", "chrom")):
        if proxy[column].is_null().all():
            raise InputError(
                f"it does not say where the proxies lie: it has no usable `{role}` column. {table.how_to_name(role)}"
            )
    both_ways = query["pos"].is_not_null().any() and table.heading("id_b") != "rsnumber"
    query = query.with_columns(pl.col("chrom").fill_null(proxy["chrom"]))
    if not both_ways:
        query = _from_own_rows(table, query, proxy)
    if query["snp"].is_null().all() and query["pos"].is_null().all():
        raise InputError(f"it does not say which variant each row is a proxy of. {table.how_to_name('id_a')}")

    kind = _WRITERS.get(table.heading("id_a")) or _WRITERS.get(table.heading("id_b"), "an LD table")
    parsed = table.parsed(kind, proxy.hstack(table.cells.select(r2=r2)).with_columns(both_ways=both_ways))
    parsed = parsed.reject(~pl.col("r2").is_between(0, 1.001).fill_null(False), "its r2 is not between 0 and 1")
    parsed = fields.place_variants(parsed, file)
    rows = fields.named(parsed.table).join(_placed_queries(query, file), "line", "left", maintain_order="left")
    parsed = parsed.having(
        rows.with_columns(pl.col("r2").clip(0, 1), pl.col("both_ways") & pl.col("query_pos").is_not_null())
    )
    return parsed.reject(pl.col("query_snp").is_null(), "its first variant has no name and no usable position")


def _variant(table: Table, end: str, position: int | None) -> pl.DataFrame:
    """One variant of each pair. What its own columns do not say, an id such as `1:1000:G:A` may."""
    name = fields.or_null(fields.cells_of(table, table.column(f"id_{end}")))
    in_name, in_position = fields.in_position_id(name), fields.in_position_id(fields.cells_of(table, position))
    both = fields.cells_of(table, table.column(f"alleles_{end}")).str.extract_groups(r"([^(/]+)/([^)/]+)").struct
    alleles = {
        column: pl.coalesce(
            fields.allele(table.text(table.column(f"{role}_{end}"))), fields.allele(both[at]), in_name[column]
        )
        for at, (column, role) in enumerate({"allele1": "ref", "allele2": "alt"}.items())
    }
    return table.cells.select(
        "line",
        snp=name,
        chrom=pl.coalesce(table.text(table.column(f"chrom_{end}")), in_position["chrom"], in_name["chrom"]),
        pos=pl.coalesce(fields.whole_positions(table, position), in_position["pos"], in_name["pos"]),
        **alleles,
    )


def _from_own_rows(table: Table, query: pl.DataFrame, proxy: pl.DataFrame) -> pl.DataFrame:
    """Where a table lists each query's proxies, the query is among them, and that row says where it is.

    LDproxy need not name the query, but its signed distance leads back to it from every row.
    """
    if table.heading("id_b") == "rsnumber" or not table.has("id_a"):
        distance = table.cells.select("line", distance=table.coordinate(table.column("distance")))["distance"]
        query = query.with_columns(pos=pl.coalesce(proxy["pos"] - distance, "pos"))
    name_first = pl.col("snp").is_null() | pl.col("snp").str.contains(fields.POSITION_ID)
    for keys in (["snp"], ["chrom", "pos"]):
        own = proxy.drop("line").unique(keys, keep="first", maintain_order=True)
        query = query.join(own, keys, "left", suffix="_own", maintain_order="left")
        if "snp" not in keys:
            query = query.with_columns(snp=pl.when(name_first).then(pl.coalesce("snp_own", "snp")).otherwise("snp"))
        filled = (pl.coalesce(name, f"{name}_own") for name in own.columns if name not in keys)
        query = query.with_columns(filled).select(proxy.columns)
    return query


def _placed_queries(query: pl.DataFrame, file: InputFile) -> pl.DataFrame:
    """A query that cannot be placed keeps its name, by which a hit can still find it."""
    placed = fields.place_variants(Parsed("", query), file).table.drop("snp")
    rows = fields.named(query.select("line", "snp").join(placed, "line", "left"))
    return rows.rename({new: old for old, new in QUERY.items()})
