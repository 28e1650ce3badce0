"""A study's input files: found or fetched, versioned by content, and parsed once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from enhancer_assets.contacts.hub_activity import Experiment
from enhancer_assets.errors import InputError
from enhancer_assets.files import replacing, write_atomically
from enhancer_assets.formats import bigwig, genotypes, plink_panels, readers, remote, text, vcf_panels
from enhancer_assets.formats.accounting import Reading
from enhancer_assets.formats.bed import read_chrom_sizes
from enhancer_assets.formats.experiments import listed_file
from enhancer_assets.formats.fasta import index_fasta
from enhancer_assets.formats.ld_tables import LdTable
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.formats.placing import check_lengths
from enhancer_assets.genome.chromosomes import Genome, assembly_name
from enhancer_assets.genome.liftover import Chain
from enhancer_assets.genome.sequence import Fasta
from enhancer_assets.genome.signal import BigWigTrack, IntervalTrack
from enhancer_assets.storage import code_versions
from enhancer_assets.storage.checksums import digest, read_json
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.study import Source, Study, is_url

GENOME_KINDS = {"fasta": "FASTA", "chrom_sizes": "chromosome sizes", "chain": "UCSC chain"}
_READ_IN_PLACE = (bigwig.IN_PLACE, genotypes.VCF, *GENOME_KINDS.values())


class FileError(InputError):
    """An `InputError` that already names its file."""


@contextmanager
def naming(source: Source) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(f"{source.label}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise FileError(
            f"{source.label}: {error.strerror}: {error.filename}. Paths are relative to the file that names them."
        ) from None


class Inputs:
    def __init__(self, study: Study, folder: ResultsFolder, refresh: bool = False) -> None:
        """With `refresh`, servers are asked whether their files have changed."""
        self.study, self._folder, self._refresh = study, folder, refresh
        self._cache = folder.cache / "inputs"
        self._paths: dict[str, Path] = {}
        self._versions: dict[Source, str] = {}
        self._chains: dict[str, Chain] = {}

    def path(self, source: Source) -> Path:
        if source.location not in self._paths:
            with naming(source):
                self._paths[source.location] = remote.local_file(source, self._refresh)
        return self._paths[source.location]

    def checksum(self, source: Source) -> str:
        with naming(source):
            checksum = self._folder.checksums.of(self.path(source))
            if source.sha256 and source.sha256.lower() != checksum:
                raise InputError(f"its sha256 is {checksum}, not the one that the study gives. Fetch it again.")
        return checksum

    def companions(self, source: Source) -> dict[str, Source]:
        paths = {"bins": source.bins} if source.bins else {}
        if source.kind == "ld":
            paths = plink_panels.plink_members(source.path, source.location)
            for ending in () if is_url(source.location) else (".csi", ".tbi"):
                if Path(source.location + ending).exists():
                    paths["index"] = source.path + ending
        return {role: source if path == source.path else source.companion(path) for role, path in paths.items()}

    def _chain_source(self, assembly: str) -> Source | None:
        return next(
            (files[0] for name, files in self.study.genome.chains.items() if assembly_name(name) == assembly), None
        )

    def _chain(self, assembly: str) -> Chain | None:
        if assembly not in self._chains and (source := self._chain_source(assembly)):
            self._chains[assembly] = self._read_chain(source)
        return self._chains.get(assembly)

    def _read_chain(self, source: Source) -> Chain:
        with naming(source):
            for _ in text.blocks(self.path(source)):  # names a damaged or oversized archive
                pass
            try:
                return Chain(self.path(source))
            except ValueError as error:
                raise InputError(f"it is not a UCSC chain file ({error}).") from None

    def _indexed(self, source: Source) -> tuple[Path, Path]:
        with naming(source), self._folder.lock(stem := self.checksum(source)):
            if source.assembly and assembly_name(source.assembly) != assembly_name(self.study.genome.assembly):
                raise InputError("a FASTA cannot be lifted. Give one on the study's assembly.")
            return index_fasta(self.path(source), self._cache / stem)

    @cached_property
    def fasta(self) -> Fasta:
        return Fasta([self._indexed(source) for source in self.study.genome.fasta])

    @cached_property
    def genome(self) -> Genome:
        section = self.study.genome
        lengths: dict[str, int] = {}
        for source in section.chrom_sizes:
            with naming(source):
                lengths |= read_chrom_sizes(self.path(source))
        if not section.fasta:
            return Genome.covering(section.assembly, lengths, section.chromosomes)
        sequenced = Genome.covering(section.assembly, self.fasta.lengths, section.chromosomes)
        with naming(section.fasta[0]):
            check_lengths(sequenced.lengths, Genome(sequenced.assembly, lengths, sequenced.chromosomes))
        return Genome(sequenced.assembly, lengths | sequenced.lengths, sequenced.chromosomes)

    @cached_property
    def genome_version(self) -> str:
        return digest([self.genome.assembly, self.genome.lengths, self.genome.chromosomes])

    def _content_version(self, source: Source) -> str:
        """Of everything that decides how the file is parsed."""
        if source.kind in GENOME_KINDS:
            return self.checksum(source)
        if source not in self._versions:
            self._versions[source] = self._describe(source)
        return self._versions[source]

    def _describe(self, source: Source) -> str:
        # VISTA's table and ENCODE's manifest state their own assemblies.
        lifted = source.assembly or source.kind in ("validated", "experiments")
        chains = {name: self.checksum(files[0]) for name, files in self.study.genome.chains.items() if lifted}
        files = [self.checksum(file) for file in (source, *self.companions(source).values())]
        options = source.model_dump(exclude={"sha256", "md5"})
        reader = code_versions.of_modules(readers.__name__)
        return digest([source.kind, options, files, chains, self.genome_version, reader])

    def version(self, source: Source) -> str:
        return digest([self._content_version(file) for file in (source, *self.listed(source))])

    def listed(self, source: Source) -> list[Source]:
        """The files that a manifest lists."""
        return (
            [file for _, *files in self._experiments(source) for file in files if file]
            if source.kind == "experiments"
            else []
        )

    def _experiments(self, manifest: Source) -> Iterator[tuple[Any, ...]]:
        for row in self.parsed(manifest).table.iter_rows(named=True):
            signal = row["signal"] and listed_file(manifest, row["signal"], row["assembly"])
            yield row["target"], listed_file(manifest, row["peaks"], row["assembly"], row["md5"]), signal

    def file(self, source: Source) -> InputFile:
        companions = {role: self.path(file) for role, file in self.companions(source).items()}
        return InputFile(source, self.path(source), self.genome, self._chain, companions)

    def parsed(self, source: Source, with_table: bool = True) -> Parsed:
        stem = self._cache / self._content_version(source)
        about, parts = (
            stem.with_suffix(".json"),
            [stem.with_suffix(f".{part}.parquet") for part in ("table", "rejected")],
        )
        known = read_json(about)
        if (
            known
            and all(part.exists() for part in parts)
            and known["parts"] == [self._folder.checksums.of(part) for part in parts]
        ):
            table = pl.read_parquet(parts[0], glob=False, columns=None if with_table else [0])
            notes = known["notes"] | {name: tuple(known["notes"][name]) for name in ("warnings", "passed_over")}
            return Parsed(table=table, rejected=pl.read_parquet(parts[1], glob=False), **notes)
        with naming(source):
            parsed = readers.read(self.file(source))
            if self._describe(source) != stem.name:
                raise InputError("it changed while it was being read. Run again once it is written.")
        for part, table in zip(parts, (parsed.table, parsed.rejected), strict=True):
            with replacing(part) as temporary:
                table.write_parquet(temporary, compression="lz4")
        checksums = [self._folder.checksums.of(part) for part in parts]
        notes = {name: value for name, value in vars(parsed).items() if not isinstance(value, pl.DataFrame)}
        write_atomically(about, json.dumps({"notes": notes, "parts": checksums}))
        return parsed

    def reading(self, source: Source) -> Reading:
        if source.kind in GENOME_KINDS:
            if source.kind == "chain":
                self._read_chain(source)
            parsed = Parsed(GENOME_KINDS[source.kind], pl.DataFrame())
        else:
            parsed = self.parsed(source, with_table=False)
        kept = None if parsed.format in _READ_IN_PLACE else parsed.table.height
        return Reading(source, parsed.having(pl.DataFrame()), kept, self.checksum(source))

    def load(self, source: Source) -> Any:
        """The file as analyses take it: a track, an LD source, a stream of experiments, or a table."""
        if source.kind == "experiments":
            return (
                Experiment(target, self._peaks(peaks), signal and self._bigwig(signal))
                for target, peaks, signal in self._experiments(source)
            )
        parsed = self.parsed(source)
        match source.kind, parsed.format:
            case "track", bigwig.IN_PLACE:
                return BigWigTrack(self.path(source))
            case "track", _:
                return IntervalTrack(parsed.table)
            case "ld", genotypes.PLINK:
                return plink_panels.PlinkPanel(self.file(source), parsed.table)
            case "ld", genotypes.VCF:
                return vcf_panels.VcfPanel(self.file(source))
            case "ld", _:
                return LdTable(source.label, parsed.table)
            case "hits", _:
                return parsed.table.with_columns(source=pl.lit(source.label))
        return parsed.table

    def _peaks(self, source: Source) -> pl.DataFrame:
        if self.is_bigwig(source):
            raise FileError(
                f"{source.label}: the manifest's `peaks` column needs peak files; a bigWig goes under `signal`."
            )
        return self.parsed(source).table

    def _bigwig(self, source: Source) -> BigWigTrack:
        if not self.is_bigwig(source):
            raise FileError(f"{source.label}: the manifest's `signal` column needs a bigWig on the study's assembly.")
        return BigWigTrack(self.path(source))

    def is_bigwig(self, source: Source) -> bool:
        return self.parsed(source, with_table=False).format == bigwig.IN_PLACE

    def forget_others(self) -> None:
        """Frees the parsed copies of files that this build did not touch."""
        used = {*self._versions.values(), *(self.checksum(source) for source in self.study.genome.fasta)}
        for path in self._cache.glob("*"):
            if path.name.split(".")[0] not in used and not path.name.startswith("."):
                path.unlink(missing_ok=True)
