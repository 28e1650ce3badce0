"""Contacts called from a matrix: `.cool`, `.mcool`, `.hic`, or HiC-Pro triplets with their bins."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import gammainc

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.delimited import read_rows
from enhancer_assets.formats.loops import DEFAULT_MAX_Q, as_contacts
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import check_lengths
from enhancer_assets.genome.chromosomes import chromosome_name, is_primary

MIN_DISTANCE, MAX_DISTANCE = 20_000, 2_000_000
PREFERRED_RESOLUTION, MAX_RESOLUTION = 5_000, 50_000
FORMATS = ("cool", "mcool", "hic", "hicpro")

# A chromosome, its length, the bin size, and pixels as `start1, start2, count`.
_Pixels = Iterator[tuple[str, int, int, pl.DataFrame]]


def is_matrix(file: InputFile) -> bool:
    triplets = file.source.bins is not None or ".matrix" in file.path.suffixes
    return triplets or file.source.format in FORMATS or text.starts_with(file.path, b"\x89HDF", b"HIC\0")


def read_matrix(file: InputFile) -> Parsed:
    binary = text.starts_with(file.path, b"\x89HDF", b"HIC\0")
    min_count = file.source.min_count
    max_q = DEFAULT_MAX_Q if file.source.max_q is None else file.source.max_q
    found, tests, seen = [], 0, 0
    for chrom, length, size, pixels in _binary_pixels(file) if binary else _hicpro_pixels(file):
        bins, offset = -(-length // size), (pl.col("start2") - pl.col("start1")) // size
        band = pixels.filter((offset * size).is_between(MIN_DISTANCE, MAX_DISTANCE))
        # Empty pixels count towards both the mean and the number of tests.
        band = band.with_columns(mean=pl.col("count").sum().over(offset) / (bins - offset))
        tests += sum(max(bins - d, 0) for d in range(-(-MIN_DISTANCE // size), MAX_DISTANCE // size + 1))
        seen += band.height
        band = band.with_columns(p=gammainc(band["count"].to_numpy(), band["mean"].to_numpy()))
        possible = (pl.col("count") > pl.col("mean")) & (pl.col("p") <= max_q)
        found.append(
            band.filter(possible if min_count is None else pl.col("count") >= min_count).select(
                "start1",
                "start2",
                "p",
                *((pl.col(f"start{end}") + size).clip(upper_bound=length).alias(f"end{end}") for end in "12"),
                chrom1=pl.lit(chrom),
                chrom2=pl.lit(chrom),
            )
        )
    if not seen:
        raise InputError("the matrix has no counts 20 kb to 2 Mb off the diagonal on the study's chromosomes.")
    called = pl.concat(found).sort("p", "chrom1", "start1", "start2")
    if min_count is None:
        passing = np.flatnonzero(called["p"].to_numpy() <= max_q * np.arange(1, called.height + 1) / tests)
        called = called.head(passing.max(initial=-1) + 1)
    table = called.with_columns(line=pl.int_range(1, pl.len() + 1))
    counted = {"pixels not called as contacts": seen - called.height}
    return as_contacts(Parsed(f"a contact matrix in {size:,} bp bins", table, counted=counted), file)


def _refuse_coarse(size: int) -> None:
    if size > MAX_RESOLUTION:
        raise InputError(
            f"its resolution of {size:,} bp is too coarse to tell enhancers apart. "
            f"Give a matrix with bins of {MAX_RESOLUTION:,} bp or less; {PREFERRED_RESOLUTION:,} is best."
        )


def _old_cooler(path: Path) -> InputError:
    """Early coolers lack an attribute that hictk requires, but their resolution can still be checked."""
    import h5py

    with suppress(OSError), h5py.File(path) as content:
        _refuse_coarse(int(content.attrs.get("bin-size", 0)))
    return InputError("it is truncated, or from an early version of cooler. Write it again with a current one.")


def _wanted(name: str, file: InputFile) -> bool:
    chrom = chromosome_name(name)
    return is_primary(chrom) if file.foreign_assembly else chrom in file.genome.chromosomes


def _binary_pixels(file: InputFile) -> _Pixels:
    try:
        import hictkpy
    except ImportError:
        raise InputError('reading it needs the `matrices` extra: pip install ".[matrices]" in the clone.') from None
    try:
        if hictkpy.is_hic(file.path) or hictkpy.is_mcool_file(file.path):
            offered = [int(size) for size in hictkpy.MultiResFile(file.path).resolutions()]
        elif hictkpy.is_cooler(file.path):
            offered = [hictkpy.File(file.path).resolution()]
        else:
            raise _old_cooler(file.path)
        fine = [size for size in offered if size >= PREFERRED_RESOLUTION] or [max(offered)]
        size = file.source.resolution or min(fine)
        if size not in offered:
            raise InputError(f"it has no resolution {size}. Choose one of {', '.join(map(str, offered))}.")
        _refuse_coarse(size)
        matrix = hictkpy.File(file.path, size)
        if not file.foreign_assembly:
            check_lengths(matrix.chromosomes(), file.genome)
        for name, length in matrix.chromosomes().items():
            if _wanted(name, file):
                selected = matrix.fetch(
                    name, count_type="float64", join=True, diagonal_band_width=MAX_DISTANCE // size + 1
                )
                pixels = pl.DataFrame(selected.to_arrow().select(["start1", "start2", "count"]))
                yield name, length, size, pixels.cast({"start1": pl.Int64, "start2": pl.Int64})
    except RuntimeError as error:
        raise InputError(f"the matrix is truncated or damaged ({str(error).splitlines()[0]}).") from None


def _hicpro_pixels(file: InputFile) -> _Pixels:
    if "bins" not in file.companions:
        raise InputError('a HiC-Pro matrix needs its bins: { path = "....matrix", bins = "..._abs.bed" }.')
    bins = _hicpro_bins(file.companions["bins"])
    size = int((bins["end"] - bins["start"]).to_numpy().max())
    _refuse_coarse(size)
    lengths = dict(bins.group_by("chrom", maintain_order=True).agg(pl.col("end").max()).iter_rows())
    if not file.foreign_assembly:
        check_lengths(lengths, file.genome)
    rows = read_rows(file.path)
    first, second = rows.coordinate(0), rows.coordinate(1)
    triplets = rows.cells.select(
        "line", bin1=pl.min_horizontal(first, second), bin2=pl.max_horizontal(first, second), count=rows.number(2)
    )
    for end in "12":
        triplets = triplets.join(bins.select(pl.all().name.suffix(end)), on=f"bin{end}", how="left")
    if (faulty := triplets.filter(pl.any_horizontal(pl.all().is_null()))).height:
        raise InputError(f"line {faulty['line'][0]} is not two bins of the `bins` file and a count.")
    within = triplets.filter(pl.col("chrom1") == pl.col("chrom2")).unique(["bin1", "bin2"], keep="first")
    for name, length in lengths.items():
        if _wanted(name, file):
            yield (name, length, size, within.filter(chrom1=name).sort("line").select("start1", "start2", "count"))


def _hicpro_bins(path: Path) -> pl.DataFrame:
    rows = read_rows(path)
    bins = rows.cells.select(*rows.interval(0), bin=rows.coordinate(3))
    if any(bins.null_count().row(0)):
        raise InputError("its `bins` file should have four columns: chromosome, start, end and bin number.")
    return bins
