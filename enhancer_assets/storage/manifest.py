"""Reads `manifest.json`, a name that many other programs use too."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from enhancer_assets.errors import InputError

FORMAT = 1


class _Manifest(BaseModel):
    """The keys that are read back."""

    model_config = ConfigDict(strict=True)

    format: int
    study: str
    study_file: str = ""
    results_folder: str = ""
    unfinished: list[str] = []
    watched: list[str] = []
    inputs: dict[str, str] = {}
    settings: dict[str, Any] = {}


def _is_ours_cut_short(content: bytes) -> bool:
    opening = b'{"format":%d,"study":' % FORMAT
    return opening.startswith(b"".join(content.split())[: len(opening)])


def read_manifest(path: Path, beside_results: bool) -> dict[str, Any]:
    """Empty if there is none, or if a crash tore ours, which the next run writes again."""
    if not path.exists():
        return {}
    content, manifest = path.read_bytes() if path.is_file() else b"a folder", None
    try:
        manifest = json.loads(content)
        if isinstance(manifest, dict) and isinstance(version := manifest.get("format"), int) and version > FORMAT:
            raise InputError(
                f"{path} is in format {version}, from a newer release; this one reads up to "
                f"{FORMAT}. Upgrade enhancer-assets, or choose another folder with --results."
            )
        _Manifest.model_validate(manifest)
    except (ValueError, RecursionError):
        if beside_results and manifest is None and _is_ours_cut_short(content):
            return {}
        raise InputError(
            f"{path} is not a manifest that enhancer-assets wrote, and is left as it is. "
            "Choose another folder with --results, or move that file away and run the study."
        ) from None
    return dict(manifest)
