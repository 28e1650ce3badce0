"""Reads each input once, and keeps the table under a version of everything that decides how it is read."""

import json

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.files import replacing, write_atomically
from enhancer_assets.formats import bigwig, genotypes, readers
from enhancer_assets.formats.accounting import Reading
from enhancer_assets.formats.parsed import InputFile, Parsed
from enhancer_assets.storage import code_versions
from enhancer_assets.storage.checksums import digest, read_json
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.inputs.locating import Locator, naming
from enhancer_assets.storage.inputs.reference import Reference
from enhancer_assets.study import Source

GENOME_KINDS = {"fasta": "FASTA", "chrom_sizes": "chromosome sizes", "chain": "UCSC chain"}
_READ_IN_PLACE = (bigwig.IN_PLACE, genotypes.VCF, *GENOME_KINDS.values())


class Parser:
    def __init__(self, locator: Locator, reference: Reference, folder: ResultsFolder) -> None:
        self._locator, self._reference, self._folder = locator, reference, folder
        self._versions: dict[Source, str] = {}

    def version(self, source: Source) -> str:
        """The first answer stands, so a file that changes during a step leaves its result stale."""
        if source not in self._versions:
            is_genome = source.kind in GENOME_KINDS
            self._versions[source] = self._locator.checksum(source) if is_genome else self._describe(source)
        return self._versions[source]

    def _describe(self, source: Source) -> str:
        # VISTA's table and ENCODE's manifest state their own assemblies.
        lifted = source.assembly or source.kind in ("validated", "experiments")
        chains = {
            name: self._locator.checksum(files[0]) for name, files in self._reference.section.chains.items() if lifted
        }
        files = [self._locator.checksum(file) for file in (source, *self._locator.companions(source).values())]
        options = source.model_dump(exclude={"sha256", "md5"})
        reader = code_versions.of_modules(readers.__name__)
        return digest([source.kind, options, files, chains, self._reference.version, reader])

    def file(self, source: Source) -> InputFile:
        companions = {role: self._locator.path(file) for role, file in self._locator.companions(source).items()}
        return InputFile(source, self._locator.path(source), self._reference.genome, self._reference.chain, companions)

    def parsed(self, source: Source, with_table: bool = True) -> Parsed:
        stem = self._folder.parsed_inputs / self.version(source)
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
                self._reference.read_chain(source)
            parsed = Parsed(GENOME_KINDS[source.kind], pl.DataFrame())
        else:
            parsed = self.parsed(source, with_table=False)
        kept = None if parsed.format in _READ_IN_PLACE else parsed.table.height
        return Reading(source, parsed.having(pl.DataFrame()), kept, self._locator.checksum(source))

    def forget_others(self) -> None:
        """Frees the parsed copies of files that this build did not touch."""
        used = {*self._versions.values(), *(self._locator.checksum(source) for source in self._reference.section.fasta)}
        for path in self._folder.parsed_inputs.glob("*"):
            if path.name.split(".")[0] not in used and not path.name.startswith("."):
                path.unlink(missing_ok=True)
