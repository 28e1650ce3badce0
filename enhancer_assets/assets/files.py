"""The study's input files as resources, one for each key."""

from collections.abc import Iterable
from typing import Any, Self

import polars as pl

from enhancer_assets.assets.resources import Files, Scope
from enhancer_assets.formats.accounting import Reading
from enhancer_assets.formats.experiments import Experiment
from enhancer_assets.formats.genotypes import Panel
from enhancer_assets.formats.ld_tables import LdTable
from enhancer_assets.genome.chromosomes import Genome
from enhancer_assets.genome.sequence import Fasta
from enhancer_assets.genome.signal import Replicates, Track
from enhancer_assets.storage.checksums import digest
from enhancer_assets.study import Sources, Study

Tables = list[pl.DataFrame]
Tracks = dict[str, Replicates]


class GenomeFiles(Files[Genome]):
    """The chromosomes and their lengths. Every other file is placed on them."""

    key = "genome"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.genome.chrom_sizes or study.genome.fasta

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(lambda: scope.inputs.reference.genome)

    @classmethod
    def made_from(cls, scope: Scope) -> dict[str, Any]:
        return {cls.key: scope.inputs.reference.version}


class FastaFiles(Files[Fasta]):
    key = "genome.fasta"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.genome.fasta

    @classmethod
    def of(cls, scope: Scope) -> Self:
        return cls(lambda: scope.inputs.reference.fasta)

    def read_if_given(self) -> Fasta | None:
        fasta = self.read()
        return fasta if fasta.lengths else None


class AllFiles(Files[list[Reading]]):
    """What came of reading each of the study's files."""

    key = "inputs"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.sources

    @classmethod
    def of(cls, scope: Scope) -> Self:
        inputs, sources = scope.inputs, scope.study.sources
        return cls(lambda: [inputs.parser.reading(file) for one in sources for file in (one, *inputs.listed(one))])

    @classmethod
    def made_from(cls, scope: Scope) -> dict[str, Any]:
        return {cls.key: digest([[source.label, scope.inputs.version(source)] for source in scope.study.sources])}


class GeneFiles(Files[Tables]):
    key = "genome.genes"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.genome.genes


class NoBackgroundFiles(Files[Tables]):
    key = "genome.no_background"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.genome.no_background


class EnhancerFiles(Files[Tables]):
    key = "contacts.enhancers"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.contacts.enhancers


class ExperimentFiles(Files[list[Iterable[Experiment]]]):
    key = "contacts.experiments"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.contacts.experiments


class LoopFiles(Files[Tables]):
    key = "cell_lines.<name>.loops"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.cell_lines[owner].loops


class ValidationFiles(Files[Tables]):
    key = "cell_lines.<name>.validation"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.cell_lines[owner].validation


class CellLineTracks(Files[Tracks]):
    key = "cell_lines.<name>.tracks"

    @staticmethod
    def named_in(study: Study, owner: str) -> dict[str, Sources]:
        return study.cell_lines[owner].tracks


class DnaseBigWigs(Files[list[Track]]):
    key = "cell_lines.<name>.tracks.DNase, as bigWig"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.cell_lines[owner].dnase_bigwigs


class ValidatedFiles(Files[Tables]):
    key = "tissues.<name>.validated"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.tissues[owner].validated


class TissueTracks(Files[Tracks]):
    key = "tissues.<name>.tracks"

    @staticmethod
    def named_in(study: Study, owner: str) -> dict[str, Sources]:
        return study.tissues[owner].tracks


class ReferenceTrack(Files[list[Track]]):
    key = "tissues.<name>.reference_track"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.tissues[owner].reference


class RivalFiles(Files[dict[str, Tables]]):
    key = "tissues.<name>.compare_with"

    @staticmethod
    def named_in(study: Study, owner: str) -> dict[str, Sources]:
        return study.tissues[owner].compare_with


class HitFiles(Files[Tables]):
    key = "gwas.catalog"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.gwas.catalog


class LdFiles(Files[list[Panel | LdTable]]):
    key = "gwas.ld"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.gwas.ld


class SampleFiles(Files[Tables]):
    key = "gwas.samples"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.gwas.samples


class GeneSetFiles(Files[Tables]):
    key = "gwas.gene_sets"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.gwas.gene_sets


class MotifFiles(Files[Tables]):
    key = "gwas.motifs"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.gwas.motifs


class ExpressionFiles(Files[Tables]):
    key = "expression.table"

    @staticmethod
    def named_in(study: Study, owner: str) -> Sources:
        return study.expression.table


class CellTypeTracks(Files[Tracks]):
    key = "expression.dnase"

    @staticmethod
    def named_in(study: Study, owner: str) -> dict[str, Sources]:
        return study.expression.dnase
