"""Downloads: fetched once, checked, and replaced only by a whole newer copy."""

import hashlib
import logging
import os
import re
import time
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from enhancer_assets.errors import InputError
from enhancer_assets.files import write_atomically
from enhancer_assets.study import Source

RETRIES = 2
TIMEOUT_SECONDS = 30.0
_PAUSE_SECONDS = 0.1  # ENCODE allows ten requests a second


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("ENHANCER_ASSETS_CACHE") or user_cache_path("enhancer-assets"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _revision(url: str) -> str | None:
    """What the server says of the file's present state: nothing for FTP, or if it has no such header."""
    import requests

    if url.startswith("ftp:"):
        return None
    time.sleep(_PAUSE_SECONDS)
    # Signed links, such as ENCODE's, refuse HEAD; a streamed GET reads no more.
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        return response.headers.get("ETag") or response.headers.get("Last-Modified")


def fetch(source: Source, refresh: bool = False) -> Path:
    """The local copy of a URL. With `refresh`, it asks the server whether that copy is still current."""
    url = source.location
    checksum = f"sha256:{source.sha256}" if source.sha256 else f"md5:{source.md5}" if source.md5 else None
    folder = cache_folder() / _digest(f"{url} {checksum}")
    name = re.sub(r"[^\w.+-]", "_", urlsplit(url).path.rsplit("/", 1)[-1])[-100:].lstrip(".") or "download"
    pointer = folder / "current"

    def current() -> Path | None:
        copy = folder / pointer.read_text() / name if pointer.exists() else None
        return copy if copy and copy.exists() else None

    # A checksum pins the content, so there is nothing to refresh.
    if (copy := current()) and not (refresh and checksum is None):
        return copy
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        previous = current()
        copy = _download(url, checksum, folder, name, refresh)
        write_atomically(pointer, copy.parent.name)
        if previous and previous != copy:
            previous.unlink()
    return copy


def _download(url: str, checksum: str | None, folder: Path, name: str, refresh: bool) -> Path:
    import ftplib

    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.FTPDownloader if url.startswith("ftp:") else pooch.HTTPDownloader
    try:
        try:
            revision = None if checksum else _revision(url)
        except OSError:
            if refresh:
                raise
            revision = None  # the download itself retries, and reports what is wrong
        # With no header to go by, a refresh must fetch the file to see whether it changed.
        unknown = str(time.time_ns()) if refresh else ""
        files = pooch.Pooch(folder / _digest(revision or unknown), "", {name: checksum}, {name: url}, RETRIES)
        return Path(files.fetch(name, downloader=downloader(progressbar=True, timeout=TIMEOUT_SECONDS)))
    except ValueError:
        raise InputError("the download does not match its checksum. Check the address and the checksum.") from None
    except ftplib.all_errors as error:
        raise InputError(
            f"the download failed ({error}). If the file has moved, give its new address or a local copy."
        ) from None
