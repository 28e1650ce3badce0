"""Input files as the analyses take them: tables, tracks, LD sources and streams of experiments."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from enhancer_assets.formats import bigwig, genotypes, plink_panels, vcf_panels
from enhancer_assets.formats.experiments import Experiment, listed_file
from enhancer_assets.formats.ld_tables import LdTable
from enhancer_assets.genome.signal import BigWigTrack, IntervalTrack
from enhancer_assets.storage import code_versions
from enhancer_assets.storage.checksums import digest
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.inputs.locating import Downloads, FileError, Locator
from enhancer_assets.storage.inputs.parsing import Parser
from enhancer_assets.storage.inputs.reference import Reference
from enhancer_assets.study import Source, Study


class Inputs:
    def __init__(self, study: Study, folder: ResultsFolder, downloads: Downloads = "missing") -> None:
        self.locator = Locator(folder, downloads)
        self.reference = Reference(study.genome, self.locator, folder)
        self.parser = Parser(self.locator, self.reference, folder)

    def version(self, source: Source) -> str:
        """Of what `load` gives: the file, any that it lists, and the code that reads and loads them."""
        files = [self.parser.version(file) for file in (source, *self.listed(source))]
        return digest([files, code_versions.of_modules(__name__)])

    def listed(self, source: Source) -> list[Source]:
        """The files that a manifest lists."""
        return (
            [file for _, *files in self._experiments(source) for file in files if file]
            if source.kind == "experiments"
            else []
        )

    def _experiments(self, manifest: Source) -> Iterator[tuple[Any, ...]]:
        for row in self.parser.parsed(manifest).table.iter_rows(named=True):
            signal = row["signal"] and listed_file(manifest, row["signal"], row["assembly"])
            yield row["target"], listed_file(manifest, row["peaks"], row["assembly"], row["md5"]), signal

    def load(self, source: Source) -> Any:
        if source.kind == "experiments":
            return (
                Experiment(target, self._peaks(peaks), signal and self._bigwig(signal))
                for target, peaks, signal in self._experiments(source)
            )
        parsed = self.parser.parsed(source)
        match source.kind, parsed.format:
            case "track", bigwig.IN_PLACE:
                return BigWigTrack(self.locator.path(source))
            case "track", _:
                return IntervalTrack(parsed.table)
            case "ld", genotypes.PLINK:
                return plink_panels.PlinkPanel(self.parser.file(source), parsed.table)
            case "ld", genotypes.VCF:
                return vcf_panels.VcfPanel(self.parser.file(source))
            case "ld", _:
                return LdTable(source.label, parsed.table)
            case "hits", _:
                return parsed.table.with_columns(source=pl.lit(source.label))
        return parsed.table

    def _peaks(self, source: Source) -> pl.DataFrame:
        if self._is_bigwig(source):
            raise FileError(
                f"{source.label}: the manifest's `peaks` column needs peak files; a bigWig goes under `signal`."
            )
        return self.parser.parsed(source).table

    def _bigwig(self, source: Source) -> BigWigTrack:
        if not self._is_bigwig(source):
            raise FileError(f"{source.label}: the manifest's `signal` column needs a bigWig on the study's assembly.")
        return BigWigTrack(self.locator.path(source))

    def _is_bigwig(self, source: Source) -> bool:
        return self.parser.parsed(source, with_table=False).format == bigwig.IN_PLACE
