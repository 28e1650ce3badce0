"""bigWig tracks, which are read in place unless they must be lifted."""

import struct
from pathlib import Path

import polars as pl
import pyBigWig

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import check_lengths, place
from enhancer_assets.genome.signal import BigWigTrack

IN_PLACE = "bigWig"
_MAGIC = struct.pack("<I", 0x888FFC26)


def is_bigwig(path: Path) -> bool:
    return text.starts_with(path, _MAGIC)


def read_bigwig(file: InputFile) -> Parsed:
    # From version 4, a whole bigWig ends as it starts; libBigWig notices truncation only on reaching it, if at all.
    with file.path.open("rb") as stream:
        version = int.from_bytes(stream.read(6)[4:], "little")
        stream.seek(-len(_MAGIC), 2)
        if version >= 4 and stream.read() != _MAGIC:
            raise InputError("the bigWig is truncated. Fetch or write it again.")
    try:
        track = BigWigTrack(file.path)
    except RuntimeError:
        raise InputError("the bigWig is damaged. Fetch or write it again.") from None
    if file.foreign_assembly:
        intervals = track.intervals().with_columns(line=pl.int_range(1, pl.len() + 1))
        return place(Parsed("bigWig, lifted", intervals), file)
    check_lengths(track.lengths, file.genome)
    return Parsed(IN_PLACE, pl.DataFrame({"chrom": list(track.lengths)}))


def write_bigwig(path: Path, sizes: dict[str, int], intervals: pl.DataFrame) -> None:
    """Writes sorted intervals that do not overlap, each with a `value`."""
    with pyBigWig.open(str(path), "w") as file:
        file.addHeader(list(sizes.items()))
        for chrom in sizes:
            if (here := intervals.filter(chrom=chrom)).height:
                values = here["value"].cast(pl.Float64).to_list()
                file.addEntries(
                    [chrom] * here.height, here["start"].to_list(), ends=here["end"].to_list(), values=values
                )
