"""The results folder: its files, and a record of what each was built from."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from enhancer_assets.errors import InputError
from enhancer_assets.files import write_atomically
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.storage.checksums import Checksums, digest, read_json
from enhancer_assets.storage.manifest import FORMAT, read_manifest

_PACKAGES = ("enhancer-assets", "dagster", "duckdb", "keras", "numpy", "polars", "scikit-learn", "scipy", "tensorflow")


@dataclass(frozen=True)
class Record:
    """One built partition of an asset. It is written after its files, so it never vouches for a torn one."""

    fingerprint: str  # of its code, settings, input files and upstream versions
    files: dict[str, str]  # checksums, by path within the folder; the table or model comes first
    upstream: dict[str, str]  # versions, by task
    rows: int | None = None
    headline: dict[str, Any] = field(default_factory=dict)
    check: tuple[bool, str] | None = None

    @property
    def version(self) -> str:
        """Of the table or model alone: its exports are no concern of what is built from it."""
        return next(iter(self.files.values()))


@dataclass(frozen=True)
class Built:
    task: str
    record: Record
    files: dict[str, bytes]


def checksums_of(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


class ResultsFolder:
    """A task is named `asset`, `asset/K562` or `asset/K562/matched`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.cache = self.root / "cache"
        self.dagster_home = self.root / "dagster"
        self.checkpoints = self.root / "checkpoints"
        self._manifest = self.root / "manifest.json"

    @cached_property
    def checksums(self) -> Checksums:
        return Checksums(self.cache / "checksums.json")

    def lock(self, name: str) -> FileLock:
        (self.cache / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.cache / "locks" / digest(name)[:16])

    @contextmanager
    def working_on(self, task: str) -> Iterator[None]:
        """Lets one process at a time build a task, and leaves a mark that `abandoned` finds if it is killed."""
        mark = self.cache / "working" / digest(task)[:16]
        with self.lock(f"working on {task}"):
            write_atomically(mark, task)
            try:
                yield
            finally:
                mark.unlink(missing_ok=True)

    def abandoned(self) -> list[str]:
        """The tasks whose process died while building them, each reported once."""
        found = []
        for mark in (self.cache / "working").glob("[0-9a-f]*"):
            with suppress(Timeout, FileNotFoundError):
                task = mark.read_text()
                with self.lock(f"working on {task}").acquire(blocking=False):
                    mark.unlink()
                    found.append(task)
        return found

    def manifest(self) -> dict[str, Any]:
        return read_manifest(self._manifest, self._was_used())

    def _was_used(self) -> bool:
        return (self.cache / "locks").is_dir()

    def require_study(self, name: str) -> None:
        """For a process that outlives its claim: the folder may since have been deleted, or given to another study."""
        if self.manifest().get("study") != name:
            raise InputError(f"{self.root} no longer belongs to the study {name!r}. Start the command again.")

    def refuse_foreign_files(self) -> None:
        used = (
            "report.html",
            "catalog.duckdb",
            "tables",
            "models",
            "exports",
            "figures",
            "records",
            "checkpoints",
            "cache",
            "dagster",
            "outdated",
        )
        taken = [name for name in used if (self.root / name).exists()]
        if not self.manifest() and not self._was_used() and taken:
            raise InputError(
                f"{self.root} already has a {taken[0]} that is not a study's result. "
                "Choose another folder with --results."
            )

    def describe(self, **facts: Any) -> None:
        """Adds facts, and today's package versions, to the manifest."""
        with self.lock("manifest"):
            packages = {name: metadata.version(name) for name in _PACKAGES}
            manifest = {"format": FORMAT} | self.manifest() | facts | {"packages": packages}
            write_atomically(self._manifest, json.dumps(manifest, indent=1))

    def _record_path(self, task: str) -> Path:
        return self.root / "records" / f"{task}.json"

    def record(self, task: str) -> Record | None:
        try:
            return Record(**read_json(self._record_path(task)))
        except TypeError:
            return None

    def records(self) -> Iterator[tuple[str, Record]]:
        for path in sorted((self.root / "records").rglob("*.json")):
            task = path.relative_to(self.root / "records").as_posix().removesuffix(".json")
            if record := self.record(task):
                yield task, record

    def is_intact(self, record: Record) -> bool:
        return all(
            (self.root / name).is_file() and self.checksums.of(self.root / name) == checksum
            for name, checksum in record.files.items()
        )

    def load(self, task: str, version: str | None = None) -> Any:
        """A task's table or model, which must be whole and, if one is given, of that version."""
        with self.lock(task):
            record = self.record(task)
            if not record or not self.is_intact(record) or version not in (None, record.version):
                raise InputError(
                    f"{task} is missing, damaged or being rebuilt. Materialize it first, or run the `refresh` job."
                )
            path = self.root / next(iter(record.files))
            if path.suffix == ".parquet":
                return pl.read_parquet(path, glob=False)
            return ModelFile.from_bytes(path.suffix, path.read_bytes())

    def store(self, built: Built) -> None:
        task, record, files = built.task, built.record, built.files
        with self.lock(task):
            previous = self.record(task)
            for name, content in files.items():
                write_atomically(self.root / name, content)
            for name in (previous.files.keys() if previous else set()) - files.keys():
                (self.root / name).unlink(missing_ok=True)
            write_atomically(self._record_path(task), json.dumps(asdict(record)))
        shutil.rmtree(self.checkpoints / record.fingerprint, ignore_errors=True)

    def retire(self, task: str, record: Record) -> None:
        """Moves a result that the study no longer gives to `outdated/`, where no view reads it."""
        for name in record.files:
            if (path := self.root / name).exists():
                (self.root / "outdated" / name).parent.mkdir(parents=True, exist_ok=True)
                path.replace(self.root / "outdated" / name)
        self._record_path(task).unlink(missing_ok=True)

    def current(self) -> tuple[dict[str, Record], set[str]]:
        """All records, and the tasks among them that are damaged or were built from results since replaced."""
        records = dict(self.records())
        behind = {task for task, record in records.items() if not self.is_intact(record)}
        while True:
            more = {
                task
                for task, record in records.items()
                if any(
                    up in behind or up not in records or records[up].version != version
                    for up, version in record.upstream.items()
                )
            }
            if more <= behind:
                return records, behind
            behind |= more
