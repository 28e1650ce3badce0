"""DNA as small integers: A, C, G and T are 0 to 3, and any other letter is 4."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyfaidx

from enhancer_assets.genome.chromosomes import chromosome_name

UNKNOWN = 4
LETTERS = np.frombuffer(b"ACGTN", np.uint8)
_CODES = bytes("ACGT".index(chr(byte).upper()) if chr(byte) in "ACGTacgt" else UNKNOWN for byte in range(256))
_COMPLEMENT = np.array([3, 2, 1, 0, UNKNOWN], np.uint8)


def encode(sequences: Sequence[str]) -> np.ndarray:
    """Sequences of one length, as `(sequences, length)` codes."""
    joined = bytearray("".join(sequences), "ascii").translate(_CODES)
    return np.frombuffer(joined, np.uint8).reshape(len(sequences), len(sequences[0]) if sequences else 0)


def decode(codes: np.ndarray) -> list[str]:
    return [row.tobytes().decode() for row in LETTERS[codes]]


def one_hot(codes: np.ndarray) -> np.ndarray:
    """Adds a last axis of four; an unknown base is all zeros."""
    return np.eye(5, 4, dtype=np.float32)[codes]


def reverse_complement(codes: np.ndarray) -> np.ndarray:
    return _COMPLEMENT[codes[..., ::-1]]


def gc_share(codes: np.ndarray) -> np.ndarray:
    return ((codes == 1) | (codes == 2)).sum(axis=-1) / np.maximum((codes != UNKNOWN).sum(axis=-1), 1)


def composition(codes: np.ndarray) -> np.ndarray:
    """`(sequences, 10)` shares of the dinucleotides, each pooled with its reverse complement."""
    words = codes[:, :-1] * 5 + codes[:, 1:]
    twins = sorted({tuple(sorted((a * 5 + b, (3 - b) * 5 + 3 - a))) for a in range(4) for b in range(4)})
    return np.stack([((words == a) | (words == b)).mean(axis=1) for a, b in twins], axis=1).astype(np.float32)


class Fasta:
    """Uncompressed FASTA files with their indexes, which need not lie beside them."""

    def __init__(self, indexed: Sequence[tuple[Path, Path]]) -> None:
        # An index is kept under its FASTA's checksum, so it is right even if a copy has made it look older.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            files = [pyfaidx.Fasta(path, indexname=str(index), as_raw=True, rebuild=False) for path, index in indexed]
        self._records = {chromosome_name(name): file[name] for file in files for name in file.keys()}  # noqa: SIM118
        self.lengths = {name: len(record) for name, record in self._records.items()}

    def codes(self, regions: pl.DataFrame) -> np.ndarray:
        """Regions of one width as `(regions, width)` codes; bases past a chromosome's end are unknown."""
        width = int(regions["end"][0] - regions["start"][0]) if regions.height else 0
        codes = np.full((regions.height, width), UNKNOWN, np.uint8)
        for row, (chrom, start, end) in enumerate(regions.select("chrom", "start", "end").iter_rows()):
            first, stop = max(start, 0), min(end, self.lengths.get(chrom, 0))
            if first < stop:
                codes[row, first - start : stop - start] = encode([self._records[chrom][first:stop]])[0]
        return codes
