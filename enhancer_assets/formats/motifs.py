"""Motifs in JASPAR, MEME, TRANSFAC, HOMER or HOCOMOCO form, as matrices of probabilities."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

import numpy as np
import polars as pl

from enhancer_assets.errors import InputError
from enhancer_assets.formats import text
from enhancer_assets.formats.parsed import InputFile, Parsed

MAX_WIDTH = 100
_LOG_ODDS = (
    "Log-odds scores cannot be turned back into probabilities without their scale and background. "
    "Give the motifs' counts or probabilities."
)
MOTIF = pl.Schema(
    {"motif_id": pl.String(), "tf": pl.String(), "family": pl.String(), "matrix": pl.List(pl.List(pl.Float64))}
)
Motif = tuple[str, str, str, np.ndarray]  # id, TF, family, and `(width, 4)` counts or probabilities


def motif_table(motifs: Iterable[Motif]) -> pl.DataFrame:
    rows = []
    for motif_id, tf, family, counts in motifs:
        if counts.ndim != 2 or counts.shape[1] != 4 or not 0 < len(counts) <= MAX_WIDTH:
            raise InputError(f"motif {motif_id} is not 1 to {MAX_WIDTH} positions of counts for A, C, G and T.")
        if counts.min() < 0:
            raise InputError(f"motif {motif_id} has negative numbers. {_LOG_ODDS}")
        counts = np.where(counts.sum(axis=1, keepdims=True) > 0, counts, 1.0)
        rows.append((motif_id, tf, family, (counts / counts.sum(axis=1, keepdims=True)).tolist()))
    return pl.DataFrame(rows, MOTIF, orient="row")


def counts_of(motif: object) -> np.ndarray:
    """A Biopython motif's `(width, 4)` counts."""
    return np.array([vars(motif)["counts"][base] for base in "ACGT"], float).T


def read_motifs(file: InputFile) -> Parsed:
    from Bio import motifs

    content = "\n".join(line.strip() for _, line in text.lines(file.path)) + "\n"
    signs = {"meme": r"^MOTIF\s", "transfac": r"^P[0O]\s", "jaspar": r"^[Aa][\s\[]", "homer": r"^>\S+\t.+\t"}
    detected = next((kind for kind, sign in signs.items() if re.search(sign, content, re.M)), "plain")
    kind = file.format(*signs, "hocomoco") or detected
    label = "motifs as bare numbers" if kind == "plain" else f"{kind.upper()} motifs"
    try:
        if kind == "meme":
            found = list(_meme(content))
        elif kind == "transfac":
            parsed = motifs.parse(io.StringIO(content), "transfac", strict=False)
            names = [(m.get("AC") or m["ID"], m.get("NA") or m.get("ID") or m["AC"]) for m in parsed]
            found = [(key, tf, tf, counts_of(m)) for (key, tf), m in zip(names, parsed, strict=True)]
        elif kind != "jaspar" or detected == "plain":
            found = list(_bare_numbers(content, kind))
        else:
            parsed = motifs.parse(io.StringIO(content), "jaspar")
            found = [(m.matrix_id, m.name, m.name, counts_of(m)) for m in parsed]
    except InputError:
        raise
    except Exception as error:  # Biopython raises the base class
        raise InputError(f"it cannot be read as {label} ({error}).") from None
    if not found:
        raise InputError("it holds no motifs in JASPAR, MEME, TRANSFAC, HOMER or HOCOMOCO form.")
    return Parsed(label, motif_table(found))


def _meme(content: str) -> Iterator[Motif]:
    """Biopython's MEME reader drops the TF's name and rounds probabilities to counts."""
    for record in re.split(r"^MOTIF\s+", content, flags=re.M)[1:]:
        names = record.split("\n", 1)[0].split()
        if "letter-probability matrix" not in record:
            raise InputError(f"motif {names[0]} has no letter-probability matrix. {_LOG_ODDS}")
        heading, *body = record.split("letter-probability matrix")[1].split("\n")
        rows = [line.split() for line in takewhile(lambda line: re.match(r"[\d.]", line), filter(None, body))]
        if (width := re.search(r"\bw=\s*(\d+)", heading)) and int(width[1]) != len(rows):
            raise InputError(f"motif {names[0]} has {len(rows)} of its {width[1]} rows, so the file is truncated.")
        tf = names[min(1, len(names) - 1)]
        yield names[0], tf, tf, np.array(rows, float)


def _bare_numbers(content: str, kind: str) -> Iterator[Motif]:
    """Matrices with no letters. In HOMER's and HOCOMOCO's a row is a position; in JASPAR's, a base."""
    records = []
    for record in re.split(r"^>", content, flags=re.M)[1:]:
        heading, *body = record.split("\n")
        rows = [line.split() for line in body if line and not line.startswith("#")]
        if len({len(row) for row in rows}) != 1:
            raise InputError(f"the rows of motif {heading} are missing or differ in length. Is the file truncated?")
        records.append((heading, np.array(rows, float)))
    if kind == "plain":
        kind = "hocomoco" if _rows_are_positions([numbers for _, numbers in records]) else "jaspar"
    for heading, numbers in records:
        if kind == "homer":  # the consensus, then as in `GATA3(Zf)/iTreg-Gata3-ChIP-Seq/Homer`
            name = heading.split("\t")[:2][-1]
            tf, family = [*re.split(r"[()]", name.split("BestGuess:")[-1].split("/")[0]), ""][:2]
            yield name, tf, family or tf, numbers
        else:
            name, *more = heading.split()
            tf = more[0] if more else re.sub(r"(_HUMAN|_MOUSE)?\.H\d+[A-Z]+\..*", "", name)
            yield name, tf, tf, numbers.T if kind == "jaspar" else numbers


def _rows_are_positions(matrices: list[np.ndarray]) -> bool:
    """Shapes tell, unless all are 4 by 4. Then totals do: every position counts the same sites."""
    if oblong := [numbers for numbers in matrices if numbers.shape != (4, 4)]:
        return oblong[0].shape[1] == 4
    by_row, by_column = (sum(np.ptp(numbers.sum(axis=axis)) for numbers in matrices) for axis in (1, 0))
    if matrices and np.isclose(by_row, by_column):
        raise InputError('its rows could be bases or positions. Add format = "jaspar" for bases, or "hocomoco".')
    return by_row < by_column


def write_meme(motifs: Iterable[tuple[str, int, list[list[float]]]]) -> str:
    """Motifs given as a name, a number of sites and a matrix."""
    parts = [
        "MEME version 4\n\nALPHABET= ACGT\n\nstrands: + -\n\n"
        "Background letter frequencies\nA 0.25 C 0.25 G 0.25 T 0.25\n"
    ]
    for name, sites, matrix in motifs:
        parts.append(f"MOTIF {name}\nletter-probability matrix: alength= 4 w= {len(matrix)} nsites= {sites} E= 0")
        parts.append("".join(" ".join(f"{share:.6f}" for share in row) + "\n" for row in matrix))
    return "\n".join(parts)
