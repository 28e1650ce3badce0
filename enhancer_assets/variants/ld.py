"""LD proxies: the squared correlation of dosages, over the samples called at both variants."""

from collections.abc import Sequence

import numba
import numpy as np
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.genotypes import Panel
from enhancer_assets.formats.ld_tables import LdTable
from enhancer_assets.genome.intervals import around, overlaps

PROXY = pl.Schema(
    {
        "seed": pl.String,
        "proxy": pl.String,
        "chrom": pl.String,
        "pos": pl.Int64,
        "r2": pl.Float64,
        "allele1": pl.String,
        "allele2": pl.String,
    }
)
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


def _seed_genotypes(
    panel: Panel, seeds: pl.DataFrame, samples: set[str] | None
) -> tuple[pl.DataFrame, np.ndarray] | None:
    """The panel's variant for each seed: at its position, and of its name if several are there."""
    blocks = list(panel.blocks(around(seeds, 1), samples))
    if not blocks:
        return None
    variants = pl.concat(block for block, _ in blocks).with_row_index("row")
    named = pl.col("seed").str.starts_with("rs") & pl.col("snp").str.starts_with("rs")
    found = (
        seeds.select("seed", "chrom", "pos")
        .join(variants, on=["chrom", "pos"])
        .sort(pl.col("snp") != pl.col("seed"), ~named, "row")
        .unique("seed", keep="first", maintain_order=True)
    )
    return found, np.concatenate([dosages for _, dosages in blocks])[found["row"].to_numpy()]


def _from_genotypes(
    panel: Panel, seeds: pl.DataFrame, window: int, min_r2: float, samples: set[str] | None
) -> list[pl.DataFrame]:
    if (genotyped := _seed_genotypes(panel, seeds, samples)) is None:
        return []
    found, seed_dosages = genotyped
    windows, seed_sums = around(found, 2 * window + 1), _sums(seed_dosages)
    parts = [found.with_columns(proxy="seed", r2=1.0).select(PROXY.names())]
    for variants, dosages in panel.blocks(windows, samples):
        rows, seed_rows = overlaps(around(variants, 1), windows)
        r2 = _r_squared(seed_dosages, seed_sums, dosages, seed_rows, rows)
        linked = r2 >= min_r2 - _TOLERANCE
        own = found[seed_rows[linked]]
        proxies = variants[rows[linked]].with_columns(seed=own["seed"], proxy="snp", r2=r2[linked].clip(max=1))
        parts.append(proxies.filter(pl.col("proxy") != own["snp"]).select(PROXY.names()))
    return parts


def _from_table(table: LdTable, seeds: pl.DataFrame, window: int, min_r2: float) -> pl.DataFrame:
    listed = table.rows.join(seeds.select("seed", "chrom", seed_pos="pos"), on=["seed", "chrom"])
    near = (pl.col("pos") - pl.col("seed_pos")).abs() <= window
    return listed.filter(near, pl.col("r2") >= min_r2 - _TOLERANCE).rename({"snp": "proxy"}).select(PROXY.names())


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
    seeds, parts = seeds.drop_nulls("pos"), []
    for source in sources:
        if isinstance(source, LdTable):
            parts.append(_from_table(source, seeds, window, min_r2))
        else:
            parts += _from_genotypes(source, seeds, window, min_r2, samples)
    parts.append(seeds.select("seed", "chrom", "pos", proxy="seed", r2=1.0))
    united = pl.concat([pl.DataFrame(schema=PROXY), *parts], how="diagonal").sort(
        "r2", descending=True, maintain_order=True
    )
    return united.unique(["seed", "proxy"], keep="first", maintain_order=True).sort("chrom", "seed", "pos", "proxy")
