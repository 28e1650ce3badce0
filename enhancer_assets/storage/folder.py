"""The results folder: its places, its locks and its manifest."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from enhancer_assets.errors import InputError
from enhancer_assets.files import write_atomically
from enhancer_assets.storage.checksums import Checksums, digest
from enhancer_assets.storage.manifest import FORMAT, read_manifest

_PACKAGES = ("enhancer-assets", "dagster", "duckdb", "keras", "numpy", "polars", "scikit-learn", "scipy", "tensorflow")


class ResultsFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.cache = self.root / "cache"
        self.parsed_inputs = self.cache / "inputs"
        self.demo_study = self.root / "simulated_inputs" / "study.toml"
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
    def working_on(self, what: str) -> Iterator[None]:
        """Leaves a mark that `abandoned` finds if this process is killed, even on another machine."""
        mark = self.cache / "working" / uuid.uuid4().hex
        mark.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock := mark.with_suffix(".lock")):
            write_atomically(mark, what)
            try:
                yield
            finally:
                mark.unlink(missing_ok=True)
        lock.unlink(missing_ok=True)

    def abandoned(self) -> list[str]:
        """What processes were working on when they died, each reported once."""
        found = []
        for mark in (self.cache / "working").glob("?" * 32):
            with suppress(Timeout, FileNotFoundError), FileLock(mark.with_suffix(".lock"), blocking=False):
                found.append(mark.read_text())
                mark.unlink()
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
