"""Contacts called from a matrix: `.cool`, `.mcool`, `.hic`, or HiC-Pro triplets with their bins."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.delimited import read_rows
from enhancer_assets.formats.dots import MAX_DISTANCE, MIN_DISTANCE, ChromosomeMatrix, find_dots
from enhancer_assets.formats.loops import as_contacts, max_q_of
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import check_lengths
from enhancer_assets.genome.chromosomes import chromosome_name, is_primary

PREFERRED_RESOLUTION, MAX_RESOLUTION = 5_000, 50_000
FORMATS = ("cool", "mcool", "hic", "hicpro")
_SPARSE_SHARE = 0.1
_STORED_WEIGHTS = ("weight", "ICE", "SCALE", "KR")  # cooler's, hictk's and Juicer's
_VARIABLE_BINS = (
    "it has variable bins, such as restriction fragments, and contacts are called only in bins of one size. "
    f"Bin the reads again, at {PREFERRED_RESOLUTION:,} bp."
)


def is_matrix(file: InputFile) -> bool:
    triplets = file.source.bins is not None or ".matrix" in file.path.suffixes
    return triplets or file.source.format in FORMATS or text.starts_with(file.path, b"\x89HDF", b"HIC\0")


def read_matrix(file: InputFile) -> Parsed:
    """The pixels that stand out. `min_count` alone takes the place of that test; with `max_q`, both apply."""
    source, binary = file.source, text.starts_with(file.path, b"\x89HDF", b"HIC\0")
    if source.min_score is not None:
        raise InputError("`min_score` is set, but a matrix has no scores. Use `min_count` or `max_q`.")
    tested = max_q_of(source) < 1 and (source.min_count is None or source.max_q is not None)
    found, seen, searched, whole = [], 0, 0, True
    for matrix in _binary_pixels(file) if binary else _hicpro_pixels(file):
        size = matrix.size
        pixels = matrix.pixels.filter(((pl.col("bin2") - pl.col("bin1")) * size).is_between(MIN_DISTANCE, MAX_DISTANCE))
        seen, whole = seen + pixels.height, whole and (pixels["count"] % 1 == 0).all()
        searched += sum(matrix.bins - offset for offset in matrix.offsets)
        if tested and pixels.height:
            pixels = find_dots(matrix, max_q_of(source))
        edges: dict[str, pl.Expr] = {}
        for end in "12":
            start = pl.col(f"bin{end}") * size
            edges |= {
                f"chrom{end}": pl.lit(matrix.chrom),
                f"start{end}": start,
                f"end{end}": (start + size).clip(upper_bound=matrix.length),
            }
        found.append(pixels.filter(pl.col("count") >= (source.min_count or 0)).with_columns(**edges))
    if not seen:
        raise InputError("the matrix has no counts 20 kb to 2 Mb off the diagonal on the study's chromosomes.")
    table = pl.concat(found).with_columns(line=pl.int_range(1, pl.len() + 1))
    counted = {"pixels not called as contacts": seen - table.height}
    parsed = Parsed(f"a contact matrix in {size:,} bp bins", table, counted=counted, passed_over=(*counted,))
    if tested and not whole:
        parsed = parsed.warn("its counts are not whole numbers, so the test of each pixel is rough. Give raw counts")
    if tested and seen < _SPARSE_SHARE * searched:
        parsed = parsed.warn(
            f"only {seen / searched:.0%} of its pixels have a read, so few can stand out. Try a coarser `resolution`"
        )
    return as_contacts(parsed, file)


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
        if content.attrs.get("bin-type") == "variable":
            return InputError(_VARIABLE_BINS)
        _refuse_coarse(int(content.attrs.get("bin-size", 0)))
    return InputError("it is truncated, or from an early version of cooler. Write it again with a current one.")


def _wanted(name: str, file: InputFile) -> bool:
    chrom = chromosome_name(name)
    return is_primary(chrom) if file.foreign_assembly else chrom in file.genome.chromosomes


def _binary_pixels(file: InputFile) -> Iterator[ChromosomeMatrix]:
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
        if 0 in offered:
            raise InputError(_VARIABLE_BINS)
        fine = [size for size in offered if size >= PREFERRED_RESOLUTION] or [max(offered)]
        size = file.source.resolution or min(fine)
        if size not in offered:
            raise InputError(f"it has no resolution {size}. Choose one of {', '.join(map(str, offered))}.")
        _refuse_coarse(size)
        matrix = hictkpy.File(file.path, size)
        if not file.foreign_assembly:
            check_lengths(matrix.chromosomes(), file.genome)
        stored = next((name for name in _STORED_WEIGHTS if matrix.has_normalization(name)), None)
        bias, first_bin = matrix.weights(stored, divisive=True) if stored else None, 0
        for name, length in matrix.chromosomes().items():
            own_bins = slice(first_bin, first_bin := first_bin + -(-length // size))
            if _wanted(name, file):
                selected = matrix.fetch(name, count_type="float64", diagonal_band_width=MAX_DISTANCE // size + 1)
                pixels = pl.DataFrame(selected.to_arrow()).select(
                    *((pl.col(f"bin{end}_id").cast(pl.Int64) - own_bins.start).alias(f"bin{end}") for end in "12"),
                    "count",
                )
                yield ChromosomeMatrix(name, length, size, pixels, None if bias is None else bias[own_bins])
    except RuntimeError as error:
        raise InputError(f"the matrix is truncated or damaged ({str(error).splitlines()[0]}).") from None


def _hicpro_pixels(file: InputFile) -> Iterator[ChromosomeMatrix]:
    if "bins" not in file.companions:
        raise InputError('a HiC-Pro matrix needs its bins: { path = "....matrix", bins = "..._abs.bed" }.')
    bins = _hicpro_bins(file.companions["bins"])
    size = int((bins["end"] - bins["start"]).to_numpy().max())
    if (bins["start"] % size != 0).any():
        raise InputError(_VARIABLE_BINS)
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
            own = within.filter(chrom1=name).sort("line")
            pixels = own.select(bin1=pl.col("start1") // size, bin2=pl.col("start2") // size, count="count")
            yield ChromosomeMatrix(name, length, size, pixels)


def _hicpro_bins(path: Path) -> pl.DataFrame:
    rows = read_rows(path)
    bins = rows.cells.select(*rows.interval(0), bin=rows.coordinate(3))
    if any(bins.null_count().row(0)):
        raise InputError("its `bins` file should have four columns: chromosome, start, end and bin number.")
    return bins
