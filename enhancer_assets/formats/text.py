"""A file's text in pieces of whole lines, whatever its compression, within stated limits."""

import codecs
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow
from isal import igzip, isal_zlib

from enhancer_assets.errors import InputError

MAX_LINE_BYTES = 1 << 20
MAX_TEXT_BYTES = 16 << 30
MAX_COMPRESSION_RATIO = 50  # real tables reach about 30; files of less than one piece are exempt
_PIECE_BYTES = 32 << 20
GZIP, ZIP, ZSTD = b"\x1f\x8b", b"PK\x03\x04", b"\x28\xb5\x2f\xfd"
_DAMAGE: tuple[Any, ...] = (EOFError, zlib.error, isal_zlib.error, zipfile.BadZipFile, OSError)


@contextmanager
def decompressed(raw: IO[bytes]) -> Iterator[IO[bytes]]:
    """Goes by content, not by name: browsers often unpack a download and keep its .gz."""
    mark = raw.read(4)
    raw.seek(0)
    try:
        if mark == ZIP:
            archive = zipfile.ZipFile(raw)
            members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
            if len(members) != 1:
                raise InputError(f"the archive holds {len(members)} files. Unpack it, and name one.")
            yield archive.open(members[0])
        elif mark == ZSTD:
            yield pyarrow.CompressedInputStream(raw, "zstd")
        else:
            yield igzip.open(raw) if mark.startswith(GZIP) else raw
    except _DAMAGE as error:
        raise InputError(f"it is truncated or damaged ({error}). Fetch or write it again.") from None


def _refuse_past_limit(packed: int, unpacked: int) -> None:
    if unpacked > MAX_TEXT_BYTES or unpacked >= max(_PIECE_BYTES, MAX_COMPRESSION_RATIO * packed):
        raise InputError(
            f"it unpacks past the limit of {MAX_TEXT_BYTES >> 30} GB, or of {MAX_COMPRESSION_RATIO} "
            "times its packed size. Split it, or unpack it yourself."
        )


def refuse_large_archive(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            _refuse_past_limit(path.stat().st_size, sum(member.file_size for member in archive.infolist()))


def blocks(path: Path) -> Iterator[bytes]:
    """The decompressed bytes, a block at a time."""
    total, size = 0, path.stat().st_size
    _refuse_past_limit(size, size)
    with path.open("rb") as raw, decompressed(raw) as stream:
        while block := stream.read(_PIECE_BYTES):
            total += len(block)
            _refuse_past_limit(raw.tell(), total)
            yield block


def pieces(path: Path) -> Iterator[str]:
    """The text with `\\n` line ends; only the last piece can lack one."""
    with_content = False
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("replace"), translate=True)
    text = ""
    for block in blocks(path):
        # A piece waits for the next block, so that a last line with no line end stays with the others.
        if cut := text.rfind("\n") + 1:
            yield text[:cut]
        text = text[cut:] + decoder.decode(block)
        if "\0" in text:
            raise InputError("it is not UTF-8 text (UTF-16, or a binary format). Save it as UTF-8 text.")
        _refuse_long_lines(text)
        with_content = with_content or not text.isspace()
    if not with_content:
        raise InputError("it is empty. Fetch or write it again.")
    yield text + decoder.decode(b"", final=True)


def _refuse_long_lines(text: str) -> None:
    position = 0
    while position + MAX_LINE_BYTES < len(text):
        position = text.rfind("\n", position, position + MAX_LINE_BYTES + 1) + 1
        if not position:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_BYTES:,} characters. Is it a table?")


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number, counted from 1."""
    return enumerate((line for piece in pieces(path) for line in piece.removesuffix("\n").split("\n")), 1)


def starts_with(path: Path, *marks: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(marks)
