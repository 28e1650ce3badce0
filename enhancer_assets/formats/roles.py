"""What a column can stand for, and the names that headers give it. `docs/columns.md` is written from this table."""

from typing import NamedTuple


class Role(NamedTuple):
    name: str  # as `columns` spells it in a study
    meaning: str
    headers: str  # separated by spaces, the most trusted first; case and punctuation do not count


CHROM = Role("chrom", "The chromosome", "chrom chr chromosome seqnames seqname CHR_ID chromosome_name contig")
START = Role("start", "The interval's start", "chromStart start")
END = Role("end", "The interval's end", "chromEnd end stop")

REGIONS = (CHROM, START, END, Role("name", "The region's name", "name id"))

TABLE: dict[str, tuple[Role, ...]] = {"Enhancers and other regions": REGIONS}
