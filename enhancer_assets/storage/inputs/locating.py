"""Where each input file is, and what it holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from enhancer_assets.errors import InputError
from enhancer_assets.formats import plink_panels, remote
from enhancer_assets.storage.checksums import stamp_of
from enhancer_assets.storage.folder import ResultsFolder
from enhancer_assets.study import Source, is_url

Downloads = Literal["none", "missing", "changed"]


class FileError(InputError):
    """An `InputError` that already names its file."""


@contextmanager
def naming(source: Source) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except InputError as error:
        raise FileError(f"{source.label}: {error}") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise FileError(
            f"{source.label}: {error.strerror}: {error.filename}. Paths are relative to the file that names them."
        ) from None


class Locator:
    def __init__(self, folder: ResultsFolder, downloads: Downloads) -> None:
        self._folder, self._downloads = folder, downloads
        self._paths: dict[str, Path] = {}
        self.stamps: dict[str, list[int] | None] = {}  # of every file that was asked for, before it was read

    def path(self, source: Source) -> Path:
        if source.location not in self._paths:
            if not is_url(source.location):
                self.stamps[source.location] = stamp_of(source.location)
            with naming(source):
                path = remote.local_file(
                    source, refresh=self._downloads == "changed", offline=self._downloads == "none"
                )
            self.stamps.setdefault(str(path), stamp_of(path))
            self._paths[source.location] = path
        return self._paths[source.location]

    def checksum(self, source: Source) -> str:
        with naming(source):
            checksum = self._folder.checksums.of(self.path(source))
            if source.sha256 and source.sha256.lower() != checksum:
                raise InputError(f"its sha256 is {checksum}, not the one that the study gives. Fetch it again.")
        return checksum

    def companions(self, source: Source) -> dict[str, Source]:
        paths = {"bins": source.bins} if source.bins else {}
        if source.kind == "ld":
            paths = plink_panels.plink_members(source.path, source.location)
            for ending in () if is_url(source.location) else (".csi", ".tbi"):
                if Path(source.location + ending).exists():
                    paths["index"] = source.path + ending
        return {role: source if path == source.path else source.companion(path) for role, path in paths.items()}
