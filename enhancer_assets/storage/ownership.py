"""Which study a results folder belongs to.

A name cannot tell, since most study files are called study.toml; nor can content, since studies are edited. So the
manifest records where the study file and the folder were, and the inputs decide only when that file cannot be found.
"""

import json
import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from enhancer_assets.errors import InputError
from enhancer_assets.storage import catalog
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.study import Source, is_url, load_study


@dataclass(frozen=True)
class Claimant:
    """A study that asks for a folder. Its file need not have been written yet."""

    name: str
    file: Path  # resolved
    sources: tuple[Source, ...] = ()


def claim(folder: ResultsFolder, study: Claimant, adopt: bool = False) -> None:
    """Makes the folder this study's, unless it is another's. With `adopt`, it does so even then."""
    folder.refuse_foreign_files()
    with folder.lock("owner"):
        if not adopt:
            refuse_another_study(folder, study)
        owner = {"study": study.name, "study_file": str(study.file), "results_folder": str(folder.root)}
        if any(folder.manifest().get(key) != value for key, value in owner.items()):
            folder.describe(**owner)


def refuse_another_study(folder: ResultsFolder, study: Claimant) -> None:
    """Writes nothing."""
    manifest = folder.manifest()
    if not manifest or (manifest["study"] == study.name and _is_the_owner(study, folder, manifest)):
        return
    whose = repr(manifest["study"]) + (f" ({file})" if (file := manifest.get("study_file")) else "")
    raise InputError(
        f"{folder.root} holds the results of the study {whose}; {study.file}, named {study.name!r}, is another. "
        "Choose another folder with --results, or give this study a new `name` and leave --results out. "
        "If the results are this study's, or may be replaced, run it once with `run --adopt`."
    )


def _is_the_owner(study: Claimant, folder: ResultsFolder, manifest: dict[str, Any]) -> bool:
    recorded = Path(manifest["study_file"]) if manifest.get("study_file") else None
    directory = recorded.parent if recorded else _directory_of_inputs(study, folder, manifest)
    if directory:
        built_in = manifest.get("results_folder") or catalog.published_in(folder) or folder.root
        moved_along = Path(os.path.normpath(folder.root / os.path.relpath(directory, built_in)))
        for place in (moved_along, directory):
            files = [place / recorded.name] if recorded else _files_of_that_name(place, study)
            files = [file.resolve() for file in files if file == study.file or file.is_file()]
            if files == [study.file]:
                return True
            # If the folder alone is somewhere new, the study may have been copied to a place of its own.
            if files and study.file not in files and place == moved_along:
                return False
            if study.file in files:
                break
    return _has_the_same_inputs(study, folder, manifest)


def _recorded_inputs(manifest: dict[str, Any]) -> dict[str, str]:
    """Checksums by label, of the files that the study itself named."""
    settings = json.dumps(manifest.get("settings", {}))
    return {label: checksum for label, checksum in manifest.get("inputs", {}).items() if json.dumps(label) in settings}


def _directory_of_inputs(study: Claimant, folder: ResultsFolder, manifest: dict[str, Any]) -> Path | None:
    """Where the study file was, for a manifest that does not say: the place that its relative paths started from."""
    recorded = _recorded_inputs(manifest)
    paths = manifest.get("watched") or folder.checksums.last_seen_at(recorded.values())
    endings = [f"/{Path(label)}" for label in recorded or (source.path for source in study.sources)]
    starts = Counter(path.removesuffix(ending) for path in paths for ending in endings if path.endswith(ending))
    return Path(starts.most_common(1)[0][0]) if starts else None


def _files_of_that_name(directory: Path, study: Claimant) -> list[Path]:
    found = {study.file} if study.file.parent == directory else set()
    for file in directory.glob("*.toml"):
        with suppress(InputError):
            if load_study(file).name == study.name:
                found.add(file.resolve())
    return list(found)


def _has_the_same_inputs(study: Claimant, folder: ResultsFolder, manifest: dict[str, Any]) -> bool:
    """Inputs may have been added or removed, but none may have been exchanged for another."""
    recorded, watched = _recorded_inputs(manifest), manifest.get("watched", [])
    lost, any_new = set(recorded), not study.sources
    for source in study.sources:
        in_place = is_url(source.location) or source.location in (source.path, *watched)
        same = {source.label} & recorded.keys() if in_place else set()
        if recorded and not same and not is_url(source.location) and Path(source.location).is_file():
            checksum = folder.checksums.of(Path(source.location))
            same = {label for label in recorded if recorded[label] == checksum}
        lost -= same
        any_new |= not same
    return not (lost and any_new)
