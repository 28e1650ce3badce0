"""Downloads: fetched once, checked, and replaced only by a whole newer copy."""

import gzip
import hashlib
import os
import re
import shutil
import time
import zlib
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from tqdm import tqdm

from enhancer_assets.errors import InputError
from enhancer_assets.files import replacing, write_atomically
from enhancer_assets.formats.placeholders import refuse_placeholder
from enhancer_assets.formats.text import GZIP
from enhancer_assets.formats.transfer import CUT_SHORT, Transfer, TransferError, start_transfer
from enhancer_assets.study import Source, is_url, without_secrets

RETRY_PAUSES = (1.0, 2.0)  # seconds before each retry, unless the server asks for more
LONGEST_WAIT_SECONDS = 120
TIMEOUT_SECONDS = 30.0
_PAUSE_SECONDS = 0.1  # ENCODE allows ten requests a second
_GZIP_ENDINGS = (".gz", ".bgz", ".tgz")


def cache_folder() -> Path:
    return Path(os.environ.get("ENHANCER_ASSETS_CACHE") or user_cache_path("enhancer-assets"))


def local_file(source: Source, refresh: bool = False, offline: bool = False) -> Path:
    """Where any input can be read, be it a path or a URL."""
    if is_url(source.location):
        return fetch(source, refresh, offline)
    refuse_placeholder(path := Path(source.location))
    return path


def fetch(source: Source, refresh: bool = False, offline: bool = False) -> Path:
    """The local copy of a URL. With `refresh`, it asks the server whether that copy is still current."""
    checksum = f"sha256:{source.sha256}" if source.sha256 else f"md5:{source.md5}" if source.md5 else None
    download = _Download(source.location, checksum)
    # A checksum pins the content, so there is nothing to refresh.
    ask_server = refresh and checksum is None
    if (copy := download.current()) and not ask_server:
        return copy
    if offline:
        raise InputError("it has not been downloaded yet.")
    download.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(download.folder / "lock"):
        if (previous := download.current()) and not ask_server:
            return previous  # another process fetched it meanwhile
        copy = download.with_retries()
        write_atomically(download.pointer, copy.parent.name)
        if previous and previous != copy:
            previous.unlink()
    return copy


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _holds_data(copy: Path) -> bool:
    try:
        refuse_placeholder(copy)
    except (FileNotFoundError, InputError):
        return False
    return True


class _Download:
    """A URL's place in the cache: a folder for each revision, and a pointer to the current one."""

    def __init__(self, url: str, checksum: str | None) -> None:
        self._url, self._checksum = url, checksum
        self._name = re.sub(r"[^\w.+-]", "_", without_secrets(url).rsplit("/", 1)[-1])[-100:].lstrip(".") or "download"
        self.folder = cache_folder() / _digest(f"{url} {checksum}")
        self.pointer = self.folder / "current"

    def current(self) -> Path | None:
        copy = self.folder / self.pointer.read_text() / self._name if self.pointer.exists() else None
        return copy if copy and _holds_data(copy) else None

    def with_retries(self) -> Path:
        pauses = list(RETRY_PAUSES)
        while True:
            try:
                return self._attempt()
            except TransferError as error:
                if error.retry_after > LONGEST_WAIT_SECONDS:
                    remedy = f"The server asks for a wait of {error.retry_after / 60:.0f} minutes; run again then."
                elif error.worth_retrying and pauses:
                    time.sleep(max(pauses.pop(0), error.retry_after))
                    continue
                else:
                    remedy = "If the file has moved, give its new address or a local copy."
                raise InputError(f"the download failed ({error}). {remedy}") from None

    def _attempt(self) -> Path:
        time.sleep(_PAUSE_SECONDS)
        with start_transfer(self._url, TIMEOUT_SECONDS) as transfer:
            # With no revision to go by, only fetching the file shows whether it changed.
            copy = self.folder / _digest(transfer.revision or str(time.time_ns())) / self._name
            if not _holds_data(copy):
                with replacing(copy) as temporary:
                    self._receive(transfer, temporary)
        return copy

    def _receive(self, transfer: Transfer, path: Path) -> None:
        progress = tqdm(desc=self._name, total=transfer.size, unit="B", unit_scale=True, leave=False, delay=2)
        with progress, path.open("wb") as file:
            for block in transfer.blocks:
                progress.update(file.write(block))
        if transfer.gzip_encoded:
            try:
                self._undo_encoding(path)
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise TransferError(CUT_SHORT) from None
        refuse_placeholder(path)
        if self._checksum and not _matches(path, self._checksum):
            raise TransferError("it does not match its checksum; check the address and the checksum")

    def _undo_encoding(self, path: Path) -> None:
        """Servers say `Content-Encoding: gzip` both of what they packed for the journey, and of a stored .gz."""
        with gzip.open(path) as content:
            if self._checksum:
                is_the_file = _matches(path, self._checksum)
            else:
                is_the_file = self._name.lower().endswith(_GZIP_ENDINGS) and not content.peek(2).startswith(GZIP)
            if not is_the_file:
                with replacing(path) as unpacked, unpacked.open("wb") as file:
                    shutil.copyfileobj(content, file)


def _matches(path: Path, checksum: str) -> bool:
    algorithm, expected = checksum.split(":")
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest() == expected.lower()
