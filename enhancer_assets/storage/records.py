"""The stored results, and a record of what each was built from."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.files import write_atomically
from enhancer_assets.formats.model_files import ModelFile
from enhancer_assets.storage.checksums import read_json
from enhancer_assets.storage.folder import ResultsFolder


class Task(NamedTuple):
    """One partition of one asset. As text, it is `enhancers`, `contacts/K562` or `negatives/K562/matched`."""

    asset: str
    partition: str | None = None  # as Dagster spells it: `K562|matched`

    @property
    def values(self) -> list[str]:
        return self.partition.split("|") if self.partition else []

    def __str__(self) -> str:
        return "/".join([self.asset, *self.values])


@dataclass(frozen=True)
class Record:
    """One built task. It is written after its files, so it never vouches for a torn one."""

    fingerprint: str  # of `made_from` and `upstream`; empty for an asset that a user added
    files: dict[str, str]  # checksums, by path within the folder; the table or model comes first
    upstream: dict[str, str]  # versions, by task
    rows: int | None = None
    headline: dict[str, Any] = field(default_factory=dict)
    check: tuple[bool, str] | None = None
    made_from: dict[str, Any] = field(default_factory=dict)  # its code's version, its settings, its files' versions

    @property
    def version(self) -> str:
        return next(iter(self.files.values()))


def checksums_of(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


class Records:
    def __init__(self, folder: ResultsFolder) -> None:
        self.folder, self._root = folder, folder.root

    def _path(self, task: Task | str) -> Path:
        return self._root / "records" / f"{task}.json"

    def get(self, task: Task | str) -> Record | None:
        try:
            return Record(**read_json(self._path(task)))
        except TypeError:
            return None

    def __iter__(self) -> Iterator[tuple[str, Record]]:
        for path in sorted((self._root / "records").rglob("*.json")):
            task = path.relative_to(self._root / "records").as_posix().removesuffix(".json")
            if record := self.get(task):
                yield task, record

    def is_intact(self, record: Record) -> bool:
        return all(
            (self._root / name).is_file() and self.folder.checksums.of(self._root / name) == checksum
            for name, checksum in record.files.items()
        )

    def load_with_version(self, task: Task | str) -> tuple[Any, str]:
        """A task's table or model, which must be whole."""
        with self.folder.lock(str(task)):
            record = self.get(task)
            if not record or not self.is_intact(record):
                raise InputError(f"{task} is missing or damaged. Materialize it first, or run the `refresh` job.")
            path = self._root / next(iter(record.files))
            if path.suffix == ".parquet":
                return pl.read_parquet(path, glob=False), record.version
            return ModelFile.from_bytes(path.suffix, path.read_bytes()), record.version

    def load(self, task: Task | str) -> Any:
        return self.load_with_version(task)[0]

    def store(self, task: Task, record: Record, files: Mapping[str, bytes]) -> None:
        with self.folder.lock(str(task)):
            previous = self.get(task)
            for name, content in files.items():
                write_atomically(self._root / name, content)
            for name in (previous.files.keys() if previous else set()) - files.keys():
                (self._root / name).unlink(missing_ok=True)
            write_atomically(self._path(task), json.dumps(asdict(record)))
        if record.fingerprint:
            shutil.rmtree(self.folder.checkpoints / record.fingerprint, ignore_errors=True)

    def retire(self, task: str, record: Record) -> None:
        """Moves a result that the study no longer gives to `outdated/`, where no view reads it."""
        for name in record.files:
            if (path := self._root / name).exists():
                (self._root / "outdated" / name).parent.mkdir(parents=True, exist_ok=True)
                path.replace(self._root / "outdated" / name)
        self._path(task).unlink(missing_ok=True)

    def behind(self) -> set[str]:
        """What the records show with no study at hand: results damaged, or built from others since replaced."""
        records = dict(self)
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
                return behind
            behind |= more
