"""Content hashes. A file is read again only when its size or times have changed."""

import hashlib
import json
import os
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from enhancer_assets.files import write_atomically

_SETTLED_NS = 2_000_000_000  # a file this fresh could change again within one tick of its clock


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def read_json(path: Path) -> Any:
    """Bookkeeping that is absent or damaged reads as None, and is rebuilt."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _stamp(stat: os.stat_result) -> list[int]:
    return [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]


def stamp_of(path: Path | str) -> list[int] | None:
    """Changes whenever the file does, and costs no reading. None if there is no such file."""
    try:
        return _stamp(Path(path).stat())
    except OSError:
        return None


class Checksums:
    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._known: dict[str, list[Any]] = read_json(memory) or {}
        self._learned = False

    def of(self, path: Path) -> str:
        stat, known = path.stat(), self._known.get(str(path))
        stamp = _stamp(stat)
        if known and known[:-1] == stamp:
            return str(known[-1])
        settled = time.time_ns() - stat.st_ctime_ns > _SETTLED_NS
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        if settled:
            self._known[str(path)], self._learned = [*stamp, checksum], True
        return checksum

    def last_seen_at(self, checksums: Collection[str]) -> list[str]:
        """The paths that had any of these contents when they were last read."""
        return [path for path, known in self._known.items() if known[-1] in checksums]

    def save(self) -> None:
        if self._learned:
            write_atomically(self._memory, json.dumps(dict(self._known)))
            self._learned = False
