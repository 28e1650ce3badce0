"""One attempt at a download, over HTTP or FTP. Faults are put in our own words: the libraries' quote the URL."""

import ftplib
import logging
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import responses
from urllib.parse import unquote, urlsplit

import requests
import urllib3

from enhancer_assets.errors import causes

_BLOCK_BYTES = 1 << 20
_WHOLE_FILE_STATUSES = (200, 203)
_TEMPORARY_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_FTP_REPLIES = {"421": "the server is busy", "530": "the login was refused", "550": "no such file"}
_NETWORK_FAULTS = (ftplib.Error, OSError, EOFError, urllib3.exceptions.HTTPError, ValueError)
CUT_SHORT = "the connection broke before the whole file had come"


class TransferError(Exception):
    def __init__(self, reason: str, worth_retrying: bool = True, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.worth_retrying, self.retry_after = worth_retrying, retry_after


@dataclass(frozen=True)
class Transfer:
    """A file that a server is ready to send."""

    blocks: Iterator[bytes]
    size: int | None
    revision: str | None = None  # what the server says of the file's present state
    gzip_encoded: bool = False  # the blocks are still packed, and the server says that they should be unpacked


def _hide_query(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"(?<=//)[^/\s]*@|(?<=\S)[?;]\S+", "", record.getMessage()), ()
    return True


for _logger in ("urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_logger).addFilter(_hide_query)


def _explain(error: Exception) -> TransferError:
    if isinstance(error, ftplib.Error):
        code = str(error)[:3]
        reason = f"FTP {code}: {_FTP_REPLIES.get(code, 'the server refused')}"
        return TransferError(reason, not isinstance(error, ftplib.error_perm))
    if isinstance(error, ValueError):
        return TransferError("the address is not valid; in a password, write / ? # as %2F %3F %23", False)
    if isinstance(error, requests.TooManyRedirects):
        return TransferError("the server redirects without end", False)
    for cause in causes(error):
        if isinstance(cause, TimeoutError):
            return TransferError("the server stopped answering")
        if isinstance(cause, OSError) and cause.strerror:
            return TransferError(cause.strerror)
    return TransferError(CUT_SHORT)


@contextmanager
def _network() -> Iterator[None]:
    """Only the network's calls go in here, so that a full disk is never blamed on the server."""
    try:
        yield
    except _NETWORK_FAULTS as error:
        raise _explain(error) from None


def _refuse_status(response: requests.Response) -> None:
    if (status := response.status_code) not in _WHOLE_FILE_STATUSES:
        wait = 0.0
        with suppress(urllib3.exceptions.InvalidHeader):
            wait = urllib3.Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
        raise TransferError(f"HTTP {status} {responses.get(status, '')}".strip(), status in _TEMPORARY_STATUSES, wait)


@contextmanager
def _over_http(url: str, timeout: float) -> Iterator[Transfer]:
    with _network():
        response = requests.get(url, stream=True, timeout=timeout, headers={"Accept-Encoding": "gzip"})
    with response:
        _refuse_status(response)
        headers = response.headers
        packed = headers.get("Content-Encoding", "").lower() in ("gzip", "x-gzip")

        def blocks() -> Iterator[bytes]:
            with _network():
                yield from response.raw.stream(_BLOCK_BYTES, decode_content=not packed)

        revision = headers.get("ETag") or headers.get("Last-Modified")
        yield Transfer(blocks(), response.raw.length_remaining, revision, packed)


@contextmanager
def _over_ftp(url: str, timeout: float) -> Iterator[Transfer]:
    with closing(ftplib.FTP(timeout=timeout)) as server:
        with _network():
            address, size = urlsplit(url), None
            path = unquote(address.path.partition(";type=")[0])
            server.connect(address.hostname or "", address.port or ftplib.FTP_PORT)
            server.login(unquote(address.username or ""), unquote(address.password or ""))
            server.voidcmd("TYPE I")
            with suppress(ftplib.error_perm):  # not every server knows SIZE
                size = server.size(path)

        def blocks() -> Iterator[bytes]:
            with _network():
                received = 0
                with server.transfercmd(f"RETR {path}") as connection:
                    while block := connection.recv(_BLOCK_BYTES):
                        received += len(block)
                        yield block
                server.voidresp()
            if size is not None and received < size:
                raise TransferError(CUT_SHORT)

        yield Transfer(blocks(), size)


def start_transfer(url: str, timeout: float) -> AbstractContextManager[Transfer]:
    """No content is read until the transfer's blocks are."""
    scheme = url.partition(":")[0].lower()
    if scheme not in ("http", "https", "ftp"):
        raise TransferError(f"only http, https and ftp addresses can be fetched, not {scheme}", False)
    return (_over_ftp if scheme == "ftp" else _over_http)(url, timeout)
