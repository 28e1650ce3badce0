"""Writes a study file to start from, with a results folder that no other study has."""

import json
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from enhancer_assets.errors import InputError
from enhancer_assets.files import write_atomically
from enhancer_assets.storage import ownership
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.storage.records import Records
from enhancer_assets.study import DEMO, results_path

_TEMPLATE = Path(__file__).with_name("study_template.toml")


def _names_for(file: Path) -> Iterator[str]:
    """liver.toml and liver/study.toml are both `liver`, then `liver-2` and so on."""
    elsewhere = file.stem == "study" and file.parent != Path.cwd()
    name = (file.parent.name if elsewhere else "") or file.stem
    if name != DEMO:
        yield name
    yield from (f"{name}-{number}" for number in count(2))


def _reserve_name(file: Path) -> str:
    """The folder is claimed now, since the next study may be written before this one is run."""
    for name in _names_for(file):
        folder = ResultsFolder(results_path(name))
        try:
            folder.root.mkdir(parents=True)
        except FileExistsError:
            if not _is_unused_by(file, folder):
                continue
        except PermissionError:
            break  # the study will be run from somewhere else
        ownership.claim(folder, ownership.Claimant(name, file))
        break
    return name


def _is_unused_by(file: Path, folder: ResultsFolder) -> bool:
    """Whether the folder was reserved for a study file at this very path, and nothing came of it."""
    try:
        return folder.manifest().get("study_file") == str(file) and not any(Records(folder))
    except InputError:
        return False


def write_study(study: Path, assembly: str, files: dict[str, Path], results: Path | None) -> Path:
    """Returns its results folder: `results`, if that is given."""
    if study.exists():
        raise InputError(f"{study} exists, and is left as it is. Name another with --study.")
    name = next(_names_for(study.resolve())) if results else _reserve_name(study.resolve())
    text = _TEMPLATE.read_text(encoding="utf-8")
    values = {key: path if path.is_absolute() else os.path.relpath(path, study.parent) for key, path in files.items()}
    for key, value in (values | {"assembly": assembly, "study": study.name, "name": name}).items():
        text = text.replace(f"@{key.upper()}@", json.dumps(str(value), ensure_ascii=False))
    write_atomically(study, text)
    return results or results_path(name)
