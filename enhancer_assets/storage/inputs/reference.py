"""The study's genome: its chromosomes, its sequence, and the chains that lead to it."""

from functools import cached_property
from pathlib import Path

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.bed import read_chrom_sizes
from enhancer_assets.formats.fasta import index_fasta
from enhancer_assets.formats.placing import check_lengths
from enhancer_assets.genome.chromosomes import Genome, assembly_name
from enhancer_assets.genome.liftover import Chain
from enhancer_assets.genome.sequence import Fasta
from enhancer_assets.storage.checksums import digest
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.inputs.locating import Locator, naming
from enhancer_assets.study import GenomeSection, Source


class Reference:
    def __init__(self, section: GenomeSection, locator: Locator, folder: ResultsFolder) -> None:
        self.section, self._locator, self._folder = section, locator, folder
        self._chains: dict[str, Chain] = {}

    def _chain_source(self, assembly: str) -> Source | None:
        return next((files[0] for name, files in self.section.chains.items() if assembly_name(name) == assembly), None)

    def chain(self, assembly: str) -> Chain | None:
        if assembly not in self._chains and (source := self._chain_source(assembly)):
            self._chains[assembly] = self.read_chain(source)
        return self._chains.get(assembly)

    def read_chain(self, source: Source) -> Chain:
        with naming(source):
            for _ in text.blocks(self._locator.path(source)):  # names a damaged or oversized archive
                pass
            try:
                return Chain(self._locator.path(source))
            except ValueError as error:
                raise InputError(f"it is not a UCSC chain file ({error}).") from None

    def _indexed(self, source: Source) -> tuple[Path, Path]:
        with naming(source), self._folder.lock(stem := self._locator.checksum(source)):
            if source.assembly and assembly_name(source.assembly) != assembly_name(self.section.assembly):
                raise InputError("a FASTA cannot be lifted. Give one on the study's assembly.")
            return index_fasta(self._locator.path(source), self._folder.parsed_inputs / stem)

    @cached_property
    def fasta(self) -> Fasta:
        return Fasta([self._indexed(source) for source in self.section.fasta])

    @cached_property
    def genome(self) -> Genome:
        section = self.section
        lengths: dict[str, int] = {}
        for source in section.chrom_sizes:
            with naming(source):
                lengths |= read_chrom_sizes(self._locator.path(source))
        if not section.fasta:
            return Genome.covering(section.assembly, lengths, section.chromosomes)
        sequenced = Genome.covering(section.assembly, self.fasta.lengths, section.chromosomes)
        with naming(section.fasta[0]):
            check_lengths(sequenced.lengths, Genome(sequenced.assembly, lengths, sequenced.chromosomes))
        return Genome(sequenced.assembly, lengths | sequenced.lengths, sequenced.chromosomes)

    @cached_property
    def version(self) -> str:
        return digest([self.genome.assembly, self.genome.lengths, self.genome.chromosomes])
