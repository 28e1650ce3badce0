"""LD proxies: the squared correlation of dosages, over the samples called at both variants."""

from collections.abc import Sequence

import numba
import numpy as np
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.genotypes import Block, Panel
from enhancer_assets.formats.ld_tables import QUERY, LdTable
from enhancer_assets.formats.variant_fields import VARIANT
from enhancer_assets.genome.intervals import around, overlaps
from enhancer_assets.variants import identity

_LINK = pl.Schema({"seed": pl.String, "r2": pl.Float64, "is_seed": pl.Boolean} | VARIANT)
_TOLERANCE = 1e-9


@numba.njit(cache=True, nogil=True)
def _sums(dosages: np.ndarray) -> np.ndarray:
    """Each variant's sum, sum of squares and least dosage."""
    sums = np.empty((len(dosages), 3), np.int64)
    for variant in range(len(dosages)):
        row, total, squares, least = dosages[variant], np.int32(0), np.int32(0), np.int8(0)
        for sample in range(len(row)):
            total = np.int32(total + row[sample])
            squares = np.int32(squares + np.int16(row[sample]) * np.int16(row[sample]))
            least = min(least, row[sample])
        sums[variant] = np.int64(total), np.int64(squares), np.int64(least)
    return sums


@numba.njit(cache=True, nogil=True)
def _r_squared(
    seeds: np.ndarray, seed_sums: np.ndarray, block: np.ndarray, seed_rows: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    block_sums, r2 = _sums(block), np.zeros(len(rows))
    for pair in range(len(rows)):
        x, y = seeds[seed_rows[pair]], block[rows[pair]]
        (sx, sxx, least_x), (sy, syy, least_y) = seed_sums[seed_rows[pair]], block_sums[rows[pair]]
        n, sxy = len(x), np.int32(0)
        for sample in range(len(x)):
            sxy = np.int32(sxy + np.int16(x[sample]) * np.int16(y[sample]))
        products = np.int64(sxy)
        if min(least_x, least_y) < 0:
            for sample in range(len(x)):
                a, b = np.int64(x[sample]), np.int64(y[sample])
                if a < 0 or b < 0:
                    n, sx, sy, sxx, syy, products = (n - 1, sx - a, sy - b, sxx - a * a, syy - b * b, products - a * b)
        spread = float(n * sxx - sx * sx) * float(n * syy - sy * sy)
        if spread > 0:
            r2[pair] = float(n * products - sx * sy) ** 2 / spread
    return r2


def _seed_genotypes(panel: Panel, seeds: pl.DataFrame, samples: set[str] | None) -> Block | None:
    """The panel's variant for each seed that it holds.

    A hit that does not say which of a site's alleles it is about is taken to be about the one that varies most.
    """
    blocks = list(panel.blocks(around(seeds, 1), samples))
    if not blocks:
        return None
    variants, dosages = pl.concat(block for block, _ in blocks), np.concatenate([dosages for _, dosages in blocks])
    found = identity.matches(seeds, variants)
    spread = np.ma.masked_less(dosages[found["known_row"].to_numpy()], 0).var(axis=1).filled(0)
    found = found.sort("row", pl.Series(-spread), "known_row").unique("row", keep="first", maintain_order=True)
    rows = found["known_row"].to_numpy()
    return variants[rows].with_columns(seed=seeds["seed"][found["row"]]), dosages[rows]


def _from_genotypes(
    panel: Panel, seeds: pl.DataFrame, window: int, min_r2: float, samples: set[str] | None
) -> list[pl.DataFrame]:
    if (genotyped := _seed_genotypes(panel, seeds, samples)) is None:
        return []
    found, seed_dosages = genotyped
    windows, seed_sums = around(found, 2 * window + 1), _sums(seed_dosages)
    parts = [found.with_columns(r2=1.0, is_seed=True)]
    for variants, dosages in panel.blocks(windows, samples):
        rows, seed_rows = overlaps(around(variants, 1), windows)
        r2 = _r_squared(seed_dosages, seed_sums, dosages, seed_rows, rows)
        linked = r2 >= min_r2 - _TOLERANCE
        parts.append(
            variants[rows[linked]].with_columns(seed=found["seed"][seed_rows[linked]], r2=r2[linked].clip(max=1))
        )
    return parts


def _from_table(table: LdTable, seeds: pl.DataFrame, window: int, min_r2: float) -> list[pl.DataFrame]:
    queries = identity.candidates(seeds, table.queries)
    found = identity.matches(seeds, queries)
    own = queries[found["known_row"]].hstack(seeds.select("seed", seed_chrom="chrom", seed_pos="pos")[found["row"]])
    keyed = own.rename({name: prefixed for prefixed, name in QUERY.items()})
    listed = table.pairs.join(keyed, list(QUERY), nulls_equal=True, maintain_order="left_right")
    near = (pl.col("chrom") == pl.col("seed_chrom")) & ((pl.col("pos") - pl.col("seed_pos")).abs() <= window)
    return [
        own.with_columns(chrom="seed_chrom", pos="seed_pos", r2=1.0, is_seed=True).select(_LINK.names()),
        listed.filter(near, pl.col("r2") >= min_r2 - _TOLERANCE).select("seed", "r2", *VARIANT),
    ]


def population(samples: list[pl.DataFrame], groups: Sequence[str]) -> set[str] | None:
    """The samples to use: those listed, narrowed to some populations; or None for all."""
    if not samples:
        return None
    listed = pl.concat(samples)
    known = set(listed["groups"].explode().drop_nulls())
    if unknown := [group for group in groups if group not in known]:
        raise InputError(
            f"gwas.population names {unknown[0]!r}, which gwas.samples lacks. It has {', '.join(sorted(known)[:40])}."
        )
    return {sample for _, sample, own in listed.iter_rows() if not groups or set(own) & set(groups)}


def proxies(
    seeds: pl.DataFrame, sources: Sequence[Panel | LdTable], window: int, min_r2: float, samples: set[str] | None = None
) -> pl.DataFrame:
    """Every seed's proxies, itself included. Where sources differ on a pair, the greater r² stands."""
    seeds = seeds.drop_nulls("pos").with_columns(snp="seed")
    parts = [pl.DataFrame(schema=_LINK)]
    for source in sources:
        if isinstance(source, LdTable):
            parts += _from_table(source, seeds, window, min_r2)
        else:
            parts += _from_genotypes(source, seeds, window, min_r2, samples)
    parts.append(seeds.select("seed", *VARIANT, r2=1.0, is_seed=True))
    links = pl.concat(parts, how="diagonal").with_columns(pl.col("is_seed").fill_null(False))
    strongest_first = _named(links, seeds).sort(
        ~pl.col("is_seed"), -pl.col("r2"), pl.col("allele1").is_null(), maintain_order=True
    )
    distinct = strongest_first.unique(["seed", "proxy"], keep="first", maintain_order=True)
    return distinct.select("seed", "proxy", "chrom", "pos", "r2", "allele1", "allele2").sort(
        "chrom", "seed", "pos", "proxy"
    )


def _named(links: pl.DataFrame, seeds: pl.DataFrame) -> pl.DataFrame:
    """Adds `proxy`, one name for a variant whichever source lists it: the seed's if it is one, or else an rsID."""
    links = links.sort(~pl.col("is_seed"), ~pl.col("snp").str.starts_with("rs"), maintain_order=True)
    called = identity.one_name_each(pl.concat([seeds.select(VARIANT.names()), links.select(VARIANT.names())]))
    return links.with_columns(proxy=pl.when("is_seed").then("seed").otherwise(called[seeds.height :]))
