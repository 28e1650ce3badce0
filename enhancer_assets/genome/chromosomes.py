"""Chromosome names, and the genome that a study covers."""

import re
from dataclasses import dataclass

from enhancer_assets.errors import InputError

_ASSEMBLY_ALIASES = {"grch37": "hg19", "b37": "hg19", "grch38": "hg38", "grcm38": "mm10", "grcm39": "mm39"}
_PRIMARY = re.compile(r"chr(\d{1,2}[A-Za-z]?|[XYZW]|[IVX]+)")
_PREFIX = re.compile(r"^(chr)+", re.IGNORECASE)


def assembly_name(name: str) -> str:
    """One spelling for an assembly: `GRCh37.p13` is `hg19`."""
    plain = re.sub(r"\.p\d+$", "", name.strip().lower())
    return _ASSEMBLY_ALIASES.get(plain, plain)


def chromosome_name(name: str) -> str:
    """One spelling for a chromosome: `20`, `20.0`, `Chr20` and `chr20` are `chr20`."""
    bare = _PREFIX.sub("", name.strip())
    if number := re.fullmatch(r"0*(\d+)(\.0+)?", bare):
        return f"chr{number[1]}"
    if bare.upper() in ("M", "MT"):
        return "chrM"
    return f"chr{bare.upper() if bare.upper() in ('X', 'Y') else bare}"


def is_primary(name: str) -> bool:
    """False for unplaced contigs, alternative haplotypes, decoys and the mitochondrion."""
    return _PRIMARY.fullmatch(name) is not None


@dataclass(frozen=True)
class Genome:
    assembly: str
    lengths: dict[str, int]  # of every contig that the FASTA or chrom_sizes lists
    chromosomes: tuple[str, ...]  # those that the study covers

    @classmethod
    def covering(cls, assembly: str, lengths: dict[str, int], chosen: tuple[str, ...] = ()) -> "Genome":
        names = [chromosome_name(name) for name in chosen] or [name for name in lengths if is_primary(name)]
        if missing := [name for name in names if name not in lengths]:
            raise InputError(f"genome.chromosomes names {missing[0]}, which the FASTA or chrom_sizes lacks.")
        if not names:
            raise InputError("No contig is named like a chromosome: list those to use in genome.chromosomes.")
        return cls(assembly_name(assembly), lengths, tuple(sorted(set(names))))

    @property
    def sizes(self) -> dict[str, int]:
        return {name: self.lengths[name] for name in self.chromosomes}

    @property
    def is_mouse(self) -> bool:
        return self.assembly.startswith("mm")

    def numbered_name(self, name: str) -> str:
        """As `chromosome_name`, for PLINK and the Catalog, which count X, Y and XY on from the autosomes."""
        spelled = chromosome_name(name)
        x = 20 if self.is_mouse and not name.lower().startswith("chr") else 23
        sex = {f"chr{x}": "chrX", f"chr{x + 1}": "chrY", f"chr{x + 2}": "chrX", "chrXY": "chrX"}
        return spelled if spelled in self.lengths else sex.get(spelled, spelled)
