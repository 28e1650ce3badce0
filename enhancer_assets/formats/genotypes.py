"""What every panel of genotypes offers, and the samples to use from it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats.columns import read_table
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.roles import SAMPLES

PLINK, VCF = "PLINK genotypes", "VCF genotypes"
BLOCK = 12_000  # variants at a time: about 30 MB of dosages for 1000 Genomes
MISSING = np.int8(-9)
Block = tuple[pl.DataFrame, np.ndarray]


class Panel(ABC):
    file: InputFile

    @property
    def label(self) -> str:
        return self.file.source.label

    @abstractmethod
    def variants(self, regions: pl.DataFrame | None) -> Iterator[pl.DataFrame]:
        """The panel's variants, in parts. It may leave out those beyond `regions`, where that saves reading them."""

    @abstractmethod
    def blocks(self, regions: pl.DataFrame, samples: set[str] | None) -> Iterator[Block]:
        """The variants within regions, with their `(variants, samples)` int8 dosages; a negative one is missing.

        Which allele is counted, and in what unit, may differ between variants. Neither changes r².
        """


def commonest_allele(copies: np.ndarray) -> np.ndarray:
    """From `(alleles, samples)` dosages, the commonest allele's. PLINK 2 too sets it against all the others."""
    return copies[copies.clip(0).sum(axis=1).argmax()]


def chosen_samples(file: InputFile, samples: list[str], wanted: set[str] | None) -> list[int]:
    chosen = [at for at, sample in enumerate(samples) if wanted is None or sample in wanted]
    if len(chosen) < 2:
        raise InputError(
            f"{file.source.label} has {len(chosen)} of the samples in gwas.samples and gwas.population; LD needs many."
        )
    return chosen


def read_samples(file: InputFile) -> Parsed:
    """Sample ids, each with the groups that it belongs to, as in the 1000 Genomes `.panel` file."""
    table = read_table(file, SAMPLES, header_has=["sample"], all_text=True)
    sample = table.needed("sample", 0)
    others = [table.text(at) for at in range(table.width) if at != sample] or [table.text(None)]
    rows = table.cells.select("line", sample=table.text(sample), groups=pl.concat_list(others).list.drop_nulls())
    return table.parsed("samples", rows).reject(pl.col("sample").is_null(), "it names no sample")
