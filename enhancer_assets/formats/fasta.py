"""Makes a FASTA ready for random access without writing beside it."""

from codecs import BOM_UTF8
from pathlib import Path

import pyfaidx

from enhancer_assets.errors import InputError
from enhancer_assets.files import replacing
from enhancer_assets.formats import text


def index_fasta(path: Path, stem: Path) -> tuple[Path, Path]:
    """A plain FASTA and its index. The index, and an unpacked copy if one is needed, are kept at `stem`."""
    index = stem.with_suffix(".fai")
    if text.starts_with(path, text.GZIP, text.ZIP, BOM_UTF8):
        if not (plain := stem.with_suffix(".fa")).exists():
            with replacing(plain) as temporary, temporary.open("wb") as copy:
                for block in text.blocks(path):
                    copy.write(block.removeprefix(BOM_UTF8))
        path = plain
    if not index.exists():
        if not text.starts_with(path, b">"):
            raise InputError("it is empty or not a FASTA, which starts with `>`.")
        with replacing(index) as temporary:
            try:
                pyfaidx.Faidx(path, indexname=str(temporary)).close()
            except (pyfaidx.FastaIndexingError, ValueError) as error:
                raise InputError(f"it cannot be indexed: {error}") from None
    return path, index
