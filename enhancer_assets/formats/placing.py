"""Puts a file's intervals on the study's genome: one spelling, one assembly, within the chromosomes."""

from collections.abc import Callable, Mapping

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.genome.chromosomes import Genome, chromosome_name, is_primary
from enhancer_assets.genome.intervals import INTERVAL
from enhancer_assets.genome.liftover import Chain

OUTSIDE = "outside the study's chromosomes"
UNPLACED = "on an unplaced contig or the mitochondrion"
DECLARE_ASSEMBLY = 'Declare its assembly, as in { path = "...", assembly = "hg38" }, and give a chain in genome.chains.'


def wrong_assembly(evidence: str, genome: Genome) -> InputError:
    return InputError(f"{evidence}, so it is not on {genome.assembly}. {DECLARE_ASSEMBLY}")


def check_lengths(lengths: Mapping[str, int], genome: Genome) -> None:
    """Compares the chromosome lengths in a file's header with the study's."""
    named = {chromosome_name(name): length for name, length in lengths.items()}
    for chrom, length in named.items():
        if is_primary(chrom) and genome.lengths.get(chrom, length) != length:
            raise wrong_assembly(f"its {chrom} has {length:,} bases, not {genome.lengths[chrom]:,}", genome)
    if not named.keys() & set(genome.chromosomes):
        raise InputError(f"it has none of the study's chromosomes; its first is {next(iter(lengths), 'absent')}.")


def chain_for(file: InputFile) -> Chain | None:
    if (assembly := file.foreign_assembly) is None:
        return None
    if (chain := file.chains(assembly)) is None:
        raise InputError(
            f"it is on {assembly}, and the study on {file.genome.assembly}. "
            f"Add genome.chains.{assembly}, a UCSC chain file from one to the other."
        )
    return chain


def respell(table: pl.DataFrame, column: str, spell: Callable[[str], str] = chromosome_name) -> pl.DataFrame:
    changed = {name: spell(name) for name in table[column].drop_nulls().unique() if spell(name) != name}
    return table.with_columns(pl.col(column).replace(changed)) if changed else table


def _lifted(table: pl.DataFrame, names: list[str], chain: Chain) -> pl.DataFrame:
    lifted = chain.lift(table.select(names).rename(dict(zip(names, INTERVAL, strict=True))))
    table = table.with_columns(lifted[old].alias(new) for old, new in zip(INTERVAL, names, strict=True))
    if "strand" not in table.columns:
        return table
    flipped = pl.col("strand").replace({"+": "-", "-": "+"})
    return table.with_columns(strand=pl.when(lifted["reversed"]).then(flipped).otherwise("strand"))


def place(
    parsed: Parsed,
    file: InputFile,
    ends: tuple[str, ...] = ("",),
    spell: Callable[[str], str] = chromosome_name,
    keep_outside: bool = False,
    points: bool = False,
) -> Parsed:
    """Cleans the `chrom`, `start` and `end` columns that carry each suffix in `ends`.

    With `points`, an interval whose start equals its end is the base at that 1-based position.
    """
    genome, chain = file.genome, chain_for(file)
    for suffix in ends:
        names = [f"{name}{suffix}" for name in ("chrom", "start", "end")]
        chrom, start, end = map(pl.col, names)
        if points and parsed.table.select((start == end).any()).item():
            parsed = parsed.having(parsed.table.with_columns(start - ((start == end) & (end > 0)).cast(pl.Int64)))
        parsed = (
            parsed.having(respell(parsed.table, names[0], lambda name: genome.own_spelling(spell(name))))
            .reject(pl.any_horizontal(pl.col(names).is_null()), "a coordinate is missing or not a whole number")
            .reject(start < 0, "start is negative")
            .reject(start > end, "start is after end")
            .reject(start == end, "the interval is empty")
        )
        if chain:
            parsed = parsed.having(_lifted(parsed.table, names, chain))
            parsed = parsed.reject(chrom.is_null(), f"does not lift from {file.foreign_assembly}")
        unplaced = [
            name for name in parsed.table[names[0]].unique() if not is_primary(name) and name not in genome.chromosomes
        ]
        parsed = parsed.reject(chrom.is_in(unplaced), UNPLACED)
        length = chrom.replace_strict(genome.lengths, default=None, return_dtype=pl.Int64)
        overhanging = parsed.table.filter(end > length)
        if (beyond := overhanging.filter(start >= length)).height:
            line, name, position = beyond.select("line", chrom, start).row(0)
            raise wrong_assembly(
                f"line {line} starts at {name}:{position:,}, beyond that chromosome's {genome.lengths[name]:,} bases",
                genome,
            )
        if overhanging.height:
            parsed = parsed.reject(end > length, "overhangs the chromosome's end")
    if keep_outside:
        return parsed
    return parsed.pass_over(~pl.any_horizontal(pl.col(f"chrom{s}").is_in(genome.chromosomes) for s in ends), OUTSIDE)


def place_points(parsed: Parsed, file: InputFile) -> Parsed:
    """As `place`, for `chrom` and a 1-based `pos`. Every chromosome is kept: an rsID may be looked up there."""
    intervals = parsed.having(parsed.table.with_columns(start=pl.col("pos") - 1, end="pos"))
    placed = place(intervals, file, spell=file.genome.numbered_name, keep_outside=True)
    return placed.having(placed.table.with_columns(pos="end").drop("start", "end"))
