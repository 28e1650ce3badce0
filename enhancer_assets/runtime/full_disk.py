"""Recognises a full disk, which every library reports in its own way."""

import errno
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from enhancer_assets.formats.remote import cache_folder

# Errors from other processes arrive as text, and Polars, DuckDB and HDF5 quote the system's words in theirs.
_SIGNS = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "database or disk is full", "disk I/O error")
_SIGN = re.compile("|".join(_SIGNS))
_NEARLY_FULL_BYTES = 256 << 10


class WithoutDiskNotices:
    """A worker's stderr. Dagster writes there for each event that it cannot store, and the command says it once."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        is_notice = _SIGN.search(text) or text.startswith("Exception while writing logger call")
        return len(text) if is_notice else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _free_bytes(results: Path | None) -> dict[Path, int]:
    free = {}
    with suppress(OSError):  # with no room anywhere, there is no temporary folder
        for folder in filter(None, (results, cache_folder(), Path(tempfile.gettempdir()))):
            free[folder] = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    return free


def explain_full_disk(messages: Iterable[str], results: Path | None) -> str | None:
    """One line, if these are the messages of a failure for want of space. Some say nothing, so the disks are asked."""
    sign = _SIGN.search("\n".join(messages))
    free = _free_bytes(results)
    fullest = min(free, key=free.__getitem__, default=None)
    # An unused download cache on a full disk explains nothing.
    if not sign and not any(size < _NEARLY_FULL_BYTES for folder, size in free.items() if folder != cache_folder()):
        return None
    where = f" The least room is at {fullest}: {free[fullest] / 1e6:,.0f} MB." if fullest else ""
    return (
        f"The disk is full, or cannot be written ({sign[0] if sign else _SIGNS[0]}).{where} "
        "Finished results are intact; free some space, and run again."
    )
