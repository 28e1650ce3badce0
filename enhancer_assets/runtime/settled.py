"""Remembers the planner's last answer until any file that it rested on is touched.

It imports nothing heavy, so `query` and a `run` with nothing to do need not load Dagster.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from enhancer_assets.files import write_atomically
from enhancer_assets.storage.checksums import digest, read_json, stamp_of
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.study import DEMO, load_study, results_path

_PACKAGE = Path(__file__).parents[1]
_RESULTS = ("records", "tables", "models", "exports", "figures")


def _state(paths: Iterable[Path]) -> str:
    return digest({str(path): stamp_of(path) for path in paths})


def code_state() -> str:
    return _state(path for pattern in ("*.py", "*.jinja") for path in _PACKAGE.rglob(pattern))


def code_and_results(folder: ResultsFolder) -> str:
    within = [path for name in _RESULTS for path in (folder.root / name).rglob("*")]
    return code_state() + _state([*within, folder.root / "report.html", folder.root / "catalog.duckdb"])


def _path(folder: ResultsFolder) -> Path:
    return folder.cache / "settled.json"


def forget(folder: ResultsFolder) -> None:
    _path(folder).unlink(missing_ok=True)


def remember(folder: ResultsFolder, study: Path, stamps: Mapping[str, Any], warnings: list[str]) -> None:
    """`stamps` are those of the study file and its inputs, from before they were read."""
    known = {"study": str(study), "stamps": stamps, "state": code_and_results(folder), "warnings": warnings}
    write_atomically(_path(folder), json.dumps(known | {"summaries": {}}))


def recall(folder: ResultsFolder, study: Path | None = None) -> dict[str, Any] | None:
    with suppress(KeyError, TypeError, OSError):
        known = read_json(_path(folder))
        untouched = all(stamp_of(path) == stamp for path, stamp in known["stamps"].items())
        if untouched and known["state"] == code_and_results(folder) and known["study"] == str(study or known["study"]):
            return dict(known) if folder.manifest() else None
    return None


def add_summary(folder: ResultsFolder, request: str, summary: str) -> None:
    """What the same `run` would print again, provided that nothing is out of date."""
    if (known := recall(folder)) and not known["warnings"]:
        write_atomically(_path(folder), json.dumps(known | {"summaries": {request: summary}}))


def summary_of(study: Path | None, results: Path | None, request: str) -> str | None:
    """What `run` would print, if it is known that it has nothing to do."""
    folder = ResultsFolder(results or results_path(load_study(study).name if study else DEMO))
    known = recall(folder, (study or folder.demo_study).resolve())
    return known["summaries"].get(request) if known else None
